#include "tests/gpu/trainer.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "lib/cuda/context.h"
#include "workers/base/size.h"

#define SCRATCH_BYTES (4 * PF_MIB)

static struct gpu {
    pf_device *device;
    void *scratch; /* where manual copies go */
    pinfeed_stream streams[64];
    size_t stream_count;
    pf_event *steps[1024]; /* the end of each */
    size_t step_count;
} gpus[PINFEED_MAX_DEVICES];

static void *buffers[256];
static size_t buffer_count;
static pinfeed_error err = {.message = "out of room"};

static void require(bool ok)
{
    if (ok)
        return;
    fprintf(stderr, "trainer: %s\n", err.message);
    abort();
}

static struct gpu *gpu_at(int ordinal)
{
    struct gpu *gpu = &gpus[ordinal];
    if (!gpu->device) {
        gpu->device = pf_device_open(ordinal, &err);
        require(gpu->device);
        gpu->scratch = pf_device_alloc(gpu->device, SCRATCH_BYTES, &err);
        require(gpu->scratch);
    }
    return gpu;
}

pinfeed_stream trainer_stream(int device)
{
    struct gpu *gpu = gpu_at(device);
    pinfeed_stream stream = pf_stream_create(gpu->device, &err);
    require(stream && gpu->stream_count < PF_COUNT(gpu->streams));
    return gpu->streams[gpu->stream_count++] = stream;
}

void *trainer_buffer(size_t size)
{
    void *buffer = pf_device_alloc_pinned(gpu_at(0)->device, size, &err);
    require(buffer && buffer_count < PF_COUNT(buffers));
    return buffers[buffer_count++] = memset(buffer, 0, size);
}

static void *copy_by_hand(struct gpu *gpu, pinfeed_stream stream, const pinfeed_tensor *field)
{
    pf_visit visit;
    require(field->bytes <= SCRATCH_BYTES && pf_enter(gpu->device, &visit, &err));
    CUresult result = gpu->device->cu.MemcpyHtoDAsync(pf_address_of(gpu->scratch), field->data,
                                                      field->bytes, stream);
    require(pf_leave(&visit, "cuMemcpyHtoDAsync", result, &err));
    return gpu->scratch;
}

void trainer_step(int device, pinfeed_stream stream, void *into, const pinfeed_tensor *field,
                  int64_t nanoseconds)
{
    struct gpu *gpu = gpu_at(device);
    require(pf_stream_spin(gpu->device, stream, nanoseconds, &err));
    void *data = field->device < 0 && field->bytes ? copy_by_hand(gpu, stream, field) : field->data;
    pf_event *end = pf_event_create(gpu->device, false, &err);
    require(end && gpu->step_count < PF_COUNT(gpu->steps) &&
            pf_stream_fetch(gpu->device, stream, into, data, field->bytes, &err) &&
            pf_event_record(gpu->device, end, stream, &err));
    gpu->steps[gpu->step_count++] = end;
}

void trainer_finish(void)
{
    for (struct gpu *gpu = gpus; gpu < gpus + PF_COUNT(gpus); gpu++) {
        while (gpu->step_count > 0) {
            pf_event *end = gpu->steps[--gpu->step_count];
            require(pf_event_synchronize(gpu->device, end, &err));
            pf_event_destroy(gpu->device, end);
        }
    }
}

void trainer_close(void)
{
    trainer_finish();
    while (buffer_count > 0)
        pf_device_free_pinned(gpus[0].device, buffers[--buffer_count]);
    for (struct gpu *gpu = gpus; gpu < gpus + PF_COUNT(gpus); gpu++) {
        while (gpu->stream_count > 0)
            pf_stream_destroy(gpu->device, gpu->streams[--gpu->stream_count]);
        pf_device_free(gpu->device, gpu->scratch);
        pf_device_close(gpu->device);
        gpu->device = NULL;
    }
}
