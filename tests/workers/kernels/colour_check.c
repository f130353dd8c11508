/* Checks each level's colour kernels against the scalar ones. */
#include <string.h>

#include "tests/support/guarded.h"
#include "tests/workers/kernels/levels.h"
#include "workers/base/random.h"
#include "workers/kernels/colour.h"

typedef enum kernel {
    LOOK_UP,
    MEASURE,
    TO_GRAY,
    SATURATE,
    TURN_HUE,
    SHARPEN,
    BLUR,
    BOX_BLUR,
    KERNELS
} kernel;

/* The first seeds turn the hue of each green and blue, with every fifth red. */
enum { SWEEPS = 52 };

typedef struct trial {
    uint64_t seed;
    kernel kernel;
    size_t count;
    ptrdiff_t stride;
    float factor;
    pf_blur_taps taps;
} trial;

static trial draw_trial(uint64_t seed)
{
    if (seed < SWEEPS)
        return (trial){seed, TURN_HUE, 256 * 256};
    pf_random random = {seed};
    trial drawn = {seed, seed % KERNELS};
    drawn.count = PF_COLOUR_RUN * (1 + pf_random_below(&random, 6));
    drawn.stride = 1 + (ptrdiff_t)pf_random_below(&random, 70);
    /* Tenths put many results on the edge between two levels. */
    drawn.factor = seed % 3
                       ? (float)pf_random_below(&random, 21) / 10
                       : (float)(pf_random_unit(&random) * (seed % 2 ? 2 : PF_MAX_BLEND_FACTOR));
    int radius = (int)pf_random_below(&random, seed % 5 ? 9 : PF_MAX_BLUR_RADIUS + 1);
    int left = PF_BLUR_ONE - !radius;
    for (int i = 1; i <= radius; i++) {
        drawn.taps.weights[i] = (int16_t)(1 + pf_random_below(&random, PF_BLUR_ONE / 2 / radius));
        left -= 2 * drawn.taps.weights[i];
    }
    drawn.taps.weights[0] = (int16_t)left;
    drawn.taps.radius = radius;
    return drawn;
}

/* Noise, in some trials only of a few levels at either end. */
static uint8_t *make_levels(const trial *test, size_t count)
{
    uint8_t *levels = guarded_alloc(count, test->seed);
    for (size_t i = 0; i < count && test->seed % 4 < 2; i++)
        levels[i] = test->seed % 4 ? levels[i] | 0xFC : levels[i] & 0x83;
    return levels;
}

static size_t whole_runs(size_t count)
{
    return (count + PF_COLOUR_RUN - 1) / PF_COLOUR_RUN * PF_COLOUR_RUN;
}

static void blur(const pf_colour_kernels *kernels, const trial *test, uint8_t *to)
{
    size_t radius = (size_t)test->taps.radius;
    size_t mid_count = whole_runs(test->count + 2 * radius);
    size_t in_count = whole_runs(mid_count + 2 * radius * test->stride);
    uint8_t *in = make_levels(test, in_count);
    int16_t *wide = (int16_t *)guarded_alloc(2 * in_count, 0);
    int16_t *mid = (int16_t *)guarded_alloc(2 * mid_count, 0);

    /* Each pass reads up to the very end of its input. */
    kernels->widen(wide, in, in_count);
    kernels->blur_down(mid, wide + in_count - mid_count - radius * test->stride, mid_count,
                       test->stride, &test->taps);
    kernels->blur_across(to + 2 * test->count, mid + mid_count - test->count - radius, test->count,
                         &test->taps);
    memcpy(to, mid, 2 * test->count);

    guarded_free(in, in_count);
    guarded_free(wide, 2 * in_count);
    guarded_free(mid, 2 * mid_count);
}

static void sharpen(const pf_colour_kernels *kernels, const trial *test, uint8_t *to)
{
    size_t margin = (size_t)test->stride + 1, size = 3 * test->count + 2 * margin;
    uint8_t *in = make_levels(test, size);
    kernels->sharpen(to, in + margin, 3 * test->count, test->stride, test->factor);
    guarded_free(in, size);
}

static void box_blur(const pf_colour_kernels *kernels, const trial *test, uint8_t *to)
{
    pf_box_taps taps = {test->seed % 5 ? test->taps.radius : PF_MAX_BOX_RADIUS};
    uint32_t width = 2 * (uint32_t)taps.radius + 1, one = 1U << PF_BOX_BITS;
    taps.inner = one / (width + (uint32_t)test->stride % 3);
    taps.outer = (one - width * taps.inner) / 2;
    size_t margin = (size_t)test->stride * (taps.radius + 1), size = 3 * test->count + 2 * margin;
    uint8_t *in = make_levels(test, size);
    kernels->box_blur(to, in + margin, 3 * test->count, test->stride, taps);
    guarded_free(in, size);
}

static void measure(const pf_colour_kernels *kernels, const trial *test, uint8_t *rgb)
{
    pf_level_range range = kernels->range(rgb + 2 * test->count, test->count);
    const uint64_t results[] = {range.low, range.high, kernels->sum(rgb, 3 * test->count),
                                kernels->sum_gray(rgb, test->count)};
    memcpy(rgb, results, sizeof results);
}

/* Gives three planes that hold the results. */
static uint8_t *run(pf_simd level, const trial *test)
{
    const pf_colour_kernels *kernels = pf_colour_kernels_for(level);
    size_t count = test->count;
    uint8_t *rgb = make_levels(test, 3 * count), *table = guarded_alloc(256, ~test->seed);
    for (size_t i = 0; i < count && test->seed < SWEEPS; i++) {
        rgb[i] = (uint8_t)(5 * test->seed);
        rgb[count + i] = (uint8_t)(i >> 8);
        rgb[2 * count + i] = (uint8_t)i;
    }
    if (test->kernel == LOOK_UP)
        kernels->look_up(rgb, 3 * count, table);
    else if (test->kernel == MEASURE)
        measure(kernels, test, rgb);
    else if (test->kernel == TO_GRAY)
        kernels->to_gray(rgb, count);
    else if (test->kernel == SATURATE)
        kernels->saturate(rgb, count, test->factor);
    else if (test->kernel == TURN_HUE)
        kernels->turn_hue(rgb, count, *table);
    else if (test->kernel == SHARPEN)
        sharpen(kernels, test, rgb);
    else if (test->kernel == BOX_BLUR)
        box_blur(kernels, test, rgb);
    else
        blur(kernels, test, rgb);
    guarded_free(table, 256);
    return rgb;
}

static bool equals_scalar(pf_simd level, uint64_t seed)
{
    trial test = draw_trial(seed);
    uint8_t *expected = run(PF_SIMD_SCALAR, &test), *actual = run(level, &test);
    bool same = memcmp(expected, actual, 3 * test.count) == 0;
    guarded_free(expected, 3 * test.count);
    guarded_free(actual, 3 * test.count);
    return same;
}

int main(void)
{
    return check_levels("colour", 1500, equals_scalar);
}
