#include <immintrin.h>

#define VECTOR_BYTES 64
#include "workers/kernels/colour_vectors.h"

PF_INLINE words to_words(bytes levels, int half)
{
    __m512i zero = _mm512_setzero_si512();
    return (words)(half ? _mm512_unpackhi_epi8((__m512i)levels, zero)
                        : _mm512_unpacklo_epi8((__m512i)levels, zero));
}

PF_INLINE ints to_ints(words levels, int half)
{
    __m512i zero = _mm512_setzero_si512();
    return (ints)(half ? _mm512_unpackhi_epi16((__m512i)levels, zero)
                       : _mm512_unpacklo_epi16((__m512i)levels, zero));
}

PF_INLINE bytes narrow_words(words first, words second)
{
    return (bytes)_mm512_packus_epi16((__m512i)first, (__m512i)second);
}

PF_INLINE words narrow_ints(ints first, ints second)
{
    return (words)_mm512_packs_epi32((__m512i)first, (__m512i)second);
}

PF_INLINE bytes deal(bytes levels)
{
    return (bytes)_mm512_permutexvar_epi64(_mm512_setr_epi64(0, 4, 1, 5, 2, 6, 3, 7),
                                           (__m512i)levels);
}

PF_INLINE bytes collect(bytes levels)
{
    return (bytes)_mm512_permutexvar_epi64(_mm512_setr_epi64(0, 2, 4, 6, 1, 3, 5, 7),
                                           (__m512i)levels);
}

PF_INLINE bytes lesser(bytes a, bytes b)
{
    return (bytes)_mm512_min_epu8((__m512i)a, (__m512i)b);
}

PF_INLINE bytes greater(bytes a, bytes b)
{
    return (bytes)_mm512_max_epu8((__m512i)a, (__m512i)b);
}

PF_INLINE longs sum_eights(bytes levels)
{
    return (longs)_mm512_sad_epu8((__m512i)levels, _mm512_setzero_si512());
}

PF_INLINE words multiply_high(words a, uint16_t b)
{
    return (words)_mm512_mulhi_epu16((__m512i)a, _mm512_set1_epi16((short)b));
}

PF_INLINE words multiply_rounded(words a, int16_t b)
{
    return (words)_mm512_mulhrs_epi16((__m512i)a, _mm512_set1_epi16(b));
}

PF_INLINE words weigh(words a, int16_t a_weight, words b, int16_t b_weight)
{
    __m512i weights = _mm512_set1_epi32(b_weight * 65536 + (uint16_t)a_weight);
    ints first = (ints)_mm512_madd_epi16(_mm512_unpacklo_epi16((__m512i)a, (__m512i)b), weights);
    ints second = (ints)_mm512_madd_epi16(_mm512_unpackhi_epi16((__m512i)a, (__m512i)b), weights);
    return narrow_ints((first + 0x8000) >> 16, (second + 0x8000) >> 16);
}

struct table {
    __m512i quarters[4];
};

PF_INLINE void load_table(table *to, const uint8_t entries[256])
{
#pragma GCC unroll 4
    for (int i = 0; i < 4; i++)
        to->quarters[i] = _mm512_loadu_si512(entries + 64 * i);
}

PF_INLINE bytes entries_at(const table *from, bytes levels)
{
    __m512i index = (__m512i)levels;
    __m512i low = _mm512_permutex2var_epi8(from->quarters[0], index, from->quarters[1]);
    __m512i high = _mm512_permutex2var_epi8(from->quarters[2], index, from->quarters[3]);
    return (bytes)_mm512_mask_blend_epi8(_mm512_movepi8_mask(index), low, high);
}

#include "workers/kernels/colour_loops.h"

const pf_colour_kernels pf_colour_avx512 = PF_COLOUR_LOOPS;
