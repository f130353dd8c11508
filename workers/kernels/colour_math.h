/* The colour operations' arithmetic, written once for the scalar kernels and the GPU's. It indexes
 * no local array by a variable, which would take a GPU out of its registers. */
#pragma once

#include "workers/base/size.h"
#include "workers/kernels/colour.h"

PF_SHARED_INLINE uint8_t pf_posterized(int level, int bits)
{
    return (uint8_t)(level & 0xFF00 >> bits);
}

PF_SHARED_INLINE uint8_t pf_solarized(int level, int threshold)
{
    return (uint8_t)(level < threshold ? level : 255 - level);
}

PF_SHARED_INLINE uint8_t pf_solarized_add(int level, int gain)
{
    return (uint8_t)(level < 128 ? level + gain : level);
}

/* From the sums of the values within the box's radius, and of the two beyond it. */
PF_SHARED_INLINE uint8_t pf_box_level(uint32_t inner_sum, uint32_t outer_sum, pf_box_taps taps)
{
    uint32_t sum = inner_sum * taps.inner + outer_sum * taps.outer;
    return (uint8_t)((sum + (1U << (PF_BOX_BITS - 1))) >> PF_BOX_BITS);
}

PF_SHARED_INLINE int pf_mean_level(uint64_t sum, uint64_t count)
{
    return (int)((2 * sum + count) / (2 * count));
}

/* These two leave the table alone if they find nothing to spread. */
PF_SHARED_INLINE void pf_autocontrast_table(int low, int high, uint8_t table[256])
{
    if (low == high)
        return;
    /* Pillow's own roundings: the highest level does not always reach 255. */
    double scale = 255.0 / (high - low);
    double offset = -low * scale;
    for (int level = low; level <= high; level++)
        table[level] = (uint8_t)(level * scale + offset);
}

PF_SHARED_INLINE void pf_equalize_table(const uint32_t histogram[256], size_t count,
                                        uint8_t table[256])
{
    int highest = 255;
    while (!histogram[highest])
        highest--;
    uint32_t per_level = (uint32_t)(count - histogram[highest]) / 255;
    if (!per_level)
        return;
    uint32_t below = per_level / 2;
    for (int level = 0; level <= highest; below += histogram[level++])
        table[level] = (uint8_t)PF_MIN(below / per_level, 255);
}

/* In 255ths of a circle: red is 0, green 85 and blue 170. `chroma` is not 0. */
PF_SHARED_INLINE int pf_hue_of(int red, int green, int blue, int value, int chroma,
                               const uint8_t shortfall[256])
{
    int sixths = red == value     ? 6 * chroma + green - blue /* of chroma */
                 : green == value ? 8 * chroma + blue - red
                                  : 10 * chroma + red - green;
    int hue = 85 * sixths / (2 * chroma) % 255;
    return 85 * sixths % (2 * chroma) ? hue : hue - shortfall[hue];
}

/* Turns one pixel, whose channels are `step` apart. `shortfall` is pf_hue_shortfall or a copy. */
PF_SHARED_INLINE void pf_turn_hue(uint8_t *pixel, size_t step, int turn,
                                  const uint8_t shortfall[256])
{
    int red = pixel[0], green = pixel[step], blue = pixel[2 * step];
    int value = PF_MAX(red, PF_MAX(green, blue));
    int chroma = value - PF_MIN(red, PF_MIN(green, blue));
    if (chroma == 0)
        return;
    int hue = (pf_hue_of(red, green, blue, value, chroma, shortfall) + turn) % 256;
    int sector = 6 * hue / 255;
    int fallen = sector % 2 ? 6 * hue % 255 : 255 - 6 * hue % 255;
    int depth = value * (255 * chroma / value);
    int middle = value - (depth * fallen + 255 * 255 / 2) / (255 * 255);
    int low = value - (depth + 255 / 2) / 255;
    for (int c = 0; c < 3; c++) {
        int turned = (sector + 4 * c) % 6; /* red falls until sector 2, and rises from sector 3 */
        int away = PF_MIN(turned, 5 - turned);
        pixel[c * step] = (uint8_t)(away == 0 ? value : away == 1 ? middle : low);
    }
}

/* The base is Pillow's SMOOTH filter, in which the centre weighs 5 and each neighbour 1. */
PF_SHARED_INLINE uint8_t pf_sharpened(const uint8_t *centre, ptrdiff_t across, ptrdiff_t down,
                                      float factor)
{
    int sum = 4 * *centre;
    for (int y = -1; y <= 1; y++) {
        const uint8_t *middle = centre + y * down;
        sum += middle[-across] + middle[0] + middle[across];
    }
    return pf_blend((sum + 6) / 13, *centre, factor);
}

/* One term of a blur's sum. */
PF_SHARED_INLINE int pf_blur_term(int value, int weight)
{
    return (value * weight + PF_BLUR_ONE / 2) >> 15;
}

/* From the blur's units back to a level. */
PF_SHARED_INLINE uint8_t pf_blur_level(int sum)
{
    int level = pf_blur_term(sum, PF_BLUR_ONE >> PF_BLUR_BITS);
    return (uint8_t)PF_MIN(level, 255);
}
