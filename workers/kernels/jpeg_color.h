/* JPEG's chroma upsampling and its conversion to RGB, a line at a time, with libjpeg's rounding. */
#pragma once

#include <stdint.h>

#include "workers/base/simd.h"

/* A kernel may read and write as if its count were this much larger. */
enum { PF_JPEG_COLOR_OVERRUN = 64 };

typedef struct pf_jpeg_color_kernels {
    /* out = (3 * near + far + bias) / 4 */
    void (*blend)(const uint8_t *near, const uint8_t *far, uint8_t *out, int count, int bias);

    /* Blends the lines 3 to 1, and then each sample 3 to 1 with its left and its right neighbour,
     * to give 2 * count samples. The biases are in sixteenths. It reads samples -1 and `count`. */
    void (*widen)(const uint8_t *near, const uint8_t *far, uint8_t *out, int count, int left_bias,
                  int right_bias);

    void (*to_rgb)(const uint8_t *luma, const uint8_t *cb, const uint8_t *cr, uint8_t *out,
                   int count);
} pf_jpeg_color_kernels;

const pf_jpeg_color_kernels *pf_jpeg_color_kernels_for(pf_simd level);

/* ---- For the kernels ---- */

extern const pf_jpeg_color_kernels pf_jpeg_color_avx2;

/* The conversion's factors in 15 bits, less 1 where they exceed it. For every input they round as
 * the scalar kernel's 16-bit factors do. */
enum {
    PF_RED_FROM_CR = 13173,
    PF_GREEN_FROM_CB = -11277,
    PF_GREEN_FROM_CR = -23401,
    PF_BLUE_FROM_CB = 25297,
};
