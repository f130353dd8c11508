#include "workers/kernels/cast.h"

#include <arm_neon.h>
#include <string.h>

#include "workers/kernels/inline.h"

enum { LANES = 4 };

static void widen(double *out, const void *in, pinfeed_dtype from, size_t count)
{
    const uint8_t *bytes = in;
    for (; from == PINFEED_F32 && count >= LANES; count -= LANES, out += LANES, bytes += 16) {
        float32x4_t floats = vreinterpretq_f32_u8(vld1q_u8(bytes));
        vst1q_f64(out, vcvt_f64_f32(vget_low_f32(floats)));
        vst1q_f64(out + 2, vcvt_high_f64_f32(floats));
    }
    pf_cast_scalar.widen(out, bytes, from, count);
}

PF_INLINE float32x2_t two_floats(const uint8_t *in, bool round_to_odd)
{
    uint64x2_t bits = vreinterpretq_u64_u8(vld1q_u8(in));
    if (round_to_odd) {
        uint64x2_t below = vdupq_n_u64(PF_BELOW_F32);
        bits = vbicq_u64(vorrq_u64(bits, vaddq_u64(vandq_u64(bits, below), below)), below);
    }
    return vcvt_f32_f64(vreinterpretq_f64_u64(bits));
}

/* As pf_to_bf16, for floats whose NaNs are already quiet. */
static inline uint16x4_t to_bf16(float32x4_t floats)
{
    uint32x4_t bits = vreinterpretq_u32_f32(floats);
    uint32x4_t odd = vandq_u32(vshrq_n_u32(bits, 16), vdupq_n_u32(1));
    uint32x4_t half = vaddq_u32(odd, vdupq_n_u32(0x7fff));
    return vaddhn_u32(bits, vandq_u32(half, vceqq_f32(floats, floats)));
}

PF_INLINE void narrow_to(uint8_t *out, pinfeed_dtype to, size_t size, const uint8_t *in,
                         size_t count)
{
    bool halves = to != PINFEED_F32;
    for (; count >= LANES; count -= LANES, out += LANES * size, in += LANES * sizeof(double)) {
        float32x4_t floats = vcombine_f32(two_floats(in, halves), two_floats(in + 16, halves));
        if (to == PINFEED_F32)
            vst1q_u8(out, vreinterpretq_u8_f32(floats));
        else if (to == PINFEED_F16)
            vst1_u8(out, vreinterpret_u8_f16(vcvt_f16_f32(floats)));
        else
            vst1_u8(out, vreinterpret_u8_u16(to_bf16(floats)));
    }
    pf_cast_scalar.narrow(out, to, in, count);
}

static void narrow(void *out, pinfeed_dtype to, const void *in, size_t count)
{
    if (to == PINFEED_F32)
        narrow_to(out, PINFEED_F32, 4, in, count);
    else if (to == PINFEED_F16)
        narrow_to(out, PINFEED_F16, 2, in, count);
    else if (to == PINFEED_BF16)
        narrow_to(out, PINFEED_BF16, 2, in, count);
    else
        pf_cast_scalar.narrow(out, to, in, count);
}

static void scale(double *values, const double *offsets, const double *spreads, size_t step,
                  size_t count)
{
    size_t at = 0;
    for (; step <= 1 && at + 2 <= count; at += 2) {
        float64x2_t offset = step ? vld1q_f64(offsets + at) : vdupq_n_f64(*offsets);
        float64x2_t spread = step ? vld1q_f64(spreads + at) : vdupq_n_f64(*spreads);
        vst1q_f64(values + at, vdivq_f64(vsubq_f64(vld1q_f64(values + at), offset), spread));
    }
    pf_cast_scalar.scale(values + at, offsets + at * step, spreads + at * step, step, count - at);
}

static void replace_nan(double *values, double replacement, size_t count)
{
    for (; count >= 2; count -= 2, values += 2) {
        float64x2_t two = vld1q_f64(values);
        vst1q_f64(values, vbslq_f64(vceqq_f64(two, two), two, vdupq_n_f64(replacement)));
    }
    pf_cast_scalar.replace_nan(values, replacement, count);
}

/* Arm cores stop filling the caches by themselves when they see a stream of stores. */
static void stream(void *out, const void *in, size_t size)
{
    memcpy(out, in, size);
}

static void fence(void)
{
}

const pf_cast_kernels pf_cast_neon = {widen, narrow, scale, replace_nan, stream, fence};
