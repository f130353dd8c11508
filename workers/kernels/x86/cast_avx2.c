#include "workers/kernels/cast.h"

#include <immintrin.h>
#include <string.h>

#include "workers/base/size.h"
#include "workers/kernels/inline.h"

enum { LANES = 8, CACHE_LINE = 64 };

/* Eight elements of a type that f32 holds exactly. */
PF_INLINE __m256 load_floats(const uint8_t *in, pinfeed_dtype from)
{
    const __m128i *vector = (const __m128i *)in;
    switch (from) {
    case PINFEED_U8:
        return _mm256_cvtepi32_ps(_mm256_cvtepu8_epi32(_mm_loadu_si64(in)));
    case PINFEED_I16:
        return _mm256_cvtepi32_ps(_mm256_cvtepi16_epi32(_mm_loadu_si128(vector)));
    case PINFEED_F16:
        return _mm256_cvtph_ps(_mm_loadu_si128(vector));
    default:
        return _mm256_loadu_ps((const float *)in);
    }
}

PF_INLINE void widen_from(double *out, const uint8_t *in, pinfeed_dtype from, size_t size,
                          size_t count)
{
    for (; count >= LANES; count -= LANES, out += LANES, in += LANES * size) {
        __m256 floats = load_floats(in, from);
        _mm256_storeu_pd(out, _mm256_cvtps_pd(_mm256_castps256_ps128(floats)));
        _mm256_storeu_pd(out + 4, _mm256_cvtps_pd(_mm256_extractf128_ps(floats, 1)));
    }
    pf_cast_scalar.widen(out, in, from, count);
}

static void widen(double *out, const void *in, pinfeed_dtype from, size_t count)
{
    if (from == PINFEED_F32)
        widen_from(out, in, PINFEED_F32, 4, count);
    else if (from == PINFEED_F16)
        widen_from(out, in, PINFEED_F16, 2, count);
    else if (from == PINFEED_I16)
        widen_from(out, in, PINFEED_I16, 2, count);
    else if (from == PINFEED_U8)
        widen_from(out, in, PINFEED_U8, 1, count);
    else
        pf_cast_scalar.widen(out, in, from, count);
}

PF_INLINE __m128 four_floats(const uint8_t *in, bool round_to_odd)
{
    __m256i bits = _mm256_loadu_si256((const __m256i *)in);
    if (round_to_odd) {
        __m256i below = _mm256_set1_epi64x(PF_BELOW_F32);
        __m256i carried = _mm256_add_epi64(_mm256_and_si256(bits, below), below);
        bits = _mm256_andnot_si256(below, _mm256_or_si256(bits, carried));
    }
    return _mm256_cvtpd_ps(_mm256_castsi256_pd(bits));
}

/* As pf_to_bf16, for floats whose NaNs are already quiet. */
static inline __m128i to_bf16(__m256 floats)
{
    __m256i bits = _mm256_castps_si256(floats);
    __m256i odd = _mm256_and_si256(_mm256_srli_epi32(bits, 16), _mm256_set1_epi32(1));
    __m256i half = _mm256_add_epi32(odd, _mm256_set1_epi32(0x7fff));
    __m256i is_number = _mm256_castps_si256(_mm256_cmp_ps(floats, floats, _CMP_ORD_Q));
    bits = _mm256_srli_epi32(_mm256_add_epi32(bits, _mm256_and_si256(half, is_number)), 16);
    return _mm_packus_epi32(_mm256_castsi256_si128(bits), _mm256_extracti128_si256(bits, 1));
}

PF_INLINE void narrow_to(uint8_t *out, pinfeed_dtype to, size_t size, const uint8_t *in,
                         size_t count)
{
    bool halves = to != PINFEED_F32;
    for (; count >= LANES; count -= LANES, out += LANES * size, in += LANES * sizeof(double)) {
        __m256 floats = _mm256_set_m128(four_floats(in + 32, halves), four_floats(in, halves));
        if (to == PINFEED_F32)
            _mm256_storeu_ps((float *)out, floats);
        else if (to == PINFEED_F16)
            _mm_storeu_si128((__m128i *)out, _mm256_cvtps_ph(floats, _MM_FROUND_TO_NEAREST_INT));
        else
            _mm_storeu_si128((__m128i *)out, to_bf16(floats));
    }
    pf_cast_scalar.narrow(out, to, in, count);
}

static void narrow(void *out, pinfeed_dtype to, const void *in, size_t count)
{
    if (to == PINFEED_F32)
        narrow_to(out, PINFEED_F32, 4, in, count);
    else if (to == PINFEED_F16)
        narrow_to(out, PINFEED_F16, 2, in, count);
    else if (to == PINFEED_BF16)
        narrow_to(out, PINFEED_BF16, 2, in, count);
    else
        pf_cast_scalar.narrow(out, to, in, count);
}

static void scale(double *values, const double *offsets, const double *spreads, size_t step,
                  size_t count)
{
    size_t at = 0;
    for (; step <= 1 && at + 4 <= count; at += 4) {
        __m256d offset = step ? _mm256_loadu_pd(offsets + at) : _mm256_set1_pd(*offsets);
        __m256d spread = step ? _mm256_loadu_pd(spreads + at) : _mm256_set1_pd(*spreads);
        __m256d centred = _mm256_sub_pd(_mm256_loadu_pd(values + at), offset);
        _mm256_storeu_pd(values + at, _mm256_div_pd(centred, spread));
    }
    pf_cast_scalar.scale(values + at, offsets + at * step, spreads + at * step, step, count - at);
}

static void replace_nan(double *values, double replacement, size_t count)
{
    for (; count >= 4; count -= 4, values += 4) {
        __m256d four = _mm256_loadu_pd(values);
        __m256d is_nan = _mm256_cmp_pd(four, four, _CMP_UNORD_Q);
        _mm256_storeu_pd(values, _mm256_blendv_pd(four, _mm256_set1_pd(replacement), is_nan));
    }
    pf_cast_scalar.replace_nan(values, replacement, count);
}

static inline void stream_line(uint8_t *out, const uint8_t *in)
{
    _mm256_stream_si256((__m256i *)out, _mm256_loadu_si256((const __m256i *)in));
    _mm256_stream_si256((__m256i *)out + 1, _mm256_loadu_si256((const __m256i *)in + 1));
}

/* Only whole cache lines are streamed: a part of one would be read back from memory and merged. */
static void stream(void *out, const void *in, size_t size)
{
    uint8_t *to = out;
    const uint8_t *from = in;
    size_t at = PF_MIN(-(uintptr_t)to % CACHE_LINE, size);
    memcpy(to, from, at);
    for (; at + CACHE_LINE <= size; at += CACHE_LINE)
        stream_line(to + at, from + at);
    memcpy(to + at, from + at, size - at);
}

static void fence(void)
{
    _mm_sfence();
}

const pf_cast_kernels pf_cast_avx2 = {widen, narrow, scale, replace_nan, stream, fence};
