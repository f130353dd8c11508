#include "workers/kernels/resize.h"

#include <immintrin.h>

#include "workers/kernels/inline.h"

static const __mmask64 low_bytes = 0x5555555555555555;

/* Widens each output's pair of taps. Either one vector holds all of a block's taps, or two are
 * loaded for each pair. */
PF_INLINE __m512i pick(const uint8_t *from, __m512i index, int pair, bool one_vector)
{
    if (one_vector) {
        index = _mm512_add_epi16(index, _mm512_set1_epi16((int16_t)(2 * pair)));
        return _mm512_maskz_permutexvar_epi8(low_bytes, index, _mm512_loadu_si512(from));
    }
    from += 2 * pair;
    return _mm512_maskz_permutex2var_epi8(low_bytes, _mm512_loadu_si512(from), index,
                                          _mm512_loadu_si512(from + 64));
}

PF_INLINE __m512i add_pair(__m512i sums, __m512i taps, __m512i weights)
{
    return _mm512_add_epi32(sums, _mm512_madd_epi16(taps, weights));
}

PF_INLINE __m512i to_levels(const __m512i sums[4])
{
    __m512i low = _mm512_packs_epi32(_mm512_srai_epi32(sums[0], PF_WEIGHT_BITS),
                                     _mm512_srai_epi32(sums[1], PF_WEIGHT_BITS));
    __m512i high = _mm512_packs_epi32(_mm512_srai_epi32(sums[2], PF_WEIGHT_BITS),
                                      _mm512_srai_epi32(sums[3], PF_WEIGHT_BITS));
    return _mm512_packus_epi16(low, high);
}

PF_INLINE void across_blocks(uint8_t *to, const uint8_t *from, ptrdiff_t plane_stride, int planes,
                             pf_weights weights, int pairs, bool one_vector)
{
    const __m512i half = _mm512_set1_epi32(PF_WEIGHT_HALF);
    const __m512i low_twice = _mm512_set4_epi32(0x0d0c0d0c, 0x09080908, 0x05040504, 0x01000100);
    const __m512i by_plane =
        _mm512_setr_epi32(0, 4, 8, 12, 1, 5, 9, 13, 2, 6, 10, 14, 3, 7, 11, 15);
    size_t width = (size_t)weights.blocks * PF_BLOCK;
    const int32_t *lowest = weights.first + (pf_is_falling(&weights) ? PF_BLOCK - 1 : 0);
    for (size_t x = 0; x < width; x += PF_BLOCK, weights.values += pairs) {
        /* An output's two words index its first tap and the next, from the block's lowest. */
        int32_t base = lowest[x];
        __m512i index =
            _mm512_sub_epi32(_mm512_loadu_si512(weights.first + x), _mm512_set1_epi32(base));
        index = _mm512_add_epi32(_mm512_shuffle_epi8(index, low_twice), _mm512_set1_epi32(0x10000));

        __m512i red = half, green = half, blue = half;
        const uint8_t *taps = from + base;
#pragma GCC unroll 4
        for (int pair = 0; pair < pairs; pair++) {
            __m512i weight = _mm512_loadu_si512(weights.values + pair);
            red = add_pair(red, pick(taps, index, pair, one_vector), weight);
            if (planes == 3) {
                green = add_pair(green, pick(taps + plane_stride, index, pair, one_vector), weight);
                blue =
                    add_pair(blue, pick(taps + 2 * plane_stride, index, pair, one_vector), weight);
            }
        }
        __m512i levels = to_levels((__m512i[]){red, green, blue, blue});
        levels = _mm512_permutexvar_epi32(by_plane, levels);
        _mm_storeu_si128((__m128i *)(to + x), _mm512_castsi512_si128(levels));
        if (planes == 3) {
            _mm_storeu_si128((__m128i *)(to + width + x), _mm512_extracti32x4_epi32(levels, 1));
            _mm_storeu_si128((__m128i *)(to + 2 * width + x), _mm512_extracti32x4_epi32(levels, 2));
        }
    }
}

static void across(uint8_t *to, const uint8_t *from, ptrdiff_t plane_stride, int planes,
                   const pf_weights *weights)
{
    int pairs = weights->pairs;
    if (weights->spread + 2 > 128)
        pf_resize_avx2.across(to, from, plane_stride, planes, weights);
    else if (planes == 1)
        across_blocks(to, from, plane_stride, 1, *weights, pairs, false);
    else if (weights->spread + 2 * pairs > 64)
        across_blocks(to, from, plane_stride, 3, *weights, pairs, false);
    else if (pairs == 1)
        across_blocks(to, from, plane_stride, 3, *weights, 1, true);
    else if (pairs == 2)
        across_blocks(to, from, plane_stride, 3, *weights, 2, true);
    else
        across_blocks(to, from, plane_stride, 3, *weights, pairs, true);
}

PF_INLINE void down_pairs(uint8_t *restrict to, const uint8_t *const *rows, size_t count,
                          const pf_weight_pairs *block, int pairs, int y)
{
    const __m512i half = _mm512_set1_epi32(PF_WEIGHT_HALF);
    const __m512i zero = _mm512_setzero_si512();
    for (size_t x = 0; x < count; x += 64) {
        __m512i sums[4] = {half, half, half, half};
#pragma GCC unroll 2
        for (int pair = 0; pair < pairs; pair++) {
            __m512i weight = _mm512_set1_epi32(pf_pair_bits(block + pair, y));
            __m512i upper = _mm512_loadu_si512(rows[2 * pair] + x);
            __m512i lower = _mm512_loadu_si512(rows[2 * pair + 1] + x);
            __m512i left = _mm512_unpacklo_epi8(upper, lower);
            __m512i right = _mm512_unpackhi_epi8(upper, lower);
            sums[0] = add_pair(sums[0], _mm512_unpacklo_epi8(left, zero), weight);
            sums[1] = add_pair(sums[1], _mm512_unpackhi_epi8(left, zero), weight);
            sums[2] = add_pair(sums[2], _mm512_unpacklo_epi8(right, zero), weight);
            sums[3] = add_pair(sums[3], _mm512_unpackhi_epi8(right, zero), weight);
        }
        _mm512_storeu_si512(to + x, to_levels(sums));
    }
}

static void down(uint8_t *to, const uint8_t *const *rows, size_t count, const pf_weights *weights,
                 int y)
{
    const pf_weight_pairs *block = pf_block_of(weights, y);
    if (weights->pairs == 1)
        down_pairs(to, rows, count, block, 1, y);
    else if (weights->pairs == 2)
        down_pairs(to, rows, count, block, 2, y);
    else
        down_pairs(to, rows, count, block, weights->pairs, y);
}

const pf_resize_kernels pf_resize_avx512 = {across, down};
