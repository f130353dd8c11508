#include "workers/kernels/floats/floats.h"

#include "workers/kernels/warp.h"

static float value_at(const uint8_t *at, pinfeed_dtype dtype)
{
    union {
        uint16_t u16;
        int16_t i16;
        float f32;
    } value;
    if (!pf_is_deep(dtype))
        return *at;
    if (dtype == PINFEED_F32) {
        memcpy(&value, at, sizeof value.f32);
        return value.f32;
    }
    memcpy(&value, at, sizeof value.u16);
    return dtype == PINFEED_U16 ? (float)value.u16 : (float)value.i16;
}

static void load(pf_float_rows to, const pf_image *from, const pf_band_map *map)
{
    for (int c = 0; c < from->channels; c++) {
        const uint8_t *first = from->data + c * from->channel_stride;
        for (int x = 0; x < from->width; x++)
            to.data[c * to.stride + x] = fmaf(value_at(first + x * from->pixel_stride, from->dtype),
                                              map->scale[c], map->bias[c]);
    }
}

static void merge(float *to, pf_float_rows from, int channels, int count)
{
    for (int x = 0; x < count; x++) {
        for (int c = 0; c < channels; c++)
            *to++ = from.data[c * from.stride + x];
    }
}

static void store(void *to, pinfeed_dtype dtype, const float *from, size_t count, bool stream)
{
    (void)stream;
    for (size_t i = 0; i < count; i++)
        pf_store_value(to, i, from[i], dtype);
}

/* A tap that weighs nothing is left out, so that NaN spreads no further than the filter reaches. */
static void across(pf_float_rows to, pf_float_rows from, const pf_float_resize *how)
{
    const pf_taps *taps = &how->taps;
    for (int y = 0; y < PF_ACROSS_ROWS; y++) {
        const float *row = from.data + y * from.stride;
        for (int x = 0; x < how->count; x++) {
            float sum = 0;
            for (int tap = 0; tap < taps->count; tap++) {
                float weight = pf_tap_weight(taps, x, tap);
                if (weight != 0)
                    sum += row[PF_CLAMP(taps->first[x] + tap, 0, how->length - 1)] * weight;
            }
            to.data[y * to.stride + x] = sum;
        }
    }
}

static void weigh(float *to, const float *const *rows, const float *weights, int taps, size_t count)
{
    for (size_t x = 0; x < count; x++) {
        float sum = 0;
        for (int tap = 0; tap < taps; tap++)
            sum += rows[tap][x] * weights[tap];
        to[x] = sum;
    }
}

static float blend(const float *values, int taps, float t)
{
    return taps == 1   ? values[0]
           : taps == 2 ? PF_LINEAR(values[0], values[1], t)
                       : PF_CUBIC(values[0], values[1], values[2], values[3], t);
}

static void sample(float *to, const float *plane, const pf_float_points *points)
{
    for (int i = 0; i < points->count; i++) {
        const float *corner = plane + points->corners[i];
        float rows[4] = {0};
        for (ptrdiff_t y = 0; y < points->taps; y++)
            rows[y] = blend(corner + y * points->row_stride, points->taps, points->across[i]);
        to[i] = blend(rows, points->taps, points->down[i]);
    }
}

const pf_float_kernels pf_floats_scalar = {load, merge, store, across, weigh, sample};

const pf_float_kernels *pf_float_kernels_for(pf_simd simd)
{
    switch (simd) {
#if defined(__x86_64__)
    case PF_SIMD_AVX2:
    case PF_SIMD_AVX512:
        return &pf_floats_avx2;
#elif defined(__aarch64__)
    case PF_SIMD_NEON:
        return &pf_floats_neon;
#endif
    default:
        return &pf_floats_scalar;
    }
}
