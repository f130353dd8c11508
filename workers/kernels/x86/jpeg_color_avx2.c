#include <immintrin.h>

#include "workers/kernels/jpeg_color.h"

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

/* `chroma` holds pairs of Cb and Cr. */
static inline __m256i green_change(__m256i chroma)
{
    __m256i factors = _mm256_set1_epi32(PF_GREEN_FROM_CR * 65536 + (uint16_t)PF_GREEN_FROM_CB);
    __m256i sum = _mm256_add_epi32(_mm256_madd_epi16(chroma, factors), _mm256_set1_epi32(1 << 14));
    return _mm256_srai_epi32(sum, 15);
}

static inline __m256i tint(__m256i luma, __m256i chroma, short factor)
{
    return _mm256_add_epi16(_mm256_add_epi16(luma, chroma),
                            _mm256_mulhrs_epi16(chroma, _mm256_set1_epi16(factor)));
}

static inline __m256i pick(__m256i from, __m128i order)
{
    return _mm256_shuffle_epi8(from, _mm256_broadcastsi128_si256(order));
}

void pf_ycc_to_rgb_avx2(const uint8_t *luma, const uint8_t *cb, const uint8_t *cr, uint8_t *out,
                        int count)
{
    enum { NO = -1 };
    __m256i grey = _mm256_set1_epi16(128);
    for (int i = 0; i < count; i += 16, out += 48) {
        __builtin_prefetch(out + PF_RGB_PREFETCH, 1);
        __m256i level = load_words(luma + i);
        __m256i blueness = _mm256_sub_epi16(load_words(cb + i), grey);
        __m256i redness = _mm256_sub_epi16(load_words(cr + i), grey);
        __m256i green = _mm256_add_epi16(
            level, _mm256_packs_epi32(green_change(_mm256_unpacklo_epi16(blueness, redness)),
                                      green_change(_mm256_unpackhi_epi16(blueness, redness))));
        __m256i blue = tint(level, blueness, PF_BLUE_FROM_CB);
        __m256i red_green = _mm256_packus_epi16(tint(level, redness, PF_RED_FROM_CR), green);
        blue = _mm256_packus_epi16(blue, blue);

        /* Each half has 8 pixels: 16 bytes of them go in `head`, and 8 in `tail`. */
        __m256i head =
            pick(red_green, _mm_setr_epi8(0, 8, NO, 1, 9, NO, 2, 10, NO, 3, 11, NO, 4, 12, NO, 5)) |
            pick(blue, _mm_setr_epi8(NO, NO, 0, NO, NO, 1, NO, NO, 2, NO, NO, 3, NO, NO, 4, NO));
        __m256i tail =
            pick(red_green, _mm_setr_epi8(13, NO, 6, 14, NO, 7, 15, NO, 0, 0, 0, 0, 0, 0, 0, 0)) |
            pick(blue, _mm_setr_epi8(NO, 5, NO, NO, 6, NO, NO, 7, 0, 0, 0, 0, 0, 0, 0, 0));
        _mm_storeu_si128((__m128i *)out, _mm256_castsi256_si128(head));
        _mm_storeu_si128((__m128i *)(out + 16), _mm256_castsi256_si128(tail));
        _mm_storeu_si128((__m128i *)(out + 24), _mm256_extracti128_si256(head, 1));
        _mm_storeu_si128((__m128i *)(out + 40), _mm256_extracti128_si256(tail, 1));
    }
}
