/* From blocks to pixels. The IDCT draws rows of MCUs into planes of Y, Cb and Cr, which hold only a
 * few such rows, and finished ones are upsampled and converted into the region's pixels. */
#pragma once

#include "workers/codec/jpeg/frame.h"
#include "workers/kernels/jpeg_color.h"
#include "workers/kernels/jpeg_idct.h"

/* Rows that can be in progress, counted from the first unfinished one. */
enum { PF_CANVAS_OPEN_ROWS = 7 };

typedef struct pf_plane {
    int block_side;            /* in samples */
    int mcu_width, mcu_height; /* in samples */
    ptrdiff_t stride;
    uint8_t *samples;
    pf_idct *idct;
    pf_quant quant;
} pf_plane;

typedef struct pf_canvas {
    const pf_frame *frame;
    pf_rect region; /* in pixels */
    pf_rect mcus;   /* those that the region depends on */
    pf_plane planes[PF_MOST_COMPONENTS];

    int chroma_width, chroma_height; /* of the whole image */
    bool widen, heighten;            /* chroma has half as many samples that way */
    bool smooth;                     /* and is interpolated, not repeated */
    uint8_t *wide_chroma[2];         /* one upsampled line of Cb and of Cr */
    const pf_jpeg_color_kernels *color;

    uint8_t *pixels;
    bool planar;
    int next_line; /* of the image, the first that is not in `pixels` yet */
} pf_canvas;

/* Sets the geometry. The region must be within the shrunk image, and not empty. */
void pf_canvas_lay_out(pf_canvas *canvas, const pf_frame *frame, int shrink, pf_rect region);

size_t pf_canvas_scratch(const pf_canvas *canvas);
void pf_canvas_init(pf_canvas *canvas, bool prefers_planes, pf_simd simd, pf_arena *scratch);

/* Draws `count` MCUs side by side. False if their coefficients are too large to be sure of. */
bool pf_canvas_draw(pf_canvas *canvas, const int16_t *coefficients, int column, int row, int count);

/* The same for `count` blocks of a component that follow one another. It counts in blocks. */
bool pf_canvas_draw_blocks(pf_canvas *canvas, int component, const int16_t *coefficients,
                           int column, int line, int count);

/* Says that all the rows of MCUs above `row` are drawn. */
void pf_canvas_finish_above(pf_canvas *canvas, int row);

pf_image pf_canvas_image(const pf_canvas *canvas);
