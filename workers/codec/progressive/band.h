/* The blocks of a few rows of MCUs. All the scans go over them, and then they are drawn and make
 * way for the next rows, so that no visit holds the coefficients of a whole image. */
#pragma once

#include "workers/codec/jpeg/canvas.h"

enum { PF_BAND_ROWS = 4 };

typedef struct pf_band {
    const pf_frame *frame;
    pf_rect drawn; /* the image's MCUs whose coefficients matter; may be empty */
    int top, end;  /* the rows that it holds */

    int first_block[PF_MOST_COMPONENTS];
    int block_count;
    int16_t (*blocks)[64]; /* as the IDCT wants them */

    /* For each block, which AC coefficients are not zero, in zigzag order from the highest bit
     * down. A scan that refines them cannot even be skipped over without knowing that. */
    uint64_t *nonzero;
} pf_band;

size_t pf_band_scratch(const pf_frame *frame);
void pf_band_init(pf_band *band, const pf_frame *frame, pf_rect drawn, pf_arena *scratch);

/* Takes on at most PF_BAND_ROWS rows, of which nothing is known yet. */
void pf_band_move(pf_band *band, int top, int end);

/* False if the coefficients are too large to be sure of. */
bool pf_band_draw(const pf_band *band, pf_canvas *canvas);

/* The index of a block, whose line and column count the component's blocks in the image. */
static inline int pf_band_block(const pf_band *band, int component, int line, int column)
{
    const pf_frame *frame = band->frame;
    int columns = frame->mcu_columns * pf_frame_across(frame, component);
    int top = band->top * pf_frame_down(frame, component);
    return band->first_block[component] + (line - top) * columns + column;
}
