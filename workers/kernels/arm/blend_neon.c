#include "workers/kernels/blend.h"

#include <arm_neon.h>

#include "workers/kernels/inline.h"

enum { LANES = 4 };

PF_INLINE float32x4_t blend(float32x4_t a, float32x4_t b, float own, float other)
{
    return vaddq_f32(vmulq_n_f32(a, own), vmulq_n_f32(b, other));
}

PF_INLINE float32x4_t load_f16(const uint16_t *from)
{
    return vcvt_f32_f16(vreinterpret_f16_u16(vld1_u16(from)));
}

PF_INLINE void store_f16(uint16_t *to, float32x4_t values)
{
    vst1_u16(to, vreinterpret_u16_f16(vcvt_f16_f32(values)));
}

PF_INLINE float32x4_t load_bf16(const uint16_t *from)
{
    return vreinterpretq_f32_u32(vshll_n_u16(vld1_u16(from), 16));
}

PF_INLINE void store_bf16(uint16_t *to, float32x4_t values)
{
    uint32x4_t bits = vreinterpretq_u32_f32(values);
    uint32x4_t odd = vandq_u32(vshrq_n_u32(bits, 16), vdupq_n_u32(1));
    vst1_u16(to, vaddhn_u32(bits, vaddq_u32(odd, vdupq_n_u32(0x7fff))));
}

static void blend_f16(void *to, const void *from, size_t count, float own, float other)
{
    uint16_t *a = to;
    const uint16_t *b = from;
    for (; count >= LANES; count -= LANES, a += LANES, b += LANES)
        store_f16(a, blend(load_f16(a), load_f16(b), own, other));
    pf_blend_scalar.f16(a, b, count, own, other);
}

static void blend_bf16(void *to, const void *from, size_t count, float own, float other)
{
    uint16_t *a = to;
    const uint16_t *b = from;
    for (; count >= LANES; count -= LANES, a += LANES, b += LANES)
        store_bf16(a, blend(load_bf16(a), load_bf16(b), own, other));
    pf_blend_scalar.bf16(a, b, count, own, other);
}

static void blend_f32(void *to, const void *from, size_t count, float own, float other)
{
    float *a = to;
    const float *b = from;
    for (; count >= LANES; count -= LANES, a += LANES, b += LANES)
        vst1q_f32(a, blend(vld1q_f32(a), vld1q_f32(b), own, other));
    pf_blend_scalar.f32(a, b, count, own, other);
}

const pf_blend_kernels pf_blend_neon = {blend_f16, blend_bf16, blend_f32};
