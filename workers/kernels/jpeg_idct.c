#include "workers/kernels/jpeg_idct.h"

#include <stdlib.h>

#include "workers/base/size.h"
#include "workers/kernels/inline.h"

const uint8_t pf_idct_places[64] = {
    0,  8,  32, 16, 40, 4,  10, 36, 24, 33, 1,  41, 20, 42, 2,  12, 34, 26, 37, 9,  48, 17,
    56, 5,  43, 18, 44, 6,  14, 38, 28, 35, 11, 52, 25, 49, 57, 21, 58, 3,  45, 22, 46, 30,
    39, 13, 50, 27, 53, 59, 19, 60, 7,  47, 15, 54, 29, 51, 61, 23, 62, 31, 55, 63,
};

void pf_quant_set(pf_quant *quant, int zigzag_index, int step)
{
    int place = pf_idct_places[zigzag_index];
    quant->steps[place] = (int16_t)step;
    quant->limits[place] = (uint16_t)(PF_IDCT_LARGEST_INPUT / PF_MAX(step, 1));
}

/* Transforms one line. The sums fit 32 bits unless an input was out of range. */
static inline void transform(const int16_t in[8], int side, int shift, int out[8])
{
#pragma GCC unroll 4
    for (int sample = 0; sample < side / 2; sample++) {
        const int16_t *weights = pf_idct_weights_of(side, sample);
        int64_t even = 1 << (shift - 1);
        int64_t odd = 0;
#pragma GCC unroll 4
        for (int i = 0; i < 4; i++) {
            even -= in[i] * weights[i];
            odd += in[4 + i] * weights[4 + i];
        }
        out[sample] = (int)((even + odd) >> shift);
        out[side - 1 - sample] = (int)((even - odd) >> shift);
    }
}

static inline bool put_sample(int value, uint8_t *out)
{
    *out = (uint8_t)PF_CLAMP(value + 128, 0, 255);
    return (unsigned)(value + PF_IDCT_CENTER) < PF_IDCT_OUTPUT_RANGE;
}

PF_INLINE bool transform_block(const int16_t *block, const pf_quant *quant, int side, uint8_t *out,
                               ptrdiff_t stride)
{
    uint16_t excess = 0;
    int16_t scaled[64];
    for (int i = 0; i < 64; i++) {
        excess |= (uint16_t)abs(block[i]) > quant->limits[i];
        scaled[i] = (int16_t)(block[i] * quant->steps[i]);
    }
    int16_t rows[8][8];
    int line[8];
    for (int x = 0; x < 8; x++) {
        int16_t column[8];
#pragma GCC unroll 8
        for (int i = 0; i < 8; i++)
            column[i] = scaled[i / 2 * 16 + x * 2 + i % 2];
        transform(column, side, pf_idct_first_shift(side), line);
#pragma GCC unroll 8
        for (int y = 0; y < side; y++) /* what saturates here puts a sample out of range */
            rows[y][x] = (int16_t)PF_CLAMP(line[y], INT16_MIN, INT16_MAX);
    }
    bool in_range = !excess;
    for (int y = 0; y < side; y++) {
        transform(rows[y], side, pf_idct_second_shift(side), line);
#pragma GCC unroll 8
        for (int x = 0; x < side; x++)
            in_range &= put_sample(line[x], &out[y * stride + x]);
    }
    return in_range;
}

PF_INLINE bool transform_run(const pf_idct_run *run, int side)
{
    bool in_range = true;
    for (int i = 0; i < run->count; i++)
        in_range &= transform_block(pf_idct_block(run, i), run->quant, side, run->out + i * side,
                                    run->stride);
    return in_range;
}

static bool idct_8(const pf_idct_run *run)
{
    return transform_run(run, 8);
}

static bool idct_4(const pf_idct_run *run)
{
    return transform_run(run, 4);
}

static bool idct_2(const pf_idct_run *run)
{
    return transform_run(run, 2);
}

static bool idct_1(const pf_idct_run *run)
{
    bool in_range = true;
    for (int i = 0; i < run->count; i++) {
        int dc = *pf_idct_block(run, i);
        in_range &= abs(dc) <= run->quant->limits[0];
        in_range &= put_sample((dc * run->quant->steps[0] + 4) >> 3, run->out + i);
    }
    return in_range;
}

pf_idct *pf_idct_for(pf_simd level, int side)
{
    static pf_idct *const kernels[PF_SIMD_COUNT][4] = {
        [PF_SIMD_SCALAR] = {idct_1, idct_2, idct_4, idct_8},
#if defined(__x86_64__)
        [PF_SIMD_AVX2] = {idct_1, pf_idct_2_avx2, pf_idct_4_avx2, pf_idct_8_avx2},
        [PF_SIMD_AVX512] = {idct_1, pf_idct_2_avx2, pf_idct_4_avx512, pf_idct_8_avx512},
#elif defined(__aarch64__)
        [PF_SIMD_NEON] = {idct_1, pf_idct_2_neon, pf_idct_4_neon, pf_idct_8_neon},
#endif
    };
    return kernels[level][__builtin_ctz((unsigned)side)];
}
