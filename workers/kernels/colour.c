#include "workers/kernels/colour.h"

#include "workers/kernels/colour_math.h"

// clang-format off
const uint8_t pf_hue_shortfall[256] = {
    [1] = 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1,
    [17] = 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1,
    [88] = 1, [92] = 1, [96] = 1, [100] = 1, [104] = 1,
    [129] = 1, [131] = 1, [133] = 1, [135] = 1, [137] = 1, [139] = 1, [141] = 1, [143] = 1,
    [145] = 1, [147] = 1, [149] = 1, [153] = 1, [157] = 1, [161] = 1, [165] = 1, [169] = 1,
    [173] = 1, [176] = 1, [177] = 1, [181] = 1, [184] = 1, [185] = 1, [189] = 1, [193] = 1,
    [197] = 1, [201] = 1, [205] = 1, [209] = 1,
};
// clang-format on

void pf_histogram(const uint8_t *levels, size_t count, uint32_t histogram[256])
{
    /* Neighbours are often equal, and would wait for each other's increments in one table. The
     * spare entries keep the tables from lying a multiple of 4096 bytes apart. */
    enum { TABLES = 8 };
    uint32_t tables[TABLES][256 + 8] = {0};
    size_t at = 0;
    for (; at + TABLES <= count; at += TABLES) {
#pragma GCC unroll 8
        for (int i = 0; i < TABLES; i++)
            tables[i][levels[at + i]]++;
    }
    for (; at < count; at++)
        tables[0][levels[at]]++;
    for (int level = 0; level < 256; level++) {
        histogram[level] = 0;
#pragma GCC unroll 8
        for (int i = 0; i < TABLES; i++)
            histogram[level] += tables[i][level];
    }
}

static void look_up(uint8_t *levels, size_t count, const uint8_t table[256])
{
    for (size_t i = 0; i < count; i++)
        levels[i] = table[levels[i]];
}

static pf_level_range range(const uint8_t *levels, size_t count)
{
    pf_level_range found = {255, 0};
    for (size_t i = 0; i < count; i++) {
        found.low = PF_MIN(found.low, levels[i]);
        found.high = PF_MAX(found.high, levels[i]);
    }
    return found;
}

static uint64_t sum_levels(const uint8_t *levels, size_t count)
{
    uint64_t sum = 0;
    for (size_t i = 0; i < count; i++)
        sum += levels[i];
    return sum;
}

static inline uint8_t gray_at(const uint8_t *red, size_t count)
{
    return pf_luma(red[0], red[count], red[2 * count]);
}

static uint64_t sum_gray(const uint8_t *rgb, size_t count)
{
    uint64_t sum = 0;
    for (size_t i = 0; i < count; i++)
        sum += gray_at(rgb + i, count);
    return sum;
}

static void to_gray(uint8_t *rgb, size_t count)
{
    for (size_t i = 0; i < count; i++)
        rgb[i] = gray_at(rgb + i, count);
}

static void saturate(uint8_t *rgb, size_t count, float factor)
{
    for (size_t i = 0; i < count; i++) {
        int gray = gray_at(rgb + i, count);
        for (int c = 0; c < 3; c++)
            rgb[c * count + i] = pf_blend(gray, rgb[c * count + i], factor);
    }
}

static void turn_hue(uint8_t *rgb, size_t count, uint8_t turn)
{
    for (size_t i = 0; i < count; i++)
        pf_turn_hue(rgb + i, count, turn, pf_hue_shortfall);
}

static void sharpen(uint8_t *to, const uint8_t *from, size_t count, ptrdiff_t stride, float factor)
{
    for (size_t i = 0; i < count; i++)
        to[i] = pf_sharpened(from + i, 1, stride, factor);
}

static inline int blur_at(const int16_t *centre, ptrdiff_t stride, const pf_blur_taps *taps)
{
    int sum = pf_blur_term(*centre, taps->weights[0]);
    for (int i = 1; i <= taps->radius; i++)
        sum += pf_blur_term(centre[-i * stride] + centre[i * stride], taps->weights[i]);
    return sum;
}

static void blur_down(int16_t *to, const int16_t *from, size_t count, ptrdiff_t stride,
                      const pf_blur_taps *taps)
{
    for (size_t i = 0; i < count; i++)
        to[i] = (int16_t)blur_at(from + i, stride, taps);
}

static void blur_across(uint8_t *to, const int16_t *from, size_t count, const pf_blur_taps *taps)
{
    for (size_t i = 0; i < count; i++)
        to[i] = pf_blur_level(blur_at(from + i, 1, taps));
}

static void widen(int16_t *to, const uint8_t *from, size_t count)
{
    for (size_t i = 0; i < count; i++)
        to[i] = (int16_t)(from[i] << PF_BLUR_BITS);
}

static void box_blur(uint8_t *to, const uint8_t *from, size_t count, ptrdiff_t stride,
                     pf_box_taps taps)
{
    ptrdiff_t reach = (taps.radius + 1) * stride;
    for (const uint8_t *centre = from; centre < from + count; centre++) {
        uint32_t sum = 0;
        for (int i = -taps.radius; i <= taps.radius; i++)
            sum += centre[i * stride];
        *to++ = pf_box_level(sum, centre[-reach] + centre[reach], taps);
    }
}

const pf_colour_kernels *pf_colour_kernels_for(pf_simd simd)
{
    static const pf_colour_kernels scalar = {
        look_up,  range,   sum_levels, sum_gray,    to_gray, saturate,
        turn_hue, sharpen, blur_down,  blur_across, widen,   box_blur,
    };
    switch (simd) {
#if defined(__x86_64__)
    case PF_SIMD_AVX2:
        return &pf_colour_avx2;
    case PF_SIMD_AVX512:
        return &pf_colour_avx512;
#elif defined(__aarch64__)
    case PF_SIMD_NEON:
        return &pf_colour_neon;
#endif
    default:
        return &scalar;
    }
}
