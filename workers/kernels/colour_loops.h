/* The colour kernels in vectors of any width, compiled once for each instruction set. The scalar
 * ones in colour.c say what they compute. */
#pragma once

#include <string.h>

#include "workers/base/size.h"
#include "workers/kernels/colour_vectors.h"

#define UNROLLED _Pragma("GCC unroll 4")

enum { WORDS = VECTOR_BYTES / 2 };

PF_INLINE bytes load(const void *from)
{
    bytes vector;
    memcpy(&vector, from, sizeof vector);
    return vector;
}

PF_INLINE void store(void *to, bytes vector)
{
    memcpy(to, &vector, sizeof vector);
}

PF_INLINE bytes repeat(uint8_t level)
{
    return (bytes){0} + level;
}

PF_INLINE bytes equal(bytes a, bytes b)
{
    return (bytes)(a == b);
}

PF_INLINE bytes choose(bytes mask, bytes chosen, bytes otherwise)
{
    return (mask & chosen) | (~mask & otherwise);
}

PF_INLINE floats to_floats(words levels, int half)
{
    return __builtin_convertvector(to_ints(levels, half), floats);
}

PF_INLINE words truncate_floats(floats first, floats second)
{
    return narrow_ints(__builtin_convertvector(first, ints), __builtin_convertvector(second, ints));
}

static void look_up(uint8_t *levels, size_t count, const uint8_t entries[256])
{
    table loaded;
    load_table(&loaded, entries);
    for (size_t i = 0; i < count; i += VECTOR_BYTES)
        store(levels + i, entries_at(&loaded, load(levels + i)));
}

static pf_level_range range(const uint8_t *levels, size_t count)
{
    bytes low = repeat(255), high = repeat(0);
    for (size_t i = 0; i < count; i += VECTOR_BYTES) {
        low = lesser(low, load(levels + i));
        high = greater(high, load(levels + i));
    }
    pf_level_range found = {255, 0};
    for (int i = 0; i < VECTOR_BYTES; i++) {
        found.low = PF_MIN(found.low, low[i]);
        found.high = PF_MAX(found.high, high[i]);
    }
    return found;
}

PF_INLINE uint64_t total(longs sums)
{
    uint64_t sum = 0;
    for (int i = 0; i < VECTOR_BYTES / 8; i++)
        sum += sums[i];
    return sum;
}

static uint64_t sum_levels(const uint8_t *levels, size_t count)
{
    longs sums = {0};
    for (size_t i = 0; i < count; i += VECTOR_BYTES)
        sums += sum_eights(load(levels + i));
    return total(sums);
}

/* ---- Gray and saturation ---- */

typedef struct pixels {
    bytes red, green, blue;
} pixels;

PF_INLINE pixels load_pixels(const uint8_t *red, size_t count)
{
    return (pixels){load(red), load(red + count), load(red + 2 * count)};
}

/* Green's weight does not fit 16 signed bits, but the three add up to one. */
PF_INLINE words gray_half(pixels in, int half)
{
    words green = to_words(in.green, half);
    return green +
           weigh(to_words(in.red, half) - green, 19595, to_words(in.blue, half) - green, 7471);
}

PF_INLINE bytes gray_of(pixels in)
{
    return narrow_words(gray_half(in, 0), gray_half(in, 1));
}

static uint64_t sum_gray(const uint8_t *rgb, size_t count)
{
    longs sums = {0};
    for (size_t i = 0; i < count; i += VECTOR_BYTES)
        sums += sum_eights(gray_of(load_pixels(rgb + i, count)));
    return total(sums);
}

static void to_gray(uint8_t *rgb, size_t count)
{
    for (size_t i = 0; i < count; i += VECTOR_BYTES)
        store(rgb + i, gray_of(load_pixels(rgb + i, count)));
}

PF_INLINE words blend_half(words base, words levels, float factor)
{
    floats first = to_floats(base, 0), second = to_floats(base, 1);
    return truncate_floats(first + factor * (to_floats(levels, 0) - first),
                           second + factor * (to_floats(levels, 1) - second));
}

PF_INLINE bytes blend(const words base[2], bytes levels, float factor)
{
    return narrow_words(blend_half(base[0], to_words(levels, 0), factor),
                        blend_half(base[1], to_words(levels, 1), factor));
}

static void saturate(uint8_t *rgb, size_t count, float factor)
{
    for (size_t i = 0; i < count; i += VECTOR_BYTES) {
        pixels in = load_pixels(rgb + i, count);
        const words gray[2] = {gray_half(in, 0), gray_half(in, 1)};
        store(rgb + i, blend(gray, in.red, factor));
        store(rgb + count + i, blend(gray, in.green, factor));
        store(rgb + 2 * count + i, blend(gray, in.blue, factor));
    }
}

/* ---- Hue ---- */

/* A float's rounding cannot carry a quotient of 16-bit numbers up to a whole number. */
PF_INLINE words divide(words a, words b)
{
    return truncate_floats(to_floats(a, 0) / to_floats(b, 0), to_floats(a, 1) / to_floats(b, 1));
}

PF_INLINE words divide_by_255(words a)
{
    return multiply_high(a, 0x8081) >> 7;
}

PF_INLINE bytes hue_of(pixels in, bytes value, bytes chroma, const table *shortfall)
{
    bytes is_red = equal(in.red, value), is_green = equal(in.green, value);
    bytes next = choose(is_red, in.green, choose(is_green, in.blue, in.red));
    bytes previous = choose(is_red, in.blue, choose(is_green, in.red, in.green));

    /* Measured from the previous channel's hue, which keeps it positive and within 16 bits. */
    words past[2], whole[2];
    UNROLLED
    for (int half = 0; half < 2; half++) {
        words third = 2 * to_words(greater(chroma, repeat(1)), half);
        words scaled = 85 * (third + to_words(next, half) - to_words(previous, half));
        past[half] = divide(scaled, third);
        whole[half] = (words)(past[half] * third == scaled) & 1;
    }
    bytes hue = narrow_words(past[0], past[1]);
    bytes from_blue = choose((bytes)(hue < 85), hue + 170, hue - 85);
    hue = choose(is_red, from_blue, hue + (~is_green & 85));
    return hue - (narrow_words(whole[0], whole[1]) & entries_at(shortfall, hue));
}

/* One vector of pixels in HSV. */
typedef struct tints {
    bytes hue, saturation, value;
} tints;

PF_INLINE tints to_hsv(pixels in, const table *shortfall)
{
    bytes value = greater(in.red, greater(in.green, in.blue));
    bytes chroma = value - lesser(in.red, lesser(in.green, in.blue));
    bytes divisor = greater(value, repeat(1));
    bytes saturation = narrow_words(divide(255 * to_words(chroma, 0), to_words(divisor, 0)),
                                    divide(255 * to_words(chroma, 1), to_words(divisor, 1)));
    return (tints){hue_of(in, value, chroma, shortfall), saturation, value};
}

PF_INLINE pixels to_rgb(tints in)
{
    words sectors[2], to_middle[2], to_low[2];
    UNROLLED
    for (int half = 0; half < 2; half++) {
        /* Each sector is 255 wide, so 6 * hue + sector has the remainder in its low byte. */
        words sixths = 6 * to_words(in.hue, half);
        words sector = sectors[half] = divide_by_255(sixths);
        words fallen = ((sixths + sector) ^ ((sector & 1) - 1)) & 255;

        /* depth * fallen needs 24 bits, so the depth is taken as two digits in base 255. */
        words depth = to_words(in.value, half) * to_words(in.saturation, half);
        words upper = divide_by_255(depth), lower = depth - 255 * upper;
        to_middle[half] = divide_by_255(upper * fallen + 127 + divide_by_255(lower * fallen + 127));
        to_low[half] = divide_by_255(depth + 127);
    }
    bytes sector = narrow_words(sectors[0], sectors[1]);
    bytes middle = narrow_words(to_middle[0], to_middle[1]);
    bytes low = narrow_words(to_low[0], to_low[1]);
    bytes in_0 = equal(sector, repeat(0)) | equal(sector, repeat(6));
    bytes in_1 = equal(sector, repeat(1)), in_2 = equal(sector, repeat(2));
    bytes in_3 = equal(sector, repeat(3)), in_4 = equal(sector, repeat(4));
    bytes in_5 = equal(sector, repeat(5));
    return (pixels){in.value - (((in_1 | in_4) & middle) | ((in_2 | in_3) & low)),
                    in.value - (((in_3 | in_0) & middle) | ((in_4 | in_5) & low)),
                    in.value - (((in_5 | in_2) & middle) | ((in_0 | in_1) & low))};
}

/* In two passes, with HSV in the planes between them: as one, its chain of dependent instructions
 * is too long for a CPU to overlap one vector's with the next's. */
static void turn_hue(uint8_t *rgb, size_t count, uint8_t turn)
{
    table shortfall;
    load_table(&shortfall, pf_hue_shortfall);
    for (uint8_t *at = rgb; at < rgb + count; at += VECTOR_BYTES) {
        tints hsv = to_hsv(load_pixels(at, count), &shortfall);
        store(at, hsv.hue + turn);
        store(at + count, hsv.saturation);
        store(at + 2 * count, hsv.value);
    }
    for (uint8_t *at = rgb; at < rgb + count; at += VECTOR_BYTES) {
        pixels out = to_rgb((tints){load(at), load(at + count), load(at + 2 * count)});
        store(at, out.red);
        store(at + count, out.green);
        store(at + 2 * count, out.blue);
    }
}

/* ---- Filters ---- */

PF_INLINE words sum_three(const uint8_t *middle, int half)
{
    return to_words(load(middle - 1), half) + to_words(load(middle), half) +
           to_words(load(middle + 1), half);
}

PF_INLINE words smooth_half(const uint8_t *centre, ptrdiff_t stride, int half)
{
    words sum = sum_three(centre - stride, half) + sum_three(centre, half) +
                sum_three(centre + stride, half) + 4 * to_words(load(centre), half);
    return multiply_high(sum + 6, 65536 / 13 + 1);
}

static void sharpen(uint8_t *to, const uint8_t *from, size_t count, ptrdiff_t stride, float factor)
{
    for (size_t i = 0; i < count; i += VECTOR_BYTES) {
        const words smooth[2] = {smooth_half(from + i, stride, 0),
                                 smooth_half(from + i, stride, 1)};
        store(to + i, blend(smooth, load(from + i), factor));
    }
}

/* Four vectors at a time share each weight. */
PF_INLINE void blur_four(words sums[4], const int16_t *centre, ptrdiff_t stride,
                         const pf_blur_taps *taps)
{
    UNROLLED
    for (int i = 0; i < 4; i++)
        sums[i] = multiply_rounded((words)load(centre + i * WORDS), taps->weights[0]);
    for (int tap = 1; tap <= taps->radius; tap++) {
        const int16_t *before = centre - tap * stride, *after = centre + tap * stride;
        UNROLLED
        for (int i = 0; i < 4; i++) {
            words pair = (words)load(before + i * WORDS) + (words)load(after + i * WORDS);
            sums[i] += multiply_rounded(pair, taps->weights[tap]);
        }
    }
}

static void blur_down(int16_t *to, const int16_t *from, size_t count, ptrdiff_t stride,
                      const pf_blur_taps *taps)
{
    for (size_t at = 0; at < count; at += 4 * WORDS) {
        words sums[4];
        blur_four(sums, from + at, stride, taps);
        UNROLLED
        for (int i = 0; i < 4; i++)
            store(to + at + i * WORDS, (bytes)sums[i]);
    }
}

static void blur_across(uint8_t *to, const int16_t *from, size_t count, const pf_blur_taps *taps)
{
    for (size_t at = 0; at < count; at += 4 * WORDS) {
        words sums[4];
        blur_four(sums, from + at, 1, taps);
        UNROLLED
        for (int i = 0; i < 4; i++)
            sums[i] = multiply_rounded(sums[i], PF_BLUR_ONE >> PF_BLUR_BITS);
        store(to + at, collect(narrow_words(sums[0], sums[1])));
        store(to + at + VECTOR_BYTES, collect(narrow_words(sums[2], sums[3])));
    }
}

static void widen(int16_t *to, const uint8_t *from, size_t count)
{
    for (size_t i = 0; i < count; i += VECTOR_BYTES) {
        bytes levels = deal(load(from + i));
        store(to + i, (bytes)(to_words(levels, 0) << PF_BLUR_BITS));
        store(to + i + WORDS, (bytes)(to_words(levels, 1) << PF_BLUR_BITS));
    }
}

PF_INLINE ints weigh_box(words inner, words outer, int half, pf_box_taps taps)
{
    typedef uint32_t sums __attribute__((vector_size(VECTOR_BYTES)));
    sums sum = (sums)to_ints(inner, half) * taps.inner + (sums)to_ints(outer, half) * taps.outer;
    return (ints)((sum + (1U << (PF_BOX_BITS - 1))) >> PF_BOX_BITS);
}

PF_INLINE words box_half(const uint8_t *centre, ptrdiff_t stride, int half, pf_box_taps taps)
{
    ptrdiff_t reach = (taps.radius + 1) * stride;
    words outer = to_words(load(centre - reach), half) + to_words(load(centre + reach), half);
    words inner = {0};
    for (int i = -taps.radius; i <= taps.radius; i++)
        inner += to_words(load(centre + i * stride), half);
    return narrow_ints(weigh_box(inner, outer, 0, taps), weigh_box(inner, outer, 1, taps));
}

static void box_blur(uint8_t *to, const uint8_t *from, size_t count, ptrdiff_t stride,
                     pf_box_taps taps)
{
    for (size_t i = 0; i < count; i += VECTOR_BYTES)
        store(to + i, narrow_words(box_half(from + i, stride, 0, taps),
                                   box_half(from + i, stride, 1, taps)));
}

#define PF_COLOUR_LOOPS                                                                            \
    {                                                                                              \
        look_up, range, sum_levels, sum_gray, to_gray, saturate, turn_hue, sharpen, blur_down,     \
            blur_across, widen, box_blur                                                           \
    }
