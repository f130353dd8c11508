/* The conversion kernel with its check, and the kernel that only takes time. */
#include <string.h>

#include "lib/cuda/context.h"
#include "lib/cuda/host_memory.h"
#include "workers/base/size.h"
#include "workers/kernels/device/convert_kernel.h"

static const char convert_ptx[] = {
#include "lib/cuda/convert_kernel.ptx.inc"
};

static const char spin_ptx[] = {
#include "lib/cuda/spin_kernel.ptx.inc"
};

static const pf_program converter = {convert_ptx, {"pinfeed_convert"}};
static const pf_program spinner = {spin_ptx, {"pinfeed_spin"}};

/* Few enough blocks to run at once on the smallest GPU, or they would queue. */
enum { SPIN_BLOCKS = 8, SPIN_THREADS = 256 };

bool pf_device_has_kernel(void)
{
    return true;
}

static pf_convert_job make_job(const pf_conversion *conversion, void *to, const void *from,
                               int64_t count)
{
    uint64_t pixels = (uint64_t)conversion->width * conversion->height;
    bool planar = conversion->layout == PINFEED_NCHW;
    return (pf_convert_job){
        .from = from,
        .to = to,
        .images = count,
        .pixels = pixels,
        .pixel_step = planar ? 1 : conversion->channels,
        .channel_step = planar ? pixels : 1,
        .map = conversion->map,
        .channels = conversion->channels,
        .dtype = conversion->dtype,
    };
}

bool pf_device_convert(pf_device *device, const pf_conversion *conversion, void *to,
                       const void *from, int64_t count, pinfeed_error *err)
{
    pf_convert_job job = make_job(conversion, to, from, count);
    if (job.images == 0 || job.pixels == 0)
        return true;
    int64_t blocks = pf_div_up((int64_t)job.pixels, PF_CONVERT_THREADS);
    pf_launch launch = {&converter, 0, PF_MIN(blocks, PF_MOST_GRID_SIDE),
                        PF_MIN(count, PF_MOST_GRID_SIDE), PF_CONVERT_THREADS};
    return pf_stream_launch(device, device->stream, launch, &job, err);
}

/* A batch with every value in every channel, and with more pixels to an image than a block has
 * threads. The device holds its first two members. */
enum {
    TRIAL_IMAGES = 2,
    TRIAL_SIDE = 17,
    TRIAL_VALUES = TRIAL_IMAGES * TRIAL_SIDE * TRIAL_SIDE * 3
};

typedef struct trial {
    uint8_t input[TRIAL_VALUES];
    float output[TRIAL_VALUES];
    float expected[TRIAL_VALUES];
} trial;

static bool run_trial(pf_device *device, pf_conversion conversion, trial *host, uint8_t *memory,
                      pinfeed_error *err)
{
    conversion.width = conversion.height = TRIAL_SIDE;
    for (int i = 0; i < TRIAL_VALUES; i++)
        host->input[i] = (uint8_t)(i * 7);
    pf_convert_job job = make_job(&conversion, host->expected, host->input, TRIAL_IMAGES);
    for (uint64_t i = 0; i < job.images * job.pixels; i++)
        pf_convert_pixel(&job, i / job.pixels, i % job.pixels);

    size_t bytes = job.images * job.pixels * job.channels * pinfeed_dtype_size(conversion.dtype);
    uint8_t *output = memory + offsetof(trial, output);
    if (!pf_device_copy(device, memory, host->input, sizeof host->input, err) ||
        !pf_device_convert(device, &conversion, output, memory, TRIAL_IMAGES, err) ||
        !pf_stream_fetch(device, device->stream, host->output, output, bytes, err) ||
        !pf_device_drain(device, err))
        return false;
    if (memcmp(host->output, host->expected, bytes) != 0)
        return pf_fail(err, PINFEED_ERROR_DEVICE,
                       "GPU %d: the conversion kernel's bytes differ from the host's",
                       device->ordinal);
    return true;
}

bool pf_device_prepare_conversion(pf_device *device, const pf_conversion *conversion,
                                  pinfeed_error *err)
{
    if (!pf_device_load(device, &converter, err))
        return false;
    pf_host_memory host;
    uint8_t *memory = pf_host_memory_make(&host, &device, 1, sizeof(trial), err)
                          ? pf_device_alloc(device, offsetof(trial, expected), err)
                          : NULL;
    bool ok = memory && run_trial(device, *conversion, (trial *)host.base, memory, err);
    pf_device_free(device, memory);
    pf_host_memory_free(&host);
    return ok;
}

bool pf_stream_spin(pf_device *device, pinfeed_stream stream, int64_t nanoseconds,
                    pinfeed_error *err)
{
    pf_launch launch = {&spinner, 0, SPIN_BLOCKS, 1, SPIN_THREADS};
    return pf_device_load(device, &spinner, err) &&
           pf_stream_launch(device, stream, launch, &nanoseconds, err);
}
