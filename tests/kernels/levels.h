#pragma once

#include <stdio.h>
#include <stdlib.h>

#include "workers/base/simd.h"

/* Runs `check` on each SIMD level that this CPU has, and returns a test's exit status. A check that
 * fails says why. */
static inline int check_levels(const char *family, bool (*check)(pf_simd level))
{
    enum { SKIPPED = 77 };
    int status = SKIPPED;
    for (pf_simd level = PF_SIMD_SCALAR + 1; level < PF_SIMD_COUNT; level++) {
        if (!pf_simd_supported(level))
            continue;
        if (!check(level))
            return EXIT_FAILURE;
        printf("%s: %s equals scalar\n", family, pf_simd_name(level));
        status = EXIT_SUCCESS;
    }
    return status;
}
