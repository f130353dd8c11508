/* What DLPack's consumers need of the CUDA driver besides the library, which never waits for a
 * whole GPU and allocates nothing after open. Any thread may call these, once a loader has opened
 * the GPU. Each result is a CUresult, so 0 is success. */
#pragma once

#include <pinfeed.h>

/* Makes the GPU's primary context current. Leave it again if that succeeds. */
int gpu_enter(int ordinal);
void gpu_leave(int ordinal);

/* Waits for all that is enqueued on the GPU that was entered. */
int gpu_finish(void);

/* Copies device memory that is ready on `stream` into a new block, and waits for that. */
int gpu_copy(int ordinal, pinfeed_stream stream, const void *data, size_t size, void **copy);

/* Frees such a block once nothing that is enqueued can read it. */
void gpu_free(int ordinal, void *copy);

const char *gpu_error_name(int result);
