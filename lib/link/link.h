/* The insides of a pinfeed_link, and the two ways of timing it. */
#pragma once

#include "lib/cuda/device.h"

typedef struct pf_link_gpu {
    pf_device *device;
    pinfeed_gpu_info info;
    char bus_id[32];
    bool can_spin;   /* the spin kernel loads */
    uint8_t *window; /* pinned, for reading copies back */
} pf_link_gpu;

struct pinfeed_link {
    int count;
    pf_link_gpu gpus[PINFEED_MAX_DEVICES];
    uint64_t trials; /* seeds the bytes, so that an earlier trial's cannot pass the check */
};

typedef struct pf_trial {
    pf_link_gpu *gpus;
    int gpu_count;
    pinfeed_link_method method;
    size_t bytes;
    uint64_t seed;
    int repeats;

    /* Results */
    double *seconds; /* for each repeat, zeroed at first: one copy's time on the slowest GPU */
    bool lacked_huge_pages;
} pf_trial;

/* Times single copies, or batches through a loader. */
bool pf_trial_copies(pf_trial *trial, pinfeed_error *err);
bool pf_trial_ring(pf_trial *trial, pinfeed_error *err);

/* Fails unless device memory equals `expected`, once the work on `stream` is done. */
bool pf_link_check_bytes(const pf_link_gpu *gpu, pinfeed_stream stream, const uint8_t *memory,
                         const uint8_t *expected, size_t size, pinfeed_error *err);
