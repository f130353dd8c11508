/* In a JPEG scan, 0xff starts a marker unless a zero is stuffed in after it. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "workers/base/simd.h"

enum { PF_UNSTUFF_OVERRUN = 64 }; /* it may write this much more than it counts */

/* Copies from `*in` without the stuffed zeros, and counts the bytes that it gave. It leaves `*in`
 * at the first 0xff with no zero after it, or at `end`. It reads nothing from `end` on. */
typedef size_t pf_unstuff(const uint8_t **in, const uint8_t *end, uint8_t *out);

pf_unstuff *pf_unstuff_for(pf_simd level);

/* ---- For the kernels ---- */

pf_unstuff pf_unstuff_scalar, pf_unstuff_avx2, pf_unstuff_avx512, pf_unstuff_neon;
