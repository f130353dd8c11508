#include "workers/kernels/colour.h"

#include "workers/base/size.h"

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

/* In 255ths of a circle: red is 0, green 85 and blue 170. `chroma` is not 0. */
static int hue_of(const int rgb[3], int value, int chroma)
{
    int top = rgb[0] == value ? 0 : rgb[1] == value ? 1 : 2;
    int sixths = (2 * top + 6) * chroma + rgb[(top + 1) % 3] - rgb[(top + 2) % 3]; /* of chroma */
    int hue = 85 * sixths / (2 * chroma) % 255;
    return 85 * sixths % (2 * chroma) ? hue : hue - pf_hue_shortfall[hue];
}

static void turn_hue(uint8_t *rgb, size_t count, uint8_t turn)
{
    enum { HIGH, MIDDLE, LOW };
    static const uint8_t red_in_sector[6] = {HIGH, MIDDLE, LOW, LOW, MIDDLE, HIGH};
    for (size_t i = 0; i < count; i++) {
        const int pixel[3] = {rgb[i], rgb[count + i], rgb[2 * count + i]};
        int value = PF_MAX(pixel[0], PF_MAX(pixel[1], pixel[2]));
        int chroma = value - PF_MIN(pixel[0], PF_MIN(pixel[1], pixel[2]));
        if (chroma == 0)
            continue;
        int hue = (hue_of(pixel, value, chroma) + turn) % 256;
        int sector = 6 * hue / 255;
        int fallen = sector % 2 ? 6 * hue % 255 : 255 - 6 * hue % 255;
        int depth = value * (255 * chroma / value);
        const int levels[] = {value, value - (depth * fallen + 255 * 255 / 2) / (255 * 255),
                              value - (depth + 255 / 2) / 255};
        for (int c = 0; c < 3; c++)
            rgb[c * count + i] = (uint8_t)levels[red_in_sector[(sector + 4 * c) % 6]];
    }
}

/* The base is Pillow's SMOOTH filter, in which the centre weighs 5 and each neighbour 1. */
static void sharpen(uint8_t *to, const uint8_t *from, size_t count, ptrdiff_t stride, float factor)
{
    for (size_t i = 0; i < count; i++) {
        int sum = 4 * from[i];
        for (int y = -1; y <= 1; y++) {
            const uint8_t *middle = from + i + y * stride;
            sum += middle[-1] + middle[0] + middle[1];
        }
        to[i] = pf_blend((sum + 6) / 13, from[i], factor);
    }
}

static inline int weighted(int value, int weight)
{
    return (value * weight + PF_BLUR_ONE / 2) >> 15;
}

static inline int blur_at(const int16_t *centre, ptrdiff_t stride, const pf_blur_taps *taps)
{
    int sum = weighted(*centre, taps->weights[0]);
    for (int i = 1; i <= taps->radius; i++)
        sum += weighted(centre[-i * stride] + centre[i * stride], taps->weights[i]);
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
    for (size_t i = 0; i < count; i++) {
        int level = weighted(blur_at(from + i, 1, taps), PF_BLUR_ONE >> PF_BLUR_BITS);
        to[i] = (uint8_t)PF_MIN(level, 255);
    }
}

static void widen(int16_t *to, const uint8_t *from, size_t count)
{
    for (size_t i = 0; i < count; i++)
        to[i] = (int16_t)(from[i] << PF_BLUR_BITS);
}

const pf_colour_kernels *pf_colour_kernels_for(pf_simd simd)
{
    static const pf_colour_kernels scalar = {
        look_up,  range,   sum_levels, sum_gray,    to_gray, saturate,
        turn_hue, sharpen, blur_down,  blur_across, widen,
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
