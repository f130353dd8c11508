/* Casts between element types. They go by way of f64, which holds every value of every type except
 * the largest 64-bit integers. Elements are dense, and need no alignment. */
#pragma once

#include "workers/base/simd.h"

typedef struct pf_cast_kernels {
    void (*widen)(double *out, const void *in, pinfeed_dtype from, size_t count);

    /* `in` holds f64. */
    void (*narrow)(void *out, pinfeed_dtype to, const void *in, size_t count);

    /* Value i becomes (value - offsets[i * step]) / spreads[i * step]. */
    void (*scale)(double *values, const double *offsets, const double *spreads, size_t step,
                  size_t count);

    void (*replace_nan)(double *values, double replacement, size_t count);

    /* memcpy past the caches. Other threads see the bytes once this one has called `fence`. */
    void (*stream)(void *out, const void *in, size_t size);
    void (*fence)(void);
} pf_cast_kernels;

const pf_cast_kernels *pf_cast_kernels_for(pf_simd level);

/* Between integer types and bool: exact, or saturated. */
void pf_cast_integers(void *out, pinfeed_dtype to, const void *in, pinfeed_dtype from,
                      size_t count);

/* The other levels leave rare types and the ends of lines to the scalar one. */
extern const pf_cast_kernels pf_cast_scalar, pf_cast_avx2, pf_cast_neon;

/* The bits of an f64 that an f32 lacks. Folding them into the lowest bit that it has ("round to
 * odd") lets a second rounding, to 16 bits, give what a single rounding would. */
#define PF_BELOW_F32 ((UINT64_C(1) << 29) - 1)
