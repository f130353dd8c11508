#include <arm_neon.h>

#include "workers/kernels/jpeg_color.h"

static inline uint16x8_t mix(const uint8_t *near, const uint8_t *far)
{
    return vmlal_u8(vmovl_u8(vld1_u8(far)), vld1_u8(near), vdup_n_u8(3));
}

void pf_chroma_blend_neon(const uint8_t *near, const uint8_t *far, uint8_t *out, int count,
                          int bias)
{
    for (int i = 0; i < count; i += 8)
        vst1_u8(out + i, vshrn_n_u16(mix(near + i, far + i) + vdupq_n_u16((uint16_t)bias), 2));
}

void pf_chroma_widen_neon(const uint8_t *near, const uint8_t *far, uint8_t *out, int count,
                          int left_bias, int right_bias)
{
    for (int i = 0; i < count; i += 8) {
        uint16x8_t middle = vmulq_n_u16(mix(near + i, far + i), 3);
        uint16x8_t left = mix(near + i - 1, far + i - 1) + vdupq_n_u16((uint16_t)left_bias);
        uint16x8_t right = mix(near + i + 1, far + i + 1) + vdupq_n_u16((uint16_t)right_bias);
        uint8x8x2_t pairs = {{vshrn_n_u16(middle + left, 4), vshrn_n_u16(middle + right, 4)}};
        vst2_u8(out + 2 * i, pairs);
    }
}

static inline int16x8_t load_chroma(const uint8_t *from)
{
    return vreinterpretq_s16_u16(vsubl_u8(vld1_u8(from), vdup_n_u8(128)));
}

static inline int16x4_t green_change(int16x4_t blueness, int16x4_t redness)
{
    int32x4_t sum = vmlal_n_s16(vmull_n_s16(blueness, PF_GREEN_FROM_CB), redness, PF_GREEN_FROM_CR);
    return vrshrn_n_s32(sum, 15);
}

void pf_ycc_to_rgb_neon(const uint8_t *luma, const uint8_t *cb, const uint8_t *cr, uint8_t *out,
                        int count)
{
    for (int i = 0; i < count; i += 8) {
        int16x8_t level = vreinterpretq_s16_u16(vmovl_u8(vld1_u8(luma + i)));
        int16x8_t blueness = load_chroma(cb + i);
        int16x8_t redness = load_chroma(cr + i);
        int16x8_t green =
            vcombine_s16(green_change(vget_low_s16(blueness), vget_low_s16(redness)),
                         green_change(vget_high_s16(blueness), vget_high_s16(redness)));
        uint8x8x3_t pixels = {{
            vqmovun_s16(level + redness + vqrdmulhq_n_s16(redness, PF_RED_FROM_CR)),
            vqmovun_s16(level + green),
            vqmovun_s16(level + blueness + vqrdmulhq_n_s16(blueness, PF_BLUE_FROM_CB)),
        }};
        vst3_u8(out + 3 * i, pixels);
    }
}
