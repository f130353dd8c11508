/* A block is eight vectors, one for each frequency, and a pass transforms four of their lanes. */
#include <arm_neon.h>

#include "workers/kernels/inline.h"
#include "workers/kernels/jpeg_idct.h"

/* Sets bits in `wrong` if a coefficient is over its limit. */
static inline void dequantize(const int16_t *block, const pf_quant *quant, int16x8_t rows[8],
                              uint16x8_t *wrong)
{
#pragma GCC unroll 4
    for (int i = 0; i < 4; i++) {
        int16x8_t scaled[2];
#pragma GCC unroll 2
        for (int half = 0; half < 2; half++) {
            int at = 16 * i + 8 * half;
            int16x8_t raw = vld1q_s16(block + at);
            *wrong |=
                vqsubq_u16(vreinterpretq_u16_s16(vabsq_s16(raw)), vld1q_u16(quant->limits + at));
            scaled[half] = vmulq_s16(raw, vld1q_s16(quant->steps + at));
        }
        rows[2 * i] = vuzp1q_s16(scaled[0], scaled[1]);
        rows[2 * i + 1] = vuzp2q_s16(scaled[0], scaled[1]);
    }
}

PF_INLINE void pass(const int16x8_t in[8], bool high_lanes, int side, int shift, int16x4_t out[8])
{
#pragma GCC unroll 4
    for (int sample = 0; sample < side / 2; sample++) {
        const int16_t *weights = pf_idct_weights_of(side, sample);
        int32x4_t even = vdupq_n_s32(pf_idct_rounding(shift, 0));
        int32x4_t odd = vdupq_n_s32(0);
#pragma GCC unroll 8
        for (int i = 0; i < 8; i++) {
            int16x4_t lanes = high_lanes ? vget_high_s16(in[i]) : vget_low_s16(in[i]);
            if (i >= 4)
                odd = vmlal_n_s16(odd, lanes, weights[i]);
            else if (weights[i] != 0)
                even = vmlsl_n_s16(even, lanes, weights[i]);
        }
        out[sample] = vqmovn_s32((even + odd) >> shift);
        out[side - 1 - sample] = vqmovn_s32((even - odd) >> shift);
    }
}

/* Transforms the first `lanes` lanes, which are 4 or 8. All other outputs are zero. */
PF_INLINE void transform(int16x8_t lines[8], int lanes, int side, int shift)
{
    int16x4_t low[8], high[8];
    pass(lines, false, side, shift, low);
    if (lanes == 8)
        pass(lines, true, side, shift, high);
#pragma GCC unroll 8
    for (int i = 0; i < 8; i++)
        lines[i] =
            i < side ? vcombine_s16(low[i], lanes == 8 ? high[i] : vdup_n_s16(0)) : vdupq_n_s16(0);
}

/* Three perfect shuffles move a lane's number into its vector's, and back. */
PF_INLINE void transpose(int16x8_t lines[8])
{
#pragma GCC unroll 3
    for (int round = 0; round < 3; round++) {
        int16x8_t mixed[8];
#pragma GCC unroll 4
        for (int i = 0; i < 4; i++) {
            mixed[2 * i] = vzip1q_s16(lines[i], lines[i + 4]);
            mixed[2 * i + 1] = vzip2q_s16(lines[i], lines[i + 4]);
        }
#pragma GCC unroll 8
        for (int i = 0; i < 8; i++)
            lines[i] = mixed[i];
    }
}

/* It writes eight bytes to each line, whatever the side. */
PF_INLINE bool transform_run(pf_idct_run run, int side)
{
    uint16x8_t wrong = vdupq_n_u16(0);
    for (int i = 0; i < run.count; i++) {
        int16x8_t lines[8];
        dequantize(pf_idct_block(&run, i), run.quant, lines, &wrong);
        transform(lines, 8, side, pf_idct_first_shift(side));
        transpose(lines);
        transform(lines, side == 8 ? 8 : 4, side, pf_idct_second_shift(side));
        transpose(lines);
#pragma GCC unroll 8
        for (int y = 0; y < side; y++) {
            uint16x8_t centered = vreinterpretq_u16_s16(lines[y]) + vdupq_n_u16(PF_IDCT_CENTER);
            wrong |= centered & vdupq_n_u16((uint16_t)-PF_IDCT_OUTPUT_RANGE);
            vst1_u8(run.out + y * run.stride + i * side,
                    vreinterpret_u8_s8(vqmovn_s16(lines[y])) ^ vdup_n_u8(128));
        }
    }
    return vmaxvq_u16(wrong) == 0;
}

bool pf_idct_8_neon(const pf_idct_run *run)
{
    return transform_run(*run, 8);
}

bool pf_idct_4_neon(const pf_idct_run *run)
{
    return transform_run(*run, 4);
}

bool pf_idct_2_neon(const pf_idct_run *run)
{
    return transform_run(*run, 2);
}
