/* Undoing PNG's row filters, for pixels of 1 to 4 bytes. A pixel's bytes do not depend on each
 * other, so on the way alpha can be dropped, and 16-bit samples be swapped.
 *
 * A pixel is predicted from its neighbours to the left, above, and above left, so a row is one long
 * chain. The SIMD kernels therefore take a band of rows at once, one to a 32-bit lane, each a pixel
 * behind the row above it. */
#pragma once

#include "workers/base/image.h"
#include "workers/base/simd.h"

enum { PF_FILTER_NONE, PF_FILTER_SUB, PF_FILTER_UP, PF_FILTER_AVERAGE, PF_FILTER_PAETH };

/* The bytes after each output row, where lanes that have not begun or have ended may write. */
enum { PF_UNFILTER_GAP = 64 };

typedef struct pf_pixel_bytes {
    int stored, kept; /* the first ones are kept */
    bool swapped;     /* in pairs */
} pf_pixel_bytes;

typedef struct pf_scanlines {
    const uint8_t *in; /* padded; each row starts with its filter */
    ptrdiff_t in_stride;
    pf_pixel_bytes pixel;
    uint8_t *out; /* apart from `in`; the row above the first is there too, with its gap */
    ptrdiff_t out_stride;
    int width, height;
} pf_scanlines;

void pf_unfilter(const pf_scanlines *rows, pf_simd simd);

/* ---- For the kernels ---- */

typedef struct pf_unfilter_kernel {
    int band; /* how many rows `run` takes, from `top` down */
    void (*run)(const pf_scanlines *rows, int top);
} pf_unfilter_kernel;

extern const pf_unfilter_kernel pf_unfilter_avx2, pf_unfilter_neon;

/* Byte shuffles that spread four stored pixels over four lanes, and that pack what is kept. */
typedef struct pf_unfilter_shuffles {
    uint8_t spread[16], pack[16];
} pf_unfilter_shuffles;

pf_unfilter_shuffles pf_unfilter_shuffles_for(pf_pixel_bytes pixel);
