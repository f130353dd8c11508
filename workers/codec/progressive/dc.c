/* DC scans have a symbol or a bit for each block, which is too little to need lanes. */
#include "workers/codec/progressive/strips.h"

enum { MOST_UNIT_BLOCKS = 6 };

/* A block of the strip's first unit. */
typedef struct unit_block {
    int16_t *dc;
    int stride; /* to the next unit's */
    int which;  /* of the scan's components */
} unit_block;

static int list_blocks(const pf_band *band, const pf_strip *strip, unit_block *list)
{
    const pf_pass *pass = strip->pass;
    int count = 0;
    for (int which = 0; which < pass->component_count; which++) {
        int component = pass->components[which];
        int across = pf_frame_across(band->frame, component) / pass->across;
        int down = pf_frame_down(band->frame, component) / pass->down;
        for (int y = 0; y < down; y++) {
            int first =
                pf_band_block(band, component, strip->line * down + y, strip->column * across);
            for (int x = 0; x < across; x++)
                list[count++] = (unit_block){band->blocks[first + x], across * 64, which};
        }
    }
    return count;
}

static bool decode_first(pf_strip *strip, const unit_block *list, int count)
{
    const pf_pass *pass = strip->pass;
    uint32_t position = strip->point.position;
    pf_window ahead = pf_window_open(pass->bits.data, position);
    for (int unit = 0; unit < strip->stop - strip->column; unit++) {
        for (const unit_block *block = list; block < list + count; block++) {
            pf_window window = pf_window_open(pass->bits.data, position);
            pf_symbol symbol = pf_code_read(pass->codes[block->which], ahead);
            ahead = pf_window_skip(window, symbol.length);
            position += symbol.length;
            int dc = strip->point.dc[block->which] += pf_symbol_value(symbol, window);
            if (symbol.advance == PF_NO_ADVANCE || position > pass->bits.end ||
                (unsigned)(dc + (1 << (PF_SEEK_DC_BITS - 1))) >> PF_SEEK_DC_BITS)
                return false;
            block->dc[unit * block->stride] = (int16_t)(dc * (1 << pass->low_bit));
        }
    }
    strip->point.position = position;
    return true;
}

static bool refine(pf_strip *strip, const unit_block *list, int count)
{
    const pf_pass *pass = strip->pass;
    int units = strip->stop - strip->column;
    uint32_t start = strip->point.position;
    strip->point.position += (uint32_t)(units * count);
    if (strip->point.position > pass->bits.end)
        return false;
    for (int i = 0; i < count; i++) {
        uint32_t position = start + (uint32_t)i;
        for (int unit = 0; unit < units; unit++, position += (uint32_t)count) {
            int bit = pass->bits.data[position / 8] >> (7 - position % 8) & 1;
            list[i].dc[unit * list[i].stride] |= (int16_t)(bit << pass->low_bit);
        }
    }
    return true;
}

bool pf_strips_decode_dc(const pf_band *band, pf_strip *strips, int count)
{
    for (pf_strip *strip = strips; strip < strips + count; strip++) {
        unit_block list[MOST_UNIT_BLOCKS];
        int blocks = list_blocks(band, strip, list);
        if (!(strip->pass->refines ? refine : decode_first)(strip, list, blocks))
            return false;
    }
    return true;
}
