/* Host memory for batches, pinned in whichever way the GPU allows. */
#pragma once

#include "lib/cuda/device.h"
#include "workers/base/pages.h"

typedef struct pf_host_memory {
    uint8_t *base;
    pf_pages pages;       /* unless the driver allocated it */
    pf_device *pinned_by; /* NULL if it is not pinned */
} pf_host_memory;

/* `size` zeroed and resident bytes, pinned for all GPUs unless `count` is 0. Each device has an
 * equal share on its own NUMA node, in order. Free it even if this fails. */
bool pf_host_memory_make(pf_host_memory *memory, pf_device *const *devices, int count, size_t size,
                         pinfeed_error *err);

/* Accepts what was never made, if zeroed. No copy may still read it. */
void pf_host_memory_free(pf_host_memory *memory);
