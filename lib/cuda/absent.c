/* A build without the CUDA Toolkit. No device opens, so the calls that need one are never made:
 * they are here for the linker, which would otherwise need an #ifdef in every caller. */
#include "lib/cuda/decoder.h"
#include "lib/cuda/program.h"

#pragma GCC diagnostic ignored "-Wunused-parameter"
// NOLINTBEGIN(misc-unused-parameters)

static bool absent(pinfeed_error *err)
{
    return pf_fail(err, PINFEED_ERROR_DEVICE,
                   "this pinfeed was built without CUDA; install the CUDA Toolkit and build again");
}

bool pf_device_current(int *ordinal, pinfeed_error *err)
{
    return absent(err);
}

pf_device *pf_device_open(int ordinal, pinfeed_error *err)
{
    absent(err);
    return NULL;
}

void pf_device_close(pf_device *device)
{
}

void pf_device_distrust(pf_device *device)
{
}

void pf_device_settle(pf_device *device)
{
}

bool pf_device_is_simulated(const pf_device *device)
{
    return false;
}

int pf_device_node(const pf_device *device)
{
    return -1;
}

int pf_device_all_nodes(const pf_device *device, int nodes[PINFEED_MAX_DEVICES])
{
    return 0;
}

pinfeed_stream pf_device_stream(const pf_device *device)
{
    return NULL;
}

bool pf_device_memory(pf_device *device, size_t *free, size_t *total, pinfeed_error *err)
{
    return absent(err);
}

pf_pinning pf_device_pin(pf_device *device, void *base, size_t size, pinfeed_error *err)
{
    absent(err);
    return PF_PINNING_FAILED;
}

void pf_device_unpin(pf_device *device, void *base)
{
}

void *pf_device_alloc_pinned(pf_device *device, size_t size, pinfeed_error *err)
{
    absent(err);
    return NULL;
}

void pf_device_free_pinned(pf_device *device, void *memory)
{
}

void *pf_device_alloc(pf_device *device, size_t size, pinfeed_error *err)
{
    absent(err);
    return NULL;
}

void pf_device_free(pf_device *device, void *memory)
{
}

pf_event *pf_event_create(pf_device *device, bool timed, pinfeed_error *err)
{
    absent(err);
    return NULL;
}

void pf_event_destroy(pf_device *device, pf_event *event)
{
}

bool pf_event_record(pf_device *device, pf_event *event, pinfeed_stream stream, pinfeed_error *err)
{
    return absent(err);
}

bool pf_event_synchronize(pf_device *device, pf_event *event, pinfeed_error *err)
{
    return absent(err);
}

bool pf_event_elapsed(pf_device *device, pf_event *from, pf_event *to, int64_t *nanoseconds,
                      pinfeed_error *err)
{
    return absent(err);
}

bool pf_stream_wait(pf_device *device, pinfeed_stream stream, pf_event *event, pinfeed_error *err)
{
    return absent(err);
}

bool pf_stream_check(pf_device *device, pinfeed_stream stream, pinfeed_error *err)
{
    return absent(err);
}

bool pf_device_copy(pf_device *device, void *to, const void *from, size_t size, pinfeed_error *err)
{
    return absent(err);
}

bool pf_stream_fetch(pf_device *device, pinfeed_stream stream, void *to, const void *from,
                     size_t size, pinfeed_error *err)
{
    return absent(err);
}

bool pf_device_drain(pf_device *device, pinfeed_error *err)
{
    return absent(err);
}

bool pf_device_load(pf_device *device, const pf_program *program, pinfeed_error *err)
{
    return absent(err);
}

bool pf_stream_launch(pf_device *device, pinfeed_stream stream, pf_launch launch, void *job,
                      pinfeed_error *err)
{
    return absent(err);
}

bool pf_device_has_kernel(void)
{
    return false;
}

bool pf_device_prepare_conversion(pf_device *device, const pf_conversion *conversion,
                                  pinfeed_error *err)
{
    return absent(err);
}

bool pf_device_convert(pf_device *device, const pf_conversion *conversion, void *to,
                       const void *from, int64_t count, pinfeed_error *err)
{
    return absent(err);
}

bool pf_device_prepare_decoder(pf_device *device, pinfeed_error *err)
{
    return absent(err);
}

bool pf_device_decode(pf_device *device, const pf_wire_batch *batch, const pf_wire_row *rows,
                      pinfeed_error *err)
{
    return absent(err);
}

pinfeed_link *pinfeed_link_open(const char *device, pinfeed_error *err)
{
    absent(err);
    return NULL;
}

void pinfeed_link_close(pinfeed_link *link)
{
}

const pinfeed_gpu_info *pinfeed_link_gpu(const pinfeed_link *link, int number)
{
    return NULL;
}

pinfeed_status pinfeed_link_measure(pinfeed_link *link, const pinfeed_link_trial *trial,
                                    pinfeed_link_result *result, pinfeed_error *err)
{
    absent(err);
    return PINFEED_ERROR_DEVICE;
}

// NOLINTEND(misc-unused-parameters)
