/* One GPU, as the ring needs it: its primary context and a non-blocking copy stream. Every call
 * makes the context current and the capture mode relaxed, and restores both, so any thread may make
 * it. Failures are PINFEED_ERROR_DEVICE and name the driver call. In a build without the CUDA
 * Toolkit, no device can be opened. */
#pragma once

#include "workers/base/error.h"
#include "workers/kernels/pixel_math.h"

typedef struct pf_device pf_device;
typedef struct pf_event pf_event;

/* The calling thread's current device, or 0 if it has no context. It makes no context, and fails
 * with what is missing if there is no driver or no GPU. */
bool pf_device_current(int *ordinal, pinfeed_error *err);

pf_device *pf_device_open(int ordinal, pinfeed_error *err);

/* The calls that give something back accept NULL, carry on whatever the driver says, and leave the
 * driver alone in a child of fork(). */
void pf_device_close(pf_device *device);

/* A device is distrusted once a call on it fails, or once it is told so: a record or a wait may be
 * missing, so events no longer prove that memory is idle. Settling then waits for all of its work,
 * the trainer's included, and otherwise does nothing. Unpinning, freeing and a failed wait on the
 * host settle their own device. */
void pf_device_distrust(pf_device *device);
void pf_device_settle(pf_device *device);

/* True on the tests' double of the driver, whose figures are not a GPU's. */
bool pf_device_is_simulated(const pf_device *device);

/* Its NUMA node, or -1; and those of all the GPUs that the process sees, whose count is returned.
 */
int pf_device_node(const pf_device *device);
int pf_device_all_nodes(const pf_device *device, int nodes[PINFEED_MAX_DEVICES]);

pinfeed_stream pf_device_stream(const pf_device *device);
bool pf_device_memory(pf_device *device, size_t *free, size_t *total, pinfeed_error *err);

/* Some systems, such as older Jetsons, pin only what their driver allocates. That fills `err` as a
 * failure does, but leaves the device good. */
typedef enum pf_pinning { PF_PINNED, PF_PINNING_UNSUPPORTED, PF_PINNING_FAILED } pf_pinning;

/* Pins host pages for all devices. */
pf_pinning pf_device_pin(pf_device *device, void *base, size_t size, pinfeed_error *err);
void pf_device_unpin(pf_device *device, void *base);

/* Pinned memory that the driver allocates itself. */
void *pf_device_alloc_pinned(pf_device *device, size_t size, pinfeed_error *err);
void pf_device_free_pinned(pf_device *device, void *memory);

/* `size` is not 0. Running out is PINFEED_ERROR_MEMORY, here and for pinning. */
void *pf_device_alloc(pf_device *device, size_t size, pinfeed_error *err);
void pf_device_free(pf_device *device, void *memory);

/* The host sleeps, and never spins, on these events. */
pf_event *pf_event_create(pf_device *device, bool timed, pinfeed_error *err);
void pf_event_destroy(pf_device *device, pf_event *event);
bool pf_event_record(pf_device *device, pf_event *event, pinfeed_stream stream, pinfeed_error *err);
bool pf_event_synchronize(pf_device *device, pf_event *event, pinfeed_error *err);
bool pf_event_elapsed(pf_device *device, pf_event *from, pf_event *to, int64_t *nanoseconds,
                      pinfeed_error *err);

bool pf_stream_wait(pf_device *device, pinfeed_stream stream, pf_event *event, pinfeed_error *err);

/* Fails with PINFEED_ERROR_USAGE if the caller's stream is being captured into a graph, is the
 * legacy stream while another one is, belongs to another GPU, or is a default stream of another
 * context on this one. */
bool pf_stream_check(pf_device *device, pinfeed_stream stream, pinfeed_error *err);

/* Enqueues a copy from pinned memory on the copy stream. */
bool pf_device_copy(pf_device *device, void *to, const void *from, size_t size, pinfeed_error *err);

/* Enqueues a copy back into pinned memory. */
bool pf_stream_fetch(pf_device *device, pinfeed_stream stream, void *to, const void *from,
                     size_t size, pinfeed_error *err);

/* Sleeps until the copy stream is empty. */
bool pf_device_drain(pf_device *device, pinfeed_error *err);

/* From u8 images in NHWC to what the trainer gets. */
typedef struct pf_conversion {
    pf_pixel_map map;
    int width, height, channels;
    pinfeed_dtype dtype; /* f16, bf16 or f32 */
    pinfeed_layout layout;
} pf_conversion;

/* Whether this build has the conversion kernel at all. It needs no GPU. */
bool pf_device_has_kernel(void);

/* Loads the kernel, once for each device, and checks a small batch of this conversion against the
 * host's arithmetic, in memory that it frees again. On failure the device is still good for copies,
 * unless its next call says otherwise. */
bool pf_device_prepare_conversion(pf_device *device, const pf_conversion *conversion,
                                  pinfeed_error *err);

/* Enqueues the conversion of `count` images on the copy stream. Both pointers are the device's. */
bool pf_device_convert(pf_device *device, const pf_conversion *conversion, void *to,
                       const void *from, int64_t count, pinfeed_error *err);

/* What follows serves to measure the link, which a build without CUDA leaves out. */
#ifdef HAVE_CUDA

bool pf_device_count(int *count, pinfeed_error *err);
const char *pf_device_name(const pf_device *device);
bool pf_device_identify(pf_device *device, char *bus_id, int bus_id_size, int *driver_version,
                        pinfeed_error *err);

/* Another non-blocking stream. */
pinfeed_stream pf_stream_create(pf_device *device, pinfeed_error *err);
void pf_stream_destroy(pf_device *device, pinfeed_stream stream);

/* Enqueues a kernel that does nothing for a while. */
bool pf_stream_spin(pf_device *device, pinfeed_stream stream, int64_t nanoseconds,
                    pinfeed_error *err);

#endif
