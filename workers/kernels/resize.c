#include "workers/kernels/resize.h"

#include <stdlib.h>

static uint8_t to_level(int32_t sum)
{
    int32_t level = (sum + PF_WEIGHT_HALF) >> PF_WEIGHT_BITS;
    return (uint8_t)PF_CLAMP(level, 0, 255);
}

static void across(uint8_t *restrict to, const uint8_t *from, ptrdiff_t plane_stride, int planes,
                   const pf_weights *weights)
{
    size_t width = (size_t)weights->blocks * PF_BLOCK;
    for (int plane = 0; plane < planes; plane++) {
        for (size_t x = 0; x < width; x++) {
            const pf_weight_pairs *block = pf_block_of(weights, x);
            const uint8_t *taps = from + plane * plane_stride + weights->first[x];
            int32_t sum = 0;
            for (int pair = 0; pair < weights->pairs; pair++, taps += 2) {
                const int16_t *weight = block[pair].of[x % PF_BLOCK];
                sum += taps[0] * weight[0] + taps[1] * weight[1];
            }
            *to++ = to_level(sum);
        }
    }
}

static void down(uint8_t *restrict to, const uint8_t *const *rows, size_t count,
                 const pf_weights *weights, int y)
{
    const pf_weight_pairs *block = pf_block_of(weights, y);
    for (size_t x = 0; x < count; x += PF_DOWN_UNIT) {
        int32_t sums[PF_DOWN_UNIT] = {0};
        for (int tap = 0; tap < 2 * weights->pairs; tap++) {
            int16_t weight = block[tap / 2].of[y % PF_BLOCK][tap % 2];
            for (int i = 0; i < PF_DOWN_UNIT; i++)
                sums[i] += rows[tap][x + i] * weight;
        }
        for (int i = 0; i < PF_DOWN_UNIT; i++)
            to[x + i] = to_level(sums[i]);
    }
}

const pf_resize_kernels pf_resize_scalar = {across, down};

const pf_resize_kernels *pf_resize_kernels_for(pf_simd simd)
{
    switch (simd) {
#if defined(__x86_64__)
    case PF_SIMD_AVX2:
        return &pf_resize_avx2;
    case PF_SIMD_AVX512:
        return &pf_resize_avx512;
#elif defined(__aarch64__)
    case PF_SIMD_NEON:
        return &pf_resize_neon;
#endif
    default:
        return &pf_resize_scalar;
    }
}

static int widest_group(const pf_weights *weights, int size)
{
    int widest = 0;
    for (int x = 0; x < weights->blocks * PF_BLOCK; x += size)
        widest = PF_MAX(widest, abs(weights->first[x + size - 1] - weights->first[x]));
    return widest;
}

void pf_measure_spreads(pf_weights *weights)
{
    weights->spread = widest_group(weights, PF_BLOCK);
    weights->octet_spread = widest_group(weights, PF_BLOCK / 2);
    weights->quad_spread = widest_group(weights, PF_BLOCK / 4);
}
