/* A stand-in for a trainer. trainer.c plays it through the driver, real or not, and
 * tests/lib/cuda/double_trainer.c through the double's controls, out of reach of injected faults.
 * These abort if they fail. */
#pragma once

#include "pinfeed.h"

/* A non-blocking stream. */
pinfeed_stream trainer_stream(int device);

/* Zeroed host memory that the trainer can read into. */
void *trainer_buffer(size_t size);

/* Enqueues a step of that length, which at its end reads the field, from the device or, as a manual
 * copy would, from pinned memory. */
void trainer_step(int device, pinfeed_stream stream, void *into, const pinfeed_tensor *field,
                  int64_t nanoseconds);

/* Waits for all steps. */
void trainer_finish(void);

/* Frees the streams and the buffers. */
void trainer_close(void);
