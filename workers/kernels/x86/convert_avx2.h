/* Packed RGB in AVX2's lanes of 16 pixels, for the kernels that read or write it. */
#pragma once

#include <immintrin.h>
#include <stdint.h>

#include "workers/kernels/inline.h"

enum { LANE = 16 };

PF_INLINE __m256i load_lanes(const uint8_t *low, const uint8_t *high)
{
    return _mm256_loadu2_m128i((const __m128i *)high, (const __m128i *)low);
}

PF_INLINE void store_lanes(uint8_t *low, uint8_t *high, __m256i bytes)
{
    _mm256_storeu2_m128i((__m128i *)high, (__m128i *)low, bytes);
}

/* `b` at the places that leave a remainder of `remainder` when divided by 3, and `a` elsewhere. */
PF_INLINE __m256i blend_thirds(__m256i a, __m256i b, int remainder)
{
    static const int8_t thirds[LANE + 2] = {
        [2] = -1, [5] = -1, [8] = -1, [11] = -1, [14] = -1, [17] = -1};
    __m128i mask = _mm_loadu_si128((const __m128i *)(thirds + 2 - remainder % 3));
    return _mm256_blendv_epi8(a, b, _mm256_broadcastsi128_si256(mask));
}

/* Shuffles by start, start + step, ..., modulo 16. */
PF_INLINE __m256i ramp(int start, int step)
{
    uint8_t places[LANE];
#pragma GCC unroll 16
    for (int i = 0; i < LANE; i++)
        places[i] = (start + i * step) & (LANE - 1);
    return _mm256_broadcastsi128_si256(_mm_loadu_si128((const __m128i *)places));
}

/* Packs two lanes of pixels, whose channels are a vector each. */
PF_INLINE void pf_merge_lanes(uint8_t *low, uint8_t *high, const __m256i channels[3])
{
    /* Place p takes pixel (p - channel) / 3, and modulo 16 a third is 11. */
    __m256i placed[3];
#pragma GCC unroll 3
    for (int c = 0; c < 3; c++)
        placed[c] = _mm256_shuffle_epi8(channels[c], ramp(-11 * c, 11));
#pragma GCC unroll 3
    for (int i = 0; i < 3; i++) {
        __m256i mixed = blend_thirds(placed[0], placed[1], 4 - i);
        store_lanes(low + i * LANE, high + i * LANE, blend_thirds(mixed, placed[2], 5 - i));
    }
}
