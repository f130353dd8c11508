/* Kernels on rows of f32, which is what deep images and the steps after ToTensor are worked in.
 * Every level rounds the same operations in the same order, and so gives the same bytes. */
#pragma once

#include "workers/base/image.h"
#include "workers/kernels/pixel_math.h"
#include "workers/kernels/resize.h"

enum { PF_ACROSS_ROWS = 8 };

/* Channel c's value v becomes v * scale[c] + bias[c]. */
typedef struct pf_band_map {
    float scale[PF_MAX_CHANNELS], bias[PF_MAX_CHANNELS];
} pf_band_map;

/* Runs of floats, `stride` values apart: a row's channels, or a channel's rows. */
typedef struct pf_float_rows {
    float *data;
    ptrdiff_t stride;
} pf_float_rows;

typedef struct pf_float_resize {
    pf_taps taps;
    int length;  /* of the input; a tap outside it stands for the nearest value */
    int count;   /* of outputs, a multiple of PF_BLOCK */
    float *work; /* room for pf_across_room values */
} pf_float_resize;

/* Places in a plane that holds every tap. A sample is made as for a pf_warp_line. */
typedef struct pf_float_points {
    int count, taps, row_stride;
    const int32_t *corners;     /* where each one's top left tap is */
    const float *across, *down; /* and its fractions */
} pf_float_points;

typedef struct pf_float_kernels {
    /* Gives each channel of the image's first row a run of its own. Any strides will do. */
    void (*load)(pf_float_rows to, const pf_image *from, const pf_band_map *map);

    /* The other way: pixels with their channels side by side. */
    void (*merge)(float *to, pf_float_rows from, int channels, int count);

    /* As pf_store_value. With `stream`, a run of whole cache lines bypasses the caches. */
    void (*store)(void *to, pinfeed_dtype dtype, const float *from, size_t count, bool stream);

    /* Resizes PF_ACROSS_ROWS rows. It reads them in whole blocks. */
    void (*across)(pf_float_rows to, pf_float_rows from, const pf_float_resize *how);

    /* A weighted sum of rows. `count` is a multiple of PF_BLOCK. */
    void (*weigh)(float *to, const float *const *rows, const float *weights, int taps,
                  size_t count);

    void (*sample)(float *to, const float *plane, const pf_float_points *points);
} pf_float_kernels;

/* The other levels leave rare strides and short runs to the scalar one. */
extern const pf_float_kernels pf_floats_scalar, pf_floats_avx2, pf_floats_neon;

const pf_float_kernels *pf_float_kernels_for(pf_simd simd);

static inline size_t pf_across_room(int length, int taps)
{
    return (pf_align((size_t)length, PF_BLOCK) + 2 * (size_t)taps) * PF_ACROSS_ROWS;
}

/* Adding this to a number below it leaves the nearest integer in the low bits. */
#define PF_ROUNDING 0x1p23F

/* Stores element `at` of an array. An integer is rounded and clamped, and NaN gives 0. A float's
 * NaN loses its sign and payload, which depend on the order of an instruction's operands. */
static inline void pf_store_value(void *to, size_t at, float value, pinfeed_dtype dtype)
{
    float positive = value > 0 ? value : 0;
    value = isnan(value) ? NAN : value;
    if (dtype == PINFEED_U8)
        ((uint8_t *)to)[at] = (uint8_t)pf_float_bits(PF_MIN(positive, UINT8_MAX) + PF_ROUNDING);
    else if (dtype == PINFEED_U16)
        ((uint16_t *)to)[at] = (uint16_t)pf_float_bits(PF_MIN(positive, UINT16_MAX) + PF_ROUNDING);
    else if (dtype == PINFEED_F32)
        ((float *)to)[at] = value;
    else
        ((uint16_t *)to)[at] = dtype == PINFEED_F16 ? pf_to_f16(value) : pf_to_bf16(value);
}
