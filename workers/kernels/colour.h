/* Kernels that change the levels of u8 planes. All but the Gaussian blur give Pillow's bytes. */
#pragma once

#include "workers/base/image.h"
#include "workers/base/simd.h"

/* Every `count` is a multiple of this, so that no kernel has a remainder to deal with. */
enum { PF_COLOUR_RUN = 128 };

/* A blur works in 64ths of a level. Each tap's rounding may add half of one, and the sum of two
 * values must still fit an int16_t, which limits the radius. */
enum { PF_BLUR_BITS = 6, PF_BLUR_ONE = 1 << 15, PF_MAX_BLUR_RADIUS = 120 };

/* weights[i] is for each of the two values at distance i, out of PF_BLUR_ONE. */
typedef struct pf_blur_taps {
    int radius;
    int16_t weights[PF_MAX_BLUR_RADIUS + 1];
} pf_blur_taps;

/* A box with soft ends: the values within `radius` weigh `inner` each, and the next on either side
 * `outer`, out of 2^PF_BOX_BITS. The sum of the first must fit 16 bits, which limits the radius. */
enum { PF_BOX_BITS = 24, PF_MAX_BOX_RADIUS = 128 };

typedef struct pf_box_taps {
    int radius;
    uint32_t inner, outer;
} pf_box_taps;

/* From this factor on, a difference of one level already saturates. */
enum { PF_MAX_BLEND_FACTOR = 256 };

typedef struct pf_level_range {
    uint8_t low, high;
} pf_level_range;

typedef struct pf_colour_kernels {
    void (*look_up)(uint8_t *levels, size_t count, const uint8_t table[256]);
    pf_level_range (*range)(const uint8_t *levels, size_t count);
    uint64_t (*sum)(const uint8_t *levels, size_t count);

    /* These take three planes, `count` apart. */
    uint64_t (*sum_gray)(const uint8_t *rgb, size_t count);
    void (*to_gray)(uint8_t *rgb, size_t count); /* into the first */
    void (*saturate)(uint8_t *rgb, size_t count, float factor);
    void (*turn_hue)(uint8_t *rgb, size_t count, uint8_t turn);

    /* These read the neighbours before and after `from`, whose rows are `stride` apart. */
    void (*sharpen)(uint8_t *to, const uint8_t *from, size_t count, ptrdiff_t stride, float factor);
    void (*blur_down)(int16_t *to, const int16_t *from, size_t count, ptrdiff_t stride,
                      const pf_blur_taps *taps);
    void (*blur_across)(uint8_t *to, const int16_t *from, size_t count, const pf_blur_taps *taps);
    void (*widen)(int16_t *to, const uint8_t *from, size_t count); /* to the blur's units */
    void (*box_blur)(uint8_t *to, const uint8_t *from, size_t count, ptrdiff_t stride,
                     pf_box_taps taps);
} pf_colour_kernels;

extern const pf_colour_kernels pf_colour_avx2, pf_colour_avx512, pf_colour_neon;

const pf_colour_kernels *pf_colour_kernels_for(pf_simd simd);

/* Takes any `count`. No instruction set counts faster than plain increments do. */
void pf_histogram(const uint8_t *levels, size_t count, uint32_t histogram[256]);

/* Pillow finds a hue in floats, and truncates it. That gives the floor of the true hue, except that
 * a whole number comes out one lower where this table has a 1. */
extern const uint8_t pf_hue_shortfall[256];

/* Pillow's blend: `factor` times as far from `base` as `level` is, in floats, truncated. */
PF_SHARED_INLINE uint8_t pf_blend(int base, int level, float factor)
{
    int blended = (int)((float)base + factor * (float)(level - base));
    return (uint8_t)(blended < 0 ? 0 : blended > 255 ? 255 : blended);
}
