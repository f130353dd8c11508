/* JPEG's chroma upsampling and its conversion to RGB, a line at a time, with libjpeg's rounding. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "workers/base/simd.h"

/* A kernel may read and write as if its count were this much larger. */
enum { PF_JPEG_COLOR_OVERRUN = 64 };

/* out = (3 * near + far + bias) / 4 */
typedef void pf_chroma_blend(const uint8_t *near, const uint8_t *far, uint8_t *out, int count,
                             int bias);

/* Blends the lines 3 to 1, and then each sample 3 to 1 with its left and its right neighbour, to
 * give 2 * count samples. The biases are in sixteenths. It reads samples -1 and `count` too. */
typedef void pf_chroma_widen(const uint8_t *near, const uint8_t *far, uint8_t *out, int count,
                             int left_bias, int right_bias);

typedef void pf_ycc_to_rgb(const uint8_t *luma, const uint8_t *cb, const uint8_t *cr, uint8_t *out,
                           int count);

typedef void pf_ycc_to_planes(const uint8_t *luma, const uint8_t *cb, const uint8_t *cr,
                              uint8_t *out, ptrdiff_t plane_stride, int count);

typedef struct pf_jpeg_color_kernels {
    pf_chroma_blend *blend;
    pf_chroma_widen *widen;
    pf_ycc_to_rgb *to_rgb;
    pf_ycc_to_planes *to_planes; /* only where packing pixels and splitting them again is slow */
} pf_jpeg_color_kernels;

const pf_jpeg_color_kernels *pf_jpeg_color_kernels_for(pf_simd level);

/* ---- For the kernels ---- */

pf_chroma_blend pf_chroma_blend_avx2, pf_chroma_blend_neon;
pf_chroma_widen pf_chroma_widen_avx2, pf_chroma_widen_neon;
pf_ycc_to_rgb pf_ycc_to_rgb_avx2, pf_ycc_to_rgb_avx512, pf_ycc_to_rgb_neon;
pf_ycc_to_planes pf_ycc_to_planes_avx2;

/* A large region's pixels outgrow the cache, so kernels fetch this many bytes ahead of their
 * writes. */
enum { PF_RGB_PREFETCH = 1024 };

/* The conversion's factors in 15 bits, less 1 where they exceed it. For every input they round as
 * the scalar kernel's 16-bit factors do. */
enum {
    PF_RED_FROM_CR = 13173,
    PF_GREEN_FROM_CB = -11277,
    PF_GREEN_FROM_CR = -23401,
    PF_BLUE_FROM_CB = 25297,
};
