/* The loop that skims. It is compiled once for each instruction set. */
#pragma once

#include "workers/codec/baseline/skim.h"
#include "workers/kernels/inline.h"

/* Each step notes where the one before ended, so a block's last note is the next block's start.
 * False, with no step taken, for a rare symbol, or symbols that would run past the block's end. */
PF_INLINE bool pf_skim_step_on(pf_skimmer *skimmer, int number, uint32_t *progress,
                               pf_window *window)
{
    size_t latest = (size_t)*progress / PF_SKIM_COEFFICIENT;
    const pf_skim_step *step = &skimmer->steps[pf_table_look_up(skimmer->table[latest], *window)];
    uint32_t change = step->progress;
    if (__builtin_expect_with_probability(change > skimmer->room[latest], 1, 0.001))
        return false;
    skimmer->lanes[number].starts[latest / 64] = (uint16_t)*progress;
    *progress = (*progress + change) | step->end_mask;
    *window = pf_window_skip(*window, change % 64);
    return true;
}

/* Returns the lane that could not take its step, or -1 once a burst has ended. */
PF_INLINE int pf_skim_quickly(pf_skimmer *skimmer, uint32_t progress[PF_SKIM_LANES])
{
    for (;;) {
        pf_window windows[PF_SKIM_LANES];
#pragma GCC unroll 8
        for (int i = 0; i < PF_SKIM_LANES; i++) {
            if (__builtin_expect(pf_skim_has_ended(&skimmer->lanes[i], progress[i]), 0))
                return -1;
            windows[i] = pf_window_open(skimmer->lanes[i].data, (uint16_t)progress[i]);
        }
#pragma GCC unroll 32
        for (int turn = 0; turn < PF_STEPS_PER_WINDOW * PF_SKIM_LANES; turn++) {
            int i = turn % PF_SKIM_LANES;
            if (!pf_skim_step_on(skimmer, i, &progress[i], &windows[i]))
                return i;
        }
    }
}

__attribute__((noinline)) static int pf_skim_until_trouble(pf_skimmer *skimmer)
{
    uint32_t progress[PF_SKIM_LANES];
#pragma GCC unroll 8
    for (int i = 0; i < PF_SKIM_LANES; i++)
        progress[i] = skimmer->lanes[i].progress;
    int troubled = pf_skim_quickly(skimmer, progress);
#pragma GCC unroll 8
    for (int i = 0; i < PF_SKIM_LANES; i++)
        skimmer->lanes[i].progress = progress[i];
    return troubled;
}

static inline void pf_skim_with_care(const pf_codebook *book, pf_skim_lane *lane)
{
    uint16_t bit = (uint16_t)lane->progress;
    lane->starts[lane->progress / PF_SKIM_BLOCK] = bit;
    pf_rare_symbol symbol = pf_codebook_read(book, lane->progress / PF_SKIM_COEFFICIENT - 63,
                                             pf_window_open(lane->data, bit));
    lane->flaws |= symbol.flaws;
    lane->progress = (uint32_t)((symbol.last + 64) * PF_SKIM_COEFFICIENT + bit + symbol.length);
}

static inline void pf_skim_finish(const pf_skimmer *skimmer, pf_skim_lane *lane)
{
    lane->starts[lane->progress / PF_SKIM_BLOCK] = (uint16_t)lane->progress;
    for (int block = 0, end = pf_skim_whole_blocks(lane->progress); block < end; block++) {
        pf_window window = pf_window_open(lane->data, lane->starts[block]);
        pf_symbol symbol = pf_code_read(skimmer->dc_codes[block], window);
        lane->dc_changes[block] = pf_symbol_value(symbol, window);
    }
}

/* No lane can hold up the others, as in pf_run_lanes. */
static inline void pf_run_skimmer(pf_skimmer *skimmer)
{
    const pf_skim_lane *last = &skimmer->lanes[PF_SKIM_LANES - 1];
    for (;;) {
        uint32_t before = last->progress;
        int troubled = pf_skim_until_trouble(skimmer);
        if (troubled < 0)
            break;
        int end = last->progress == before ? PF_SKIM_LANES : troubled + 1;
        for (int i = troubled; i < end; i++)
            pf_skim_with_care(skimmer->book, &skimmer->lanes[i]);
    }
    for (pf_skim_lane *lane = skimmer->lanes; lane < skimmer->lanes + PF_SKIM_LANES; lane++) {
        if (pf_skim_has_ended(lane, lane->progress))
            pf_skim_finish(skimmer, lane);
    }
}
