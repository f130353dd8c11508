/* From a TIFF's samples, in the machine's byte order, to decoded pixels. */
#pragma once

#include "workers/codec/values.h"

typedef enum pf_tiff_colours {
    PF_TIFF_PLAIN, /* grey, RGB or bands: the samples are the values */
    PF_TIFF_INVERTED_GREY,
    PF_TIFF_PREMULTIPLIED,
    PF_TIFF_PALETTE,
    PF_TIFF_CMYK,
} pf_tiff_colours;

typedef struct pf_tiff_samples {
    pf_tiff_colours colours;
    int count;           /* a pixel, extra ones included */
    int channels;        /* that they become, without alpha */
    int alpha;           /* the number of that sample, or 0 */
    int bits;            /* 1 to 16, 32 or 64 */
    pinfeed_dtype dtype; /* that holds one, or a colour that is made of them */
    bool planar;
    pf_palette palette;
} pf_tiff_samples;

/* Some pixels of one row of a block. */
typedef struct pf_tiff_run {
    const uint8_t *const *planes; /* of the block; one, unless the samples are planar */
    size_t row_start;             /* in each of them */
    int first, count;

    uint8_t *out;
    ptrdiff_t step; /* from a pixel to the next */
    bool alpha;     /* it is wanted, after the channels */
    bool raw;       /* as in pf_decode_job */
} pf_tiff_run;

void pf_tiff_convert(const pf_tiff_samples *samples, const pf_tiff_run *run, pf_simd simd);
