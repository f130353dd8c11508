/* Host memory of each kind that a copy can start from. */
#pragma once

#include "lib/cuda/device.h"
#include "workers/base/pages.h"

typedef struct pf_link_buffer {
    uint8_t *bytes; /* NULL unless it is whole */
    pf_pages pages; /* unless the driver allocated it */
    bool registered;
    bool lacked_huge_pages;
} pf_link_buffer;

/* At least `size` bytes of noise from `seed`. Free it even if this fails. */
bool pf_link_buffer_make(pf_link_buffer *buffer, pf_device *device, pinfeed_link_method method,
                         size_t size, uint64_t seed, pinfeed_error *err);
void pf_link_buffer_free(pf_link_buffer *buffer, pf_device *device);
