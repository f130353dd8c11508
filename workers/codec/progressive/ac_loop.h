/* The loops that decode AC scans, with a strip in each of two lanes. They are compiled once for
 * each instruction set, and with their `kind` constant.
 *
 * A scan that refines has a symbol for each coefficient that becomes nonzero, whose advance counts
 * only those that were zero. After the symbol comes a correction bit for each of the others that it
 * passes. So a lane works with sets of coefficients, and never visits them one by one. */
#pragma once

#include "workers/codec/progressive/masks.h"
#include "workers/codec/progressive/strips.h"

/* So many corrections fit in a window between a symbol and the next, each of at most 17 bits. */
enum { PF_FEW_CORRECTIONS = PF_WINDOW_BITS - 2 * 17 };

typedef struct pf_ac_kind {
    bool refines, pdep;
} pf_ac_kind;

typedef struct pf_ac_lane {
    pf_strip *strip;
    const pf_code *code;
    int low_bit, first, last;
    uint64_t range;
    uint32_t position, limit;
    pf_window ahead; /* enough bits from there to find a code, ready before a window could be */

    int16_t *block;
    uint64_t *nonzero, *end; /* the block's, and that of the block at the strip's stop */
    uint64_t found;          /* the coefficients that have become nonzero */

    int k; /* in a first scan, the latest coefficient */

    uint64_t zeros, others; /* when refining, the coefficients that are not passed yet */
    uint64_t corrections;
} pf_ac_lane;

typedef struct pf_ac_work {
    const pf_band *band;
    const uint8_t *data;
    pf_strip *next, *end;
    bool damaged;
} pf_ac_work;

/* Appends bits from `ahead` to the corrections. */
PF_INLINE void pf_ac_take_few(pf_ac_lane *lane, int count)
{
    lane->corrections = lane->corrections << count | lane->ahead >> 1 >> (63 - count);
    lane->position += (uint32_t)count;
    lane->ahead = pf_window_skip(lane->ahead, (unsigned)count);
}

/* The same for up to 63. */
PF_INLINE void pf_ac_take_corrections(pf_ac_lane *lane, const uint8_t *data, int count)
{
    lane->ahead = pf_window_open(data, lane->position);
    if (__builtin_expect(count > 32, 0)) {
        pf_ac_take_few(lane, 32);
        lane->ahead = pf_window_open(data, lane->position);
        count -= 32;
    }
    pf_ac_take_few(lane, count);
}

PF_INLINE void pf_ac_open_block(pf_ac_lane *lane, pf_ac_kind kind)
{
    lane->found = 0;
    if (kind.refines) {
        lane->zeros = lane->range & ~*lane->nonzero;
        lane->others = lane->range & *lane->nonzero;
        lane->corrections = 0;
    } else {
        lane->k = lane->first - 1;
    }
}

PF_INLINE void pf_ac_close_block(pf_ac_lane *lane, const uint8_t *data, pf_ac_kind kind)
{
    if (kind.refines) {
        pf_ac_take_corrections(lane, data, pf_mask_count(lane->others));
        uint64_t chosen =
            pf_mask_choose(lane->range & *lane->nonzero, lane->corrections, kind.pdep);
        pf_mask_enlarge(lane->block, chosen, 1 << lane->low_bit);
    }
    *lane->nonzero++ |= lane->found;
    lane->block += 64;
}

/* Passes `run` blocks that have no symbols, and opens the next. False at the strip's stop. */
PF_INLINE bool pf_ac_go_on(pf_ac_work *work, pf_ac_lane *lane, int run, pf_ac_kind kind)
{
    int passed = (int)PF_MIN(run, lane->end - lane->nonzero);
    if (kind.refines) {
        for (int i = 0; i < passed && lane->position <= lane->limit; i++) {
            pf_ac_open_block(lane, kind);
            pf_ac_close_block(lane, work->data, kind);
        }
    } else {
        lane->nonzero += passed;
        lane->block += passed * 64;
    }
    if (__builtin_expect(lane->nonzero != lane->end && lane->position <= lane->limit, 1)) {
        pf_ac_open_block(lane, kind);
        return true;
    }
    work->damaged |= lane->position > lane->limit;
    lane->strip->point.position = lane->position;
    lane->strip->point.run = run - passed;
    return false;
}

/* False if there are no more strips with symbols. */
PF_INLINE bool pf_ac_take_strip(pf_ac_work *work, pf_ac_lane *lane, pf_ac_kind kind)
{
    while (work->next != work->end) {
        pf_strip *strip = work->next++;
        const pf_pass *pass = strip->pass;
        int block = pf_band_block(work->band, pass->components[0], strip->line, strip->column);
        *lane = (pf_ac_lane){
            .strip = strip,
            .code = pass->codes[0],
            .low_bit = pass->low_bit,
            .first = pass->first,
            .last = pass->last,
            .range = pf_mask_range(pass->first, pass->last),
            .position = strip->point.position,
            .limit = pass->bits.end,
            .ahead = pf_window_open(work->data, strip->point.position),
            .block = work->band->blocks[block],
            .nonzero = work->band->nonzero + block,
            .end = work->band->nonzero + block + (strip->stop - strip->column),
        };
        if (pf_ac_go_on(work, lane, strip->point.run, kind))
            return true;
    }
    lane->strip = NULL;
    return false;
}

/* These two give the coefficient that a symbol leads to. If that is past the scan's last, as it is
 * for an end of block, they do nothing else. */
PF_INLINE int pf_ac_advance(pf_ac_lane *lane, int advance, int value)
{
    lane->k += advance;
    if (__builtin_expect(lane->k <= lane->last, 1))
        lane->found |= (uint64_t)(value != 0) << (63 - lane->k);
    return lane->k;
}

PF_INLINE int pf_ac_advance_refining(pf_ac_lane *lane, const uint8_t *data, int advance, int value,
                                     bool pdep)
{
    uint64_t target = pf_mask_nth(lane->zeros, advance, pdep);
    if (__builtin_expect(!target, 0))
        return 64;
    int count = pf_mask_count(lane->others & -target);
    lane->found |= target & -(uint64_t)(value & 1);
    lane->others &= target - 1;
    lane->zeros &= target - 1;
    if (__builtin_expect(count <= PF_FEW_CORRECTIONS, 1))
        pf_ac_take_few(lane, count);
    else
        pf_ac_take_corrections(lane, data, count);
    return __builtin_clzll(target);
}

/* Takes a symbol. False if the lane has run out of work. */
PF_INLINE bool pf_ac_step(pf_ac_work *work, pf_ac_lane *lane, pf_ac_kind kind)
{
    pf_window window = pf_window_open(work->data, lane->position);
    pf_symbol symbol = pf_code_read(lane->code, lane->ahead);
    int value = pf_symbol_value(symbol, window);
    lane->position += symbol.length;
    lane->ahead = pf_window_skip(window, symbol.length);

    int run = 0;
    int k = kind.refines
                ? pf_ac_advance_refining(lane, work->data, symbol.advance, value, kind.pdep)
                : pf_ac_advance(lane, symbol.advance, value);
    if (__builtin_expect(k <= lane->last, 1)) {
        lane->block[pf_idct_places[k]] = (int16_t)((unsigned)value << lane->low_bit);
        if (__builtin_expect(k != lane->last, 1))
            return true;
    } else if (symbol.advance == PF_END_OF_BLOCK) {
        run = value - 1;
    } else {
        work->damaged = true;
    }
    pf_ac_close_block(lane, work->data, kind);
    return pf_ac_go_on(work, lane, run, kind) || pf_ac_take_strip(work, lane, kind);
}

/* A third lane would gain nothing, as the state of two already takes all of x86's registers. */
PF_INLINE bool pf_ac_decode(const pf_band *band, pf_strip *strips, int count, pf_ac_kind kind)
{
    pf_ac_work work = {band, strips->pass->bits.data, strips, strips + count};
    pf_ac_lane one = {0}, other = {0};
    bool both_busy = pf_ac_take_strip(&work, &one, kind) && pf_ac_take_strip(&work, &other, kind);
    while (both_busy)
        both_busy = pf_ac_step(&work, &one, kind) && pf_ac_step(&work, &other, kind);
    if (!one.strip)
        one = other;
    for (bool busy = one.strip; busy;)
        busy = pf_ac_step(&work, &one, kind);
    return !work.damaged;
}
