#include "workers/kernels/blend.h"

#include <immintrin.h>

#include "workers/kernels/inline.h"

enum { LANES = 8 };

PF_INLINE __m256 blend(__m256 a, __m256 b, float own, float other)
{
    return _mm256_add_ps(_mm256_mul_ps(a, _mm256_set1_ps(own)),
                         _mm256_mul_ps(b, _mm256_set1_ps(other)));
}

PF_INLINE __m256 load_f16(const uint16_t *from)
{
    return _mm256_cvtph_ps(_mm_loadu_si128((const __m128i *)from));
}

PF_INLINE void store_f16(uint16_t *to, __m256 values)
{
    _mm_storeu_si128((__m128i *)to, _mm256_cvtps_ph(values, _MM_FROUND_TO_NEAREST_INT));
}

PF_INLINE __m256 load_bf16(const uint16_t *from)
{
    __m256i words = _mm256_cvtepu16_epi32(_mm_loadu_si128((const __m128i *)from));
    return _mm256_castsi256_ps(_mm256_slli_epi32(words, 16));
}

PF_INLINE void store_bf16(uint16_t *to, __m256 values)
{
    __m256i bits = _mm256_castps_si256(values);
    __m256i odd = _mm256_and_si256(_mm256_srli_epi32(bits, 16), _mm256_set1_epi32(1));
    bits = _mm256_add_epi32(_mm256_add_epi32(bits, _mm256_set1_epi32(0x7fff)), odd);
    bits = _mm256_srli_epi32(bits, 16);
    _mm_storeu_si128((__m128i *)to, _mm_packus_epi32(_mm256_castsi256_si128(bits),
                                                     _mm256_extracti128_si256(bits, 1)));
}

static void blend_f16(void *to, const void *from, size_t count, float own, float other)
{
    uint16_t *a = to;
    const uint16_t *b = from;
    for (; count >= LANES; count -= LANES, a += LANES, b += LANES)
        store_f16(a, blend(load_f16(a), load_f16(b), own, other));
    pf_blend_scalar.f16(a, b, count, own, other);
}

static void blend_bf16(void *to, const void *from, size_t count, float own, float other)
{
    uint16_t *a = to;
    const uint16_t *b = from;
    for (; count >= LANES; count -= LANES, a += LANES, b += LANES)
        store_bf16(a, blend(load_bf16(a), load_bf16(b), own, other));
    pf_blend_scalar.bf16(a, b, count, own, other);
}

static void blend_f32(void *to, const void *from, size_t count, float own, float other)
{
    float *a = to;
    const float *b = from;
    for (; count >= LANES; count -= LANES, a += LANES, b += LANES)
        _mm256_storeu_ps(a, blend(_mm256_loadu_ps(a), _mm256_loadu_ps(b), own, other));
    pf_blend_scalar.f32(a, b, count, own, other);
}

const pf_blend_kernels pf_blend_avx2 = {blend_f16, blend_bf16, blend_f32};
