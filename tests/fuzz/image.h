/* Any bytes through codec.h: a region equals the whole, and a file fails for every region or for
 * none. */
#pragma once

#include "tests/fuzz/fuzz.h"
#include "tests/support/decoding.h"

/* Inputs of other formats are left to their own targets. */
static inline int fuzz_image(const char *signature, const uint8_t *data, size_t size)
{
    for (size_t i = 0; signature[i]; i++)
        if (i == size || data[i] != (uint8_t)signature[i])
            return 0;
    test_blob file = test_blob_copy(data, size);
    pinfeed_error err;
    pf_decode_job job = test_job(file, (pf_probe_options){.max_pixels = 1 << 15}, &err);
    uint64_t seed = fuzz_hash(data, size);
    if (job.ok && (seed & 3))
        job.channels = job.header.channels + (job.header.has_alpha && (seed & 1));
    job.deep = seed & 12;
    if (job.ok)
        fuzz_report(test_check_regions(&job, seed, 3));
    free(file.data);
    return 0;
}
