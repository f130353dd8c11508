#include <immintrin.h>

enum { LANES = 8 };

#include "workers/kernels/floats/vectors.h"

PF_INLINE floats repeat(float value)
{
    return _mm256_set1_ps(value);
}

PF_INLINE floats fused(floats a, floats b, floats c)
{
    return _mm256_fmadd_ps(a, b, c);
}

PF_INLINE floats reversed(floats values)
{
    return _mm256_permutevar8x32_ps(values, _mm256_setr_epi32(7, 6, 5, 4, 3, 2, 1, 0));
}

/* Within each half of four vectors. */
PF_INLINE void transpose_halves(floats *to, const floats *from)
{
    __m256 low = _mm256_unpacklo_ps(from[0], from[1]), high = _mm256_unpackhi_ps(from[0], from[1]);
    __m256 next_low = _mm256_unpacklo_ps(from[2], from[3]);
    __m256 next_high = _mm256_unpackhi_ps(from[2], from[3]);
    to[0] = _mm256_shuffle_ps(low, next_low, 0x44);
    to[1] = _mm256_shuffle_ps(low, next_low, 0xee);
    to[2] = _mm256_shuffle_ps(high, next_high, 0x44);
    to[3] = _mm256_shuffle_ps(high, next_high, 0xee);
}

PF_INLINE void transpose(floats square[LANES])
{
    floats upper[4], lower[4];
    transpose_halves(upper, square);
    transpose_halves(lower, square + 4);
#pragma GCC unroll 4
    for (int i = 0; i < 4; i++) {
        square[i] = _mm256_permute2f128_ps(upper[i], lower[i], 0x20);
        square[i + 4] = _mm256_permute2f128_ps(upper[i], lower[i], 0x31);
    }
}

PF_INLINE __m128 two_pairs(const float *from, const int32_t *offsets)
{
    __m128 low = _mm_castsi128_ps(_mm_loadl_epi64((const __m128i_u *)(from + offsets[0])));
    return _mm_loadh_pi(low, (const __m64 *)(from + offsets[1]));
}

/* Plain loads of pairs are faster than the gather instruction. */
PF_INLINE void gather_pairs(floats to[2], const float *from, const int32_t *offsets)
{
    __m256 one = _mm256_set_m128(two_pairs(from, offsets + 4), two_pairs(from, offsets));
    __m256 other = _mm256_set_m128(two_pairs(from, offsets + 6), two_pairs(from, offsets + 2));
    to[0] = _mm256_shuffle_ps(one, other, 0x88);
    to[1] = _mm256_shuffle_ps(one, other, 0xdd);
}

PF_INLINE floats widen(const uint8_t *from, pinfeed_dtype dtype)
{
    if (dtype == PINFEED_F32)
        return _mm256_castsi256_ps(_mm256_loadu_si256((const __m256i_u *)from));
    if (dtype == PINFEED_U8)
        return _mm256_cvtepi32_ps(_mm256_cvtepu8_epi32(_mm_loadl_epi64((const __m128i_u *)from)));
    __m128i words = _mm_loadu_si128((const __m128i_u *)from);
    return _mm256_cvtepi32_ps(dtype == PINFEED_U16 ? _mm256_cvtepu16_epi32(words)
                                                   : _mm256_cvtepi16_epi32(words));
}

PF_INLINE void put_words(void *to, __m128i words, bool stream)
{
    if (stream)
        _mm_stream_si128(to, words);
    else
        _mm_storeu_si128(to, words);
}

PF_INLINE void narrow(void *to, ints lanes, size_t size, bool stream)
{
    __m256i all = (__m256i)lanes;
    __m128i words = _mm_packus_epi32(_mm256_castsi256_si128(all), _mm256_extracti128_si256(all, 1));
    if (size == 1)
        _mm_storel_epi64(to, _mm_packus_epi16(words, words));
    else if (size == 2)
        put_words(to, words, stream);
    else if (stream)
        _mm256_stream_si256(to, all);
    else
        _mm256_storeu_si256(to, all);
}

PF_INLINE void narrow_to_f16(void *to, floats values, bool stream)
{
    put_words(to, _mm256_cvtps_ph(values, _MM_FROUND_TO_NEAREST_INT), stream);
}

#include "workers/kernels/floats/loops.h"

const pf_float_kernels pf_floats_avx2 = FLOAT_KERNELS;
