#include "workers/codec/progressive/band.h"

#include <string.h>

static int mcu_count(const pf_frame *frame)
{
    return PF_MIN(PF_BAND_ROWS * frame->mcu_columns, frame->mcu_count);
}

size_t pf_band_scratch(const pf_frame *frame)
{
    size_t blocks = (size_t)mcu_count(frame) * frame->mcu_blocks;
    return pf_arena_cost(blocks * sizeof(int16_t[64])) + pf_arena_cost(blocks * sizeof(uint64_t));
}

void pf_band_init(pf_band *band, const pf_frame *frame, pf_rect drawn, pf_arena *scratch)
{
    *band = (pf_band){frame, drawn};
    for (int i = 0; i < frame->component_count; i++) {
        band->first_block[i] = band->block_count;
        band->block_count += mcu_count(frame) * pf_frame_across(frame, i) * pf_frame_down(frame, i);
    }
    band->blocks = pf_arena_take(scratch, (size_t)band->block_count * sizeof *band->blocks);
    band->nonzero = pf_arena_take(scratch, (size_t)band->block_count * sizeof *band->nonzero);
}

/* A component's blocks that are both in the band and drawn. */
static pf_rect drawn_blocks(const pf_band *band, int component)
{
    pf_rect mcus = band->drawn;
    int top = PF_MAX(mcus.y, band->top), end = PF_MIN(mcus.y + mcus.height, band->end);
    int across = pf_frame_across(band->frame, component);
    int down = pf_frame_down(band->frame, component);
    return (pf_rect){mcus.x * across, top * down, mcus.width * across, (end - top) * down};
}

void pf_band_move(pf_band *band, int top, int end)
{
    band->top = top;
    band->end = end;
    memset(band->nonzero, 0, (size_t)band->block_count * sizeof *band->nonzero);
    for (int i = 0; i < band->frame->component_count; i++) {
        pf_rect drawn = drawn_blocks(band, i);
        for (int line = drawn.y; line < drawn.y + drawn.height; line++)
            memset(band->blocks[pf_band_block(band, i, line, drawn.x)], 0,
                   (size_t)drawn.width * sizeof *band->blocks);
    }
}

bool pf_band_draw(const pf_band *band, pf_canvas *canvas)
{
    bool in_range = true;
    for (int i = 0; i < band->frame->component_count; i++) {
        pf_rect drawn = drawn_blocks(band, i);
        for (int line = drawn.y; line < drawn.y + drawn.height; line++) {
            const int16_t *blocks = band->blocks[pf_band_block(band, i, line, drawn.x)];
            in_range &= pf_canvas_draw_blocks(canvas, i, blocks, drawn.x, line, drawn.width);
        }
    }
    pf_canvas_finish_above(canvas, band->end);
    return in_range;
}
