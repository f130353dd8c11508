#include "workers/kernels/blend.h"

#include "workers/kernels/pixel_math.h"

static void blend_f16(void *to, const void *from, size_t count, float own, float other)
{
    uint16_t *a = to;
    const uint16_t *b = from;
    for (size_t i = 0; i < count; i++)
        a[i] = pf_to_f16(pf_weighted_sum(pf_from_f16(a[i]), own, pf_from_f16(b[i]), other));
}

static void blend_bf16(void *to, const void *from, size_t count, float own, float other)
{
    uint16_t *a = to;
    const uint16_t *b = from;
    for (size_t i = 0; i < count; i++)
        a[i] = pf_to_bf16(pf_weighted_sum(pf_from_bf16(a[i]), own, pf_from_bf16(b[i]), other));
}

static void blend_f32(void *to, const void *from, size_t count, float own, float other)
{
    float *a = to;
    const float *b = from;
    for (size_t i = 0; i < count; i++)
        a[i] = pf_weighted_sum(a[i], own, b[i], other);
}

const pf_blend_kernels pf_blend_scalar = {blend_f16, blend_bf16, blend_f32};

static const pf_blend_kernels *kernels_for(pf_simd simd)
{
    switch (simd) {
#if defined(__x86_64__)
    case PF_SIMD_AVX2:
    case PF_SIMD_AVX512:
        return &pf_blend_avx2;
#elif defined(__aarch64__)
    case PF_SIMD_NEON:
        return &pf_blend_neon;
#endif
    default:
        return &pf_blend_scalar;
    }
}

pf_blend_kernel *pf_blend_kernel_for(pf_simd simd, pinfeed_dtype dtype)
{
    const pf_blend_kernels *kernels = kernels_for(simd);
    return dtype == PINFEED_F16    ? kernels->f16
           : dtype == PINFEED_BF16 ? kernels->bf16
                                   : kernels->f32;
}
