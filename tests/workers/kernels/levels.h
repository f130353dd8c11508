/* The main loop of a kernel check. */
#pragma once

#include <stdint.h>
#include <stdio.h>

#include "workers/base/simd.h"

/* Runs the seeded cases at each level above scalar that this CPU has, and gives the exit status. */
static inline int check_levels(const char *family, uint64_t cases,
                               bool (*equals_scalar)(pf_simd level, uint64_t seed))
{
    enum { PASSED = 0, FAILED = 1, SKIPPED = 77 };
    int status = SKIPPED;
    for (pf_simd level = PF_SIMD_SCALAR + 1; level < PF_SIMD_COUNT; level++) {
        if (!pf_simd_supported(level))
            continue;
        for (uint64_t seed = 0; seed < cases; seed++) {
            if (!equals_scalar(level, seed)) {
                printf("%s: %s differs with seed %d\n", family, pf_simd_name(level), (int)seed);
                return FAILED;
            }
        }
        printf("%s: %s equals scalar\n", family, pf_simd_name(level));
        status = PASSED;
    }
    return status;
}
