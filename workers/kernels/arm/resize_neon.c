#include "workers/kernels/resize.h"

#include <arm_neon.h>

#include "workers/kernels/inline.h"

/* The sums of eight outputs. */
typedef struct octet {
    int32x4_t low, high;
} octet;

PF_INLINE octet add_tap(octet sums, uint8x8_t taps, int16x8_t weights)
{
    int16x8_t wide = vreinterpretq_s16_u16(vmovl_u8(taps));
    return (octet){vmlal_s16(sums.low, vget_low_s16(wide), vget_low_s16(weights)),
                   vmlal_high_s16(sums.high, wide, weights)};
}

PF_INLINE uint8x8_t to_levels(octet sums)
{
    return vqmovn_u16(vcombine_u16(vqrshrun_n_s32(sums.low, PF_WEIGHT_BITS),
                                   vqrshrun_n_s32(sums.high, PF_WEIGHT_BITS)));
}

/* Eight outputs' pairs of taps, at any spacing: the first of each, then the second. */
PF_INLINE uint8x16_t gather(const uint8_t *from, const int32_t *first)
{
    uint16_t pairs[8];
    for (int i = 0; i < 8; i++)
        memcpy(&pairs[i], from + first[i], sizeof pairs[i]);
    uint16x8_t both = vld1q_u16(pairs);
    return vcombine_u8(vmovn_u16(both), vshrn_n_u16(both, 8));
}

PF_INLINE void across_planes(uint8_t *to, const uint8_t *from, ptrdiff_t plane_stride, int planes,
                             pf_weights weights)
{
    size_t width = (size_t)weights.blocks * PF_BLOCK;
    for (size_t x = 0; x < width; x += 8) {
        /* Where the eight outputs' pairs lie within 32 bytes, one look-up picks them. */
        const int32_t *first = weights.first + x;
        int32_t base = PF_MIN(first[0], first[7]);
        bool near = PF_MAX(first[0], first[7]) - base + 2 <= 32;
        int16x8_t low_bits =
            vcombine_s16(vmovn_s32(vld1q_s32(first)), vmovn_s32(vld1q_s32(first + 4)));
        uint8x8_t offsets =
            vsub_u8(vreinterpret_u8_s8(vmovn_s16(low_bits)), vdup_n_u8((uint8_t)base));
        uint8x16_t index = vcombine_u8(offsets, vadd_u8(offsets, vdup_n_u8(1)));

        const pf_weight_pairs *block = pf_block_of(&weights, x);
        octet sums[3] = {0};
        for (int pair = 0; pair < weights.pairs; pair++) {
            int16x8x2_t weight = vld2q_s16(block[pair].of[x % PF_BLOCK]);
#pragma GCC unroll 3
            for (int c = 0; c < planes; c++) {
                const uint8_t *row = from + c * plane_stride + 2 * pair;
                uint8x16_t taps =
                    near ? vqtbl2q_u8(vld1q_u8_x2(row + base), index) : gather(row, first);
                sums[c] = add_tap(sums[c], vget_low_u8(taps), weight.val[0]);
                sums[c] = add_tap(sums[c], vget_high_u8(taps), weight.val[1]);
            }
        }
#pragma GCC unroll 3
        for (int c = 0; c < planes; c++)
            vst1_u8(to + c * width + x, to_levels(sums[c]));
    }
}

static void across(uint8_t *to, const uint8_t *from, ptrdiff_t plane_stride, int planes,
                   const pf_weights *weights)
{
    if (planes == 3)
        across_planes(to, from, plane_stride, 3, *weights);
    else
        across_planes(to, from, plane_stride, 1, *weights);
}

static void down(uint8_t *to, const uint8_t *const *rows, size_t count, const pf_weights *weights,
                 int y)
{
    const pf_weight_pairs *block = pf_block_of(weights, y);
    int taps = 2 * weights->pairs;
    for (size_t x = 0; x < count; x += 32) {
        octet sums[4] = {0};
        for (int tap = 0; tap < taps; tap++) {
            int16x8_t weight = vdupq_n_s16(block[tap / 2].of[y % PF_BLOCK][tap % 2]);
#pragma GCC unroll 4
            for (int i = 0; i < 4; i++)
                sums[i] = add_tap(sums[i], vld1_u8(rows[tap] + x + 8 * i), weight);
        }
        vst1q_u8(to + x, vcombine_u8(to_levels(sums[0]), to_levels(sums[1])));
        vst1q_u8(to + x + 16, vcombine_u8(to_levels(sums[2]), to_levels(sums[3])));
    }
}

const pf_resize_kernels pf_resize_neon = {across, down};
