#include <immintrin.h>

#include "workers/kernels/jpeg_color.h"

/* Byte `i` of the 64 pixels' 192 is a channel of pixel i / 3. */
#define SOURCE_OF(i) ((i) / 3 + ((i) % 3 == 1 ? 64 : 0))
#define SOURCES_4(i) SOURCE_OF(i), SOURCE_OF((i) + 1), SOURCE_OF((i) + 2), SOURCE_OF((i) + 3)
#define SOURCES_16(i) SOURCES_4(i), SOURCES_4((i) + 4), SOURCES_4((i) + 8), SOURCES_4((i) + 12)
#define SOURCES_64(i)                                                                              \
    SOURCES_16(i), SOURCES_16((i) + 16), SOURCES_16((i) + 32), SOURCES_16((i) + 48)

static const uint8_t sources[3][64] = {{SOURCES_64(0)}, {SOURCES_64(64)}, {SOURCES_64(128)}};
static const uint64_t blue_bytes[3] = {0x4924924924924924, 0x2492492492492492, 0x9249249249249249};

typedef struct channels {
    __m512i red, green, blue;
} channels;

/* `chroma` holds pairs of Cb and Cr. */
static inline __m512i green_change(__m512i chroma)
{
    __m512i factors = _mm512_set1_epi32(PF_GREEN_FROM_CR * 65536 + (uint16_t)PF_GREEN_FROM_CB);
    __m512i sum = _mm512_add_epi32(_mm512_madd_epi16(chroma, factors), _mm512_set1_epi32(1 << 14));
    return _mm512_srai_epi32(sum, 15);
}

static inline __m512i tint(__m512i luma, __m512i chroma, short factor)
{
    return _mm512_add_epi16(_mm512_add_epi16(luma, chroma),
                            _mm512_mulhrs_epi16(chroma, _mm512_set1_epi16(factor)));
}

static inline channels convert_words(__m512i luma, __m512i cb, __m512i cr)
{
    __m512i blueness = _mm512_sub_epi16(cb, _mm512_set1_epi16(128));
    __m512i redness = _mm512_sub_epi16(cr, _mm512_set1_epi16(128));
    __m512i green = _mm512_packs_epi32(green_change(_mm512_unpacklo_epi16(blueness, redness)),
                                       green_change(_mm512_unpackhi_epi16(blueness, redness)));
    return (channels){tint(luma, redness, PF_RED_FROM_CR), _mm512_add_epi16(luma, green),
                      tint(luma, blueness, PF_BLUE_FROM_CB)};
}

void pf_ycc_to_rgb_avx512(const uint8_t *luma, const uint8_t *cb, const uint8_t *cr, uint8_t *out,
                          int count)
{
    __m512i zero = _mm512_setzero_si512();
    for (int i = 0; i < count; i += 64) {
        __m512i y = _mm512_loadu_si512(luma + i);
        __m512i u = _mm512_loadu_si512(cb + i);
        __m512i v = _mm512_loadu_si512(cr + i);
        channels low = convert_words(_mm512_unpacklo_epi8(y, zero), _mm512_unpacklo_epi8(u, zero),
                                     _mm512_unpacklo_epi8(v, zero));
        channels high = convert_words(_mm512_unpackhi_epi8(y, zero), _mm512_unpackhi_epi8(u, zero),
                                      _mm512_unpackhi_epi8(v, zero));
        __m512i red = _mm512_packus_epi16(low.red, high.red);
        __m512i green = _mm512_packus_epi16(low.green, high.green);
        __m512i blue = _mm512_packus_epi16(low.blue, high.blue);
#pragma GCC unroll 3
        for (int part = 0; part < 3; part++, out += 64) {
            __builtin_prefetch(out + PF_RGB_PREFETCH, 1);
            __m512i order = _mm512_loadu_si512(sources[part]);
            __m512i red_green = _mm512_permutex2var_epi8(red, order, green);
            _mm512_storeu_si512(
                out, _mm512_mask_permutexvar_epi8(red_green, blue_bytes[part], order, blue));
        }
    }
}
