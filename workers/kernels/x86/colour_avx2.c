#include <immintrin.h>

#define VECTOR_BYTES 32
#include "workers/kernels/colour_vectors.h"

PF_INLINE words to_words(bytes levels, int half)
{
    __m256i zero = _mm256_setzero_si256();
    return (words)(half ? _mm256_unpackhi_epi8((__m256i)levels, zero)
                        : _mm256_unpacklo_epi8((__m256i)levels, zero));
}

PF_INLINE ints to_ints(words levels, int half)
{
    __m256i zero = _mm256_setzero_si256();
    return (ints)(half ? _mm256_unpackhi_epi16((__m256i)levels, zero)
                       : _mm256_unpacklo_epi16((__m256i)levels, zero));
}

PF_INLINE bytes narrow_words(words first, words second)
{
    return (bytes)_mm256_packus_epi16((__m256i)first, (__m256i)second);
}

PF_INLINE words narrow_ints(ints first, ints second)
{
    return (words)_mm256_packs_epi32((__m256i)first, (__m256i)second);
}

PF_INLINE bytes deal(bytes levels)
{
    return (bytes)_mm256_permute4x64_epi64((__m256i)levels, _MM_SHUFFLE(3, 1, 2, 0));
}

PF_INLINE bytes collect(bytes levels)
{
    return deal(levels);
}

PF_INLINE bytes lesser(bytes a, bytes b)
{
    return (bytes)_mm256_min_epu8((__m256i)a, (__m256i)b);
}

PF_INLINE bytes greater(bytes a, bytes b)
{
    return (bytes)_mm256_max_epu8((__m256i)a, (__m256i)b);
}

PF_INLINE longs sum_eights(bytes levels)
{
    return (longs)_mm256_sad_epu8((__m256i)levels, _mm256_setzero_si256());
}

PF_INLINE words multiply_high(words a, uint16_t b)
{
    return (words)_mm256_mulhi_epu16((__m256i)a, _mm256_set1_epi16((short)b));
}

PF_INLINE words multiply_rounded(words a, int16_t b)
{
    return (words)_mm256_mulhrs_epi16((__m256i)a, _mm256_set1_epi16(b));
}

PF_INLINE words weigh(words a, int16_t a_weight, words b, int16_t b_weight)
{
    __m256i weights = _mm256_set1_epi32(b_weight * 65536 + (uint16_t)a_weight);
    ints first = (ints)_mm256_madd_epi16(_mm256_unpacklo_epi16((__m256i)a, (__m256i)b), weights);
    ints second = (ints)_mm256_madd_epi16(_mm256_unpackhi_epi16((__m256i)a, (__m256i)b), weights);
    return narrow_ints((first + 0x8000) >> 16, (second + 0x8000) >> 16);
}

/* A shuffle looks among 16 entries, and gives 0 for a negative index. So each half of the table is
 * kept as the changes from row to row, and a level gathers those up to its own row. */
struct table {
    __m256i changes[2][8];
};

PF_INLINE void load_table(table *to, const uint8_t entries[256])
{
    for (int half = 0; half < 2; half++) {
        __m256i before = _mm256_setzero_si256();
        for (int i = 0; i < 8; i++, entries += 16) {
            __m256i row = _mm256_broadcastsi128_si256(_mm_loadu_si128((const __m128i *)entries));
            to->changes[half][i] = row ^ before;
            before = row;
        }
    }
}

PF_INLINE bytes entries_at(const table *from, bytes levels)
{
    __m256i index = (__m256i)(levels & 127);
    __m256i low = _mm256_setzero_si256(), high = low;
#pragma GCC unroll 8
    for (int i = 0; i < 8; i++) {
        low ^= _mm256_shuffle_epi8(from->changes[0][i], index);
        high ^= _mm256_shuffle_epi8(from->changes[1][i], index);
        /* It never saturates, but a plain subtraction would become seven constants to load. */
        index = _mm256_subs_epi8(index, _mm256_set1_epi8(16));
    }
    return (bytes)_mm256_blendv_epi8(low, high, (__m256i)levels);
}

#include "workers/kernels/colour_loops.h"

const pf_colour_kernels pf_colour_avx2 = PF_COLOUR_LOOPS;
