/* One seeded batch, made whole by the host and from heads and tails by the GPU. */
#pragma once

#include "lib/cuda/steps.h"

typedef struct step_case {
    const char *recipe; /* it gives every image the same size */
    pf_recipe_options options;
    uint64_t seed;
    int rows;
    int scratch_rows; /* default 1 */
    bool levels_on_host;
} step_case;

typedef struct step_counts {
    int stages, erasures; /* that the GPU was given */
    int host_stages;      /* that stayed in heads, besides a first resize */
} step_counts;

/* Fails the test unless the bytes are the same. The device has the kernels loaded. */
step_counts compare_steps(pf_device *device, step_case how);
