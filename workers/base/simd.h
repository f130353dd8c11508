/* Instruction sets. Each family of kernels has a table for each level that it gains from, and a
 * level with no table of its own uses the one below it. All levels give the same bytes. */
#pragma once

#include "workers/base/error.h"

typedef enum pf_simd {
    PF_SIMD_SCALAR,
    PF_SIMD_AVX2,   /* with FMA, F16C, BMI1 and BMI2 */
    PF_SIMD_AVX512, /* F, BW, DQ, VL, VBMI and VBMI2: Ice Lake, Zen 4 and later */
    PF_SIMD_NEON,
    PF_SIMD_COUNT
} pf_simd;

bool pf_simd_supported(pf_simd level);
pf_simd pf_simd_best(void);
const char *pf_simd_name(pf_simd level);

/* The level called `name`, which this CPU must have; the best one for NULL. */
bool pf_simd_choose(const char *name, pf_simd *level, pinfeed_error *err);
