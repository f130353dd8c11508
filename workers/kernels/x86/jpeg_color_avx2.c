#include <immintrin.h>

#include "workers/kernels/jpeg_color.h"
#include "workers/kernels/x86/convert_avx2.h"

static inline __m256i load_words(const uint8_t *from)
{
    return _mm256_cvtepu8_epi16(_mm_loadu_si128((const __m128i *)from));
}

static inline __m256i load(const uint8_t *from)
{
    return _mm256_loadu_si256((const __m256i *)from);
}

static inline __m256i triple(__m256i words)
{
    return _mm256_mullo_epi16(words, _mm256_set1_epi16(3));
}

static inline __m256i mix(const uint8_t *near, const uint8_t *far)
{
    return _mm256_add_epi16(triple(load_words(near)), load_words(far));
}

void pf_chroma_blend_avx2(const uint8_t *near, const uint8_t *far, uint8_t *out, int count,
                          int bias)
{
    __m256i biases = _mm256_set1_epi16((short)bias);
    for (int i = 0; i < count; i += 16) {
        __m256i words = _mm256_srli_epi16(_mm256_add_epi16(mix(near + i, far + i), biases), 2);
        _mm_storeu_si128(
            (__m128i *)(out + i),
            _mm_packus_epi16(_mm256_castsi256_si128(words), _mm256_extracti128_si256(words, 1)));
    }
}

/* Each word is one output, from a pair of bytes in each line. The nearer byte's weight is given. */
static inline __m256i weigh(const uint8_t *near, const uint8_t *far, short weights, __m256i bias)
{
    __m256i sum = _mm256_add_epi16(_mm256_maddubs_epi16(load(near), _mm256_set1_epi16(3 * weights)),
                                   _mm256_maddubs_epi16(load(far), _mm256_set1_epi16(weights)));
    return _mm256_srli_epi16(_mm256_add_epi16(sum, bias), 4);
}

void pf_chroma_widen_avx2(const uint8_t *near, const uint8_t *far, uint8_t *out, int count,
                          int left_bias, int right_bias)
{
    enum { MOSTLY_SECOND = 0x0301, MOSTLY_FIRST = 0x0103 };
    __m256i left = _mm256_set1_epi16((short)left_bias);
    __m256i right = _mm256_set1_epi16((short)right_bias);
    for (int i = 0; i < count; i += 32) {
        const uint8_t *a = near + i, *b = far + i;
        __m256i of_even = weigh(a - 1, b - 1, MOSTLY_SECOND, left) |
                          _mm256_slli_epi16(weigh(a, b, MOSTLY_FIRST, right), 8);
        __m256i of_odd = weigh(a, b, MOSTLY_SECOND, left) |
                         _mm256_slli_epi16(weigh(a + 1, b + 1, MOSTLY_FIRST, right), 8);
        __m256i low = _mm256_unpacklo_epi16(of_even, of_odd);
        __m256i high = _mm256_unpackhi_epi16(of_even, of_odd);
        _mm256_storeu_si256((__m256i *)(out + 2 * i), _mm256_permute2x128_si256(low, high, 0x20));
        _mm256_storeu_si256((__m256i *)(out + 2 * i + 32),
                            _mm256_permute2x128_si256(low, high, 0x31));
    }
}

/* `chroma` holds signed pairs of Cb and Cr. The factors are bytes. */
static inline __m256i combine(__m256i chroma, int cb_factor, int cr_factor)
{
    return _mm256_maddubs_epi16(_mm256_set1_epi16((short)(cr_factor << 8 | cb_factor)), chroma);
}

/* Multiplies by the factors' high and low bytes apart, so that words suffice. It rounds the loss,
 * where libjpeg rounds the gain, so the 1 sends a tie the other way. */
static inline __m256i green_loss(__m256i chroma)
{
    __m256i high = combine(chroma, -PF_GREEN_FROM_CB / 256, -PF_GREEN_FROM_CR / 256);
    __m256i low = combine(chroma, -PF_GREEN_FROM_CB % 256, -PF_GREEN_FROM_CR % 256);
    low = _mm256_srai_epi16(_mm256_sub_epi16(low, _mm256_set1_epi16(1)), 8);
    return _mm256_mulhrs_epi16(_mm256_add_epi16(high, low), _mm256_set1_epi16(256));
}

static inline __m256i tint(__m256i luma, __m256i twice_chroma, short half_factor)
{
    return _mm256_add_epi16(luma,
                            _mm256_mulhrs_epi16(twice_chroma, _mm256_set1_epi16(half_factor)));
}

static inline void convert_words(__m256i rgb[3], __m256i luma, __m256i chroma)
{
    enum { HALF_RED_FROM_CR = 22970, HALF_BLUE_FROM_CB = 29033 }; /* in 15 bits */
    rgb[0] = tint(luma, combine(chroma, 0, 2), HALF_RED_FROM_CR);
    rgb[1] = _mm256_sub_epi16(luma, green_loss(chroma));
    rgb[2] = tint(luma, combine(chroma, 2, 0), HALF_BLUE_FROM_CB);
}

PF_INLINE void convert_vector(__m256i rgb[3], const uint8_t *luma, const uint8_t *cb,
                              const uint8_t *cr)
{
    const __m256i zero = _mm256_setzero_si256();
    __m256i level = load(luma);
    __m256i blueness = load(cb) ^ _mm256_set1_epi8(INT8_MIN);
    __m256i redness = load(cr) ^ _mm256_set1_epi8(INT8_MIN);
    __m256i low[3], high[3];
    convert_words(low, _mm256_unpacklo_epi8(level, zero), _mm256_unpacklo_epi8(blueness, redness));
    convert_words(high, _mm256_unpackhi_epi8(level, zero), _mm256_unpackhi_epi8(blueness, redness));
#pragma GCC unroll 3
    for (int c = 0; c < 3; c++)
        rgb[c] = _mm256_packus_epi16(low[c], high[c]);
}

void pf_ycc_to_rgb_avx2(const uint8_t *luma, const uint8_t *cb, const uint8_t *cr, uint8_t *out,
                        int count)
{
    for (int i = 0; i < count; i += 32, out += 96) {
        __builtin_prefetch(out + PF_RGB_PREFETCH, 1);
        __builtin_prefetch(out + PF_RGB_PREFETCH + 48, 1);
        __m256i rgb[3];
        convert_vector(rgb, luma + i, cb + i, cr + i);
        pf_merge_lanes(out, out + 48, rgb);
    }
}

void pf_ycc_to_planes_avx2(const uint8_t *luma, const uint8_t *cb, const uint8_t *cr, uint8_t *out,
                           ptrdiff_t plane_stride, int count)
{
    for (int i = 0; i < count; i += 32) {
        __m256i rgb[3];
        convert_vector(rgb, luma + i, cb + i, cr + i);
#pragma GCC unroll 3
        for (int c = 0; c < 3; c++) {
            __builtin_prefetch(out + c * plane_stride + i + PF_RGB_PREFETCH, 1);
            _mm256_storeu_si256((__m256i *)(out + c * plane_stride + i), rgb[c]);
        }
    }
}
