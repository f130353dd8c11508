/* Weighted sums of two runs of floats. As in torch, both products are rounded to f32 before they
 * are added. */
#pragma once

#include "workers/base/simd.h"

/* to[i] = to[i] * own + from[i] * other. The runs do not overlap. */
typedef void pf_blend_kernel(void *to, const void *from, size_t count, float own, float other);

typedef struct pf_blend_kernels {
    pf_blend_kernel *f16, *bf16, *f32;
} pf_blend_kernels;

/* AVX2 already waits for memory, so AVX-512 has none of its own. */
extern const pf_blend_kernels pf_blend_scalar, pf_blend_avx2, pf_blend_neon;

pf_blend_kernel *pf_blend_kernel_for(pf_simd simd, pinfeed_dtype dtype);
