#include <arm_neon.h>

enum { LANES = 4 };

#include "workers/kernels/floats/vectors.h"

PF_INLINE floats repeat(float value)
{
    return vdupq_n_f32(value);
}

PF_INLINE floats fused(floats a, floats b, floats c)
{
    return vfmaq_f32(c, a, b);
}

PF_INLINE floats reversed(floats values)
{
    return (floats){values[3], values[2], values[1], values[0]};
}

PF_INLINE void transpose(floats square[LANES])
{
    float32x4x2_t even = vzipq_f32(square[0], square[2]), odd = vzipq_f32(square[1], square[3]);
    square[0] = vzip1q_f32(even.val[0], odd.val[0]);
    square[1] = vzip2q_f32(even.val[0], odd.val[0]);
    square[2] = vzip1q_f32(even.val[1], odd.val[1]);
    square[3] = vzip2q_f32(even.val[1], odd.val[1]);
}

PF_INLINE void gather_pairs(floats to[2], const float *from, const int32_t *offsets)
{
    float32x4_t one = vcombine_f32(vld1_f32(from + offsets[0]), vld1_f32(from + offsets[1]));
    float32x4_t other = vcombine_f32(vld1_f32(from + offsets[2]), vld1_f32(from + offsets[3]));
    to[0] = vuzp1q_f32(one, other);
    to[1] = vuzp2q_f32(one, other);
}

PF_INLINE floats widen(const uint8_t *from, pinfeed_dtype dtype)
{
    if (dtype == PINFEED_F32)
        return vreinterpretq_f32_u8(vld1q_u8(from));
    if (dtype == PINFEED_U16)
        return vcvtq_f32_u32(vmovl_u16(vreinterpret_u16_u8(vld1_u8(from))));
    if (dtype == PINFEED_I16)
        return vcvtq_f32_s32(vmovl_s16(vreinterpret_s16_u8(vld1_u8(from))));
    uint32_t bytes;
    memcpy(&bytes, from, sizeof bytes);
    return vcvtq_f32_u32(vmovl_u16(vget_low_u16(vmovl_u8(vcreate_u8(bytes)))));
}

PF_INLINE void narrow(void *to, ints lanes, size_t size, bool stream)
{
    (void)stream;
    int16x4_t words = vmovn_s32(lanes);
    int8x8_t bytes = vmovn_s16(vcombine_s16(words, words));
    if (size == 1)
        memcpy(to, &bytes, LANES);
    else if (size == 2)
        memcpy(to, &words, sizeof words);
    else
        memcpy(to, &lanes, sizeof lanes);
}

PF_INLINE void narrow_to_f16(void *to, floats values, bool stream)
{
    (void)stream;
    vst1_u16(to, vreinterpret_u16_f16(vcvt_f16_f32(values)));
}

#include "workers/kernels/floats/loops.h"

const pf_float_kernels pf_floats_neon = FLOAT_KERNELS;
