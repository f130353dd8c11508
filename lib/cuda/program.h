/* Embedded kernels: loading and launching them. */
#pragma once

#include "lib/cuda/device.h"

enum { PF_MOST_KERNELS = 16, PF_MOST_GRID_SIDE = 65535 /* in blocks, on any GPU */ };

/* The PTX of one source file, and its kernels' names. A device knows it by its address. */
typedef struct pf_program {
    const char *ptx;
    const char *kernels[PF_MOST_KERNELS];
} pf_program;

typedef struct pf_launch {
    const pf_program *program;
    int kernel; /* its place in the program's list */
    unsigned blocks_x, blocks_y, threads;
} pf_launch;

/* Compiles it, once for each device. That may fail, as it does with an old driver or with the JIT
 * compiler turned off, and still leave the device good for other work. */
bool pf_device_load(pf_device *device, const pf_program *program, pinfeed_error *err);

/* Enqueues a kernel of a loaded program. The driver copies `job` before this returns. */
bool pf_stream_launch(pf_device *device, pinfeed_stream stream, pf_launch launch, void *job,
                      pinfeed_error *err);
