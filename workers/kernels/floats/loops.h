/* The float kernels in vectors of any width, compiled once for each instruction set. The scalar
 * ones in floats.c say what they compute. Where a run is no whole number of vectors, the last
 * overlaps the one before it. */
#pragma once

#include <stdlib.h>

#include "workers/kernels/floats/vectors.h"
#include "workers/kernels/warp.h"

enum { CACHE_LINE = 64 };

PF_INLINE floats get(const void *from)
{
    floats vector;
    memcpy(&vector, from, sizeof vector);
    return vector;
}

PF_INLINE void put(float *to, floats vector)
{
    memcpy(to, &vector, sizeof vector);
}

PF_INLINE floats choose(ints mask, floats chosen, floats otherwise)
{
    return (floats)((mask & (ints)chosen) | (~mask & (ints)otherwise));
}

/* ---- Loading ---- */

/* For a channel whose values lie side by side, forwards or backwards. */
PF_INLINE void load_planes(pf_float_rows to, pf_image from, const pf_band_map *map,
                           pinfeed_dtype dtype)
{
    bool backwards = from.pixel_stride < 0;
    for (int c = 0; c < from.channels; c++) {
        const uint8_t *first = from.data + c * from.channel_stride;
        floats scale = repeat(map->scale[c]), bias = repeat(map->bias[c]);
        for (int next = 0; next < from.width; next += LANES) {
            int x = PF_MIN(next, from.width - LANES);
            floats values =
                backwards ? reversed(widen(first + (x + LANES - 1) * from.pixel_stride, dtype))
                          : widen(first + x * from.pixel_stride, dtype);
            put(to.data + c * to.stride + x, fused(values, scale, bias));
        }
    }
}

/* For packed pixels: a vector of each one's channels, turned into a vector of each channel. */
PF_INLINE void load_pixels(pf_float_rows to, pf_image from, const pf_band_map *map,
                           pinfeed_dtype dtype)
{
    int kept = PF_MIN(from.channels, LANES);
    for (int done = 0; done < from.channels; done += LANES) {
        int c = PF_MIN(done, from.channels - kept);
        const uint8_t *first = from.data + c * from.channel_stride;
        floats scale = get(map->scale + c), bias = get(map->bias + c);
        for (int next = 0; next < from.width; next += LANES) {
            int x = PF_MIN(next, from.width - LANES);
            floats square[LANES];
#pragma GCC unroll 8
            for (int i = 0; i < LANES; i++)
                square[i] = fused(widen(first + (x + i) * from.pixel_stride, dtype), scale, bias);
            transpose(square);
#pragma GCC unroll 8
            for (int i = 0; i < LANES; i++)
                if (i < kept)
                    put(to.data + (c + i) * to.stride + x, square[i]);
        }
    }
}

PF_INLINE void load_as(pf_float_rows to, pf_image from, const pf_band_map *map, pinfeed_dtype dtype)
{
    int size = pf_value_size(dtype);
    /* A vector reaches past a pixel of few channels, which without padding the last cannot bear. */
    int ending = from.padded ? 0 : (LANES - 1) / from.channels;
    if (labs(from.pixel_stride) == size && from.width >= LANES) {
        load_planes(to, from, map, dtype);
    } else if (from.channel_stride == size && labs(from.pixel_stride) >= from.channels * size &&
               from.width - ending >= LANES) {
        pf_rect most = {from.pixel_stride < 0 ? ending : 0, 0, from.width - ending, 1};
        pf_rect rest = {from.pixel_stride < 0 ? 0 : most.width, 0, ending, 1};
        load_pixels((pf_float_rows){to.data + most.x, to.stride}, pf_image_crop(from, most), map,
                    dtype);
        if (ending) {
            from = pf_image_crop(from, rest);
            pf_floats_scalar.load((pf_float_rows){to.data + rest.x, to.stride}, &from, map);
        }
    } else {
        pf_floats_scalar.load(to, &from, map);
    }
}

static void load(pf_float_rows to, const pf_image *from, const pf_band_map *map)
{
    if (from->dtype == PINFEED_U16)
        load_as(to, *from, map, PINFEED_U16);
    else if (from->dtype == PINFEED_I16)
        load_as(to, *from, map, PINFEED_I16);
    else if (from->dtype == PINFEED_F32)
        load_as(to, *from, map, PINFEED_F32);
    else
        load_as(to, *from, map, PINFEED_U8);
}

/* ---- Storing ---- */

/* A vector that reaches past its pixel is written over by the next pixel's. */
static void merge(float *to, pf_float_rows from, int channels, int count)
{
    int kept = PF_MIN(channels, LANES), x = 0;
    for (; x + LANES + (LANES - 1) / channels <= count; x += LANES) {
        for (int done = 0; done < channels; done += LANES) {
            int c = PF_MIN(done, channels - kept);
            floats square[LANES];
#pragma GCC unroll 8
            for (int i = 0; i < LANES; i++)
                square[i] = get(from.data + (c + PF_MIN(i, kept - 1)) * from.stride + x);
            transpose(square);
#pragma GCC unroll 8
            for (int i = 0; i < LANES; i++)
                put(to + (ptrdiff_t)(x + i) * channels + c, square[i]);
        }
    }
    pf_floats_scalar.merge(to + (ptrdiff_t)x * channels,
                           (pf_float_rows){from.data + x, from.stride}, channels, count - x);
}

PF_INLINE ints nearest_within(floats values, float most)
{
    values = choose(values > 0, values, repeat(0));
    values = choose(values < most, values, repeat(most));
    return (ints)(values + PF_ROUNDING) & UINT16_MAX;
}

PF_INLINE ints to_bf16(floats values)
{
    ints bits = (ints)values;
    return (bits + 0x7fff + (bits >> 16 & 1)) >> 16 & UINT16_MAX;
}

PF_INLINE void store_as(uint8_t *to, pinfeed_dtype dtype, const float *from, size_t count,
                        bool stream)
{
    size_t size = (size_t)pf_value_size(dtype);
    stream &= ((uintptr_t)to | count * size) % CACHE_LINE == 0;
    for (size_t next = 0; next < count; next += LANES) {
        size_t i = PF_MIN(next, count - LANES);
        floats values = get(from + i);
        floats plain = choose(values == values, values, repeat(NAN)); /* NOLINT */
        if (dtype == PINFEED_F32)
            narrow(to + i * size, (ints)plain, size, stream);
        else if (dtype == PINFEED_F16)
            narrow_to_f16(to + i * size, plain, stream);
        else if (dtype == PINFEED_BF16)
            narrow(to + i * size, to_bf16(plain), size, stream);
        else
            narrow(to + i * size, nearest_within(values, size == 1 ? UINT8_MAX : UINT16_MAX), size,
                   stream);
    }
}

static void store(void *to, pinfeed_dtype dtype, const float *from, size_t count, bool stream)
{
    if (count < LANES)
        pf_floats_scalar.store(to, dtype, from, count, stream);
    else if (dtype == PINFEED_F32)
        store_as(to, PINFEED_F32, from, count, stream);
    else if (dtype == PINFEED_F16)
        store_as(to, PINFEED_F16, from, count, stream);
    else if (dtype == PINFEED_BF16)
        store_as(to, PINFEED_BF16, from, count, stream);
    else if (dtype == PINFEED_U16)
        store_as(to, PINFEED_U16, from, count, stream);
    else
        store_as(to, PINFEED_U8, from, count, stream);
}

/* ---- Resizing ---- */

/* Makes a vector of each column of LANES rows, with the first and the last repeated as margins. */
static void to_columns(float *columns, pf_float_rows from, int length, int margin)
{
    for (ptrdiff_t x = 0; x < length; x += LANES) {
        floats square[LANES];
#pragma GCC unroll 8
        for (int i = 0; i < LANES; i++)
            square[i] = get(from.data + i * from.stride + x);
        transpose(square);
#pragma GCC unroll 8
        for (int i = 0; i < LANES; i++)
            put(columns + (x + i) * LANES, square[i]);
    }
    float *last = columns + (ptrdiff_t)(length - 1) * LANES;
    for (ptrdiff_t i = 1; i <= margin; i++) {
        put(columns - i * LANES, get(columns));
        put(last + i * LANES, get(last));
    }
}

/* With a row in each lane, a tap is a plain load at any scale, where along a row it is a gather. */
static void across(pf_float_rows to, pf_float_rows from, const pf_float_resize *how)
{
    const pf_taps taps = how->taps;
    float *columns = how->work + (ptrdiff_t)taps.count * LANES;
    for (int y = 0; y < PF_ACROSS_ROWS; y += LANES) {
        to_columns(columns, (pf_float_rows){from.data + y * from.stride, from.stride}, how->length,
                   taps.count);
        for (int x = 0; x < how->count; x += LANES) {
            const float *weights = pf_tap_weights(&taps, x);
            floats sums[LANES] = {0};
            for (ptrdiff_t tap = 0; tap < taps.count; tap++, weights += PF_BLOCK) {
#pragma GCC unroll 8
                for (int i = 0; i < LANES; i++) {
                    floats weight = repeat(weights[i]);
                    ints values = (ints)get(columns + (taps.first[x + i] + tap) * LANES);
                    sums[i] += (floats)(values & (weight != 0)) * weight;
                }
            }
            transpose(sums);
#pragma GCC unroll 8
            for (int i = 0; i < LANES; i++)
                put(to.data + (y + i) * to.stride + x, sums[i]);
        }
    }
}

static void weigh(float *to, const float *const *rows, const float *weights, int taps, size_t count)
{
    enum { VECTORS = PF_BLOCK / LANES };
    for (size_t x = 0; x < count; x += PF_BLOCK) {
        floats sums[VECTORS] = {0};
        for (int tap = 0; tap < taps; tap++) {
#pragma GCC unroll 8
            for (size_t i = 0; i < VECTORS; i++)
                sums[i] += get(rows[tap] + x + i * LANES) * weights[tap];
        }
#pragma GCC unroll 8
        for (size_t i = 0; i < VECTORS; i++)
            put(to + x + i * LANES, sums[i]);
    }
}

/* ---- Warping ---- */

PF_INLINE floats blend(const floats *values, int taps, floats t)
{
    return taps == 2 ? PF_LINEAR(values[0], values[1], t)
                     : PF_CUBIC(values[0], values[1], values[2], values[3], t);
}

PF_INLINE void sample_by(float *to, const float *plane, pf_float_points points, int taps)
{
    for (int next = 0; next < points.count; next += LANES) {
        int i = PF_MIN(next, points.count - LANES);
        floats rows[4], values[4];
#pragma GCC unroll 8
        for (ptrdiff_t y = 0; y < taps; y++) {
#pragma GCC unroll 8
            for (int x = 0; x < taps; x += 2)
                gather_pairs(values + x, plane + y * points.row_stride + x, points.corners + i);
            rows[y] = blend(values, taps, get(points.across + i));
        }
        put(to + i, blend(rows, taps, get(points.down + i)));
    }
}

static void sample(float *to, const float *plane, const pf_float_points *points)
{
    if (points->taps == 1) {
        for (int i = 0; i < points->count; i++)
            to[i] = plane[points->corners[i]];
    } else if (points->count < LANES) {
        pf_floats_scalar.sample(to, plane, points);
    } else if (points->taps == 2) {
        sample_by(to, plane, *points, 2);
    } else {
        sample_by(to, plane, *points, 4);
    }
}

#define FLOAT_KERNELS                                                                              \
    {                                                                                              \
        load, merge, store, across, weigh, sample                                                  \
    }
