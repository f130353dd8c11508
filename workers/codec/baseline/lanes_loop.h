/* The loop that runs the lanes, in which the decoder spends most of its time. It is compiled once
 * for each instruction set, and with `decode` constant: without it, it only skims. */
#pragma once

#include "workers/codec/baseline/lanes.h"

/* The part of a lane that lives in registers. lane->position is where the window was opened. */
typedef struct pf_cursor {
    pf_window window;
    ptrdiff_t last;
} pf_cursor;

/* Takes one symbol of any kind. */
__attribute__((noinline)) static pf_cursor pf_step_with_care(pf_lanes *lanes, int number,
                                                             pf_cursor cursor)
{
    pf_lane *lane = &lanes->lane[number];
    uint32_t position = lane->position + pf_window_used(cursor.window);
    pf_window window = pf_window_open(lanes->data, position);
    ptrdiff_t next = cursor.last + 1;
    pf_symbol symbol = pf_code_search(pf_lanes_code(lanes, next), window);

    bool fits = symbol.advance <= lanes->room[next];
    ptrdiff_t last = PF_MIN(cursor.last + symbol.advance, next | 63);
    lane->flaws |= (uint64_t)(!fits & (symbol.advance != PF_END_OF_BLOCK)) << (last >> 6);
    lane->coefficients[lanes->place[last]] = pf_symbol_value(symbol, window);
    lane->position = lane->ends[last >> 6] = position + symbol.length;
    return (pf_cursor){pf_window_open(lanes->data, lane->position), last};
}

/* Takes one step. Rare symbols, and pairs that would run past the block's end, fail one test. */
__attribute__((always_inline)) static inline pf_cursor
pf_step_on(pf_lanes *lanes, int number, pf_cursor cursor, int lookup_bits, bool decode)
{
    pf_lane *lane = &lanes->lane[number];
    const pf_step *step =
        lanes->table[cursor.last + 1] + pf_window_peek(cursor.window, lookup_bits);
    if (__builtin_expect_with_probability(step->advance > lanes->room[cursor.last + 1], 1, 0.001))
        return pf_step_with_care(lanes, number, cursor);

    if (decode) {
        size_t lead_place = lanes->place[cursor.last + step->lead_advance];
        lane->coefficients[lead_place] = (int16_t)step->lead_value;
    }
    cursor.last = (cursor.last + step->advance) | step->end_mask;
    int16_t value = (int16_t)((cursor.window >> step->unused_bits) + step->bias);
    cursor.window = pf_window_skip(cursor.window, step->length);
    if (decode)
        lane->coefficients[lanes->place[cursor.last]] = value;
    else
        lane->ends[cursor.last >> 6] = lane->position + pf_window_used(cursor.window);
    return cursor;
}

/* Opens fresh windows. False if a burst has ended. */
__attribute__((always_inline)) static inline bool pf_refill(pf_lanes *lanes, pf_cursor *cursors,
                                                            bool decode)
{
#pragma GCC unroll PF_LANE_COUNT
    for (int i = 0; i < PF_LANE_COUNT; i++) {
        lanes->lane[i].position += pf_window_used(cursors[i].window);
        cursors[i].window = pf_window_open(lanes->data, lanes->lane[i].position);
    }
#pragma GCC unroll PF_LANE_COUNT
    for (int i = 0; i < PF_LANE_COUNT; i++) {
        const pf_lane *lane = &lanes->lane[i];
        if (__builtin_expect(
                cursors[i].last >= lane->goal || (!decode && lane->position >= lane->stop), 0))
            return false;
    }
    return true;
}

__attribute__((always_inline)) static inline void pf_run_lanes(pf_lanes *lanes, bool decode)
{
    int lookup_bits = lanes->lookup_bits;
    pf_cursor cursors[PF_LANE_COUNT];
#pragma GCC unroll PF_LANE_COUNT
    for (int i = 0; i < PF_LANE_COUNT; i++)
        cursors[i] = (pf_cursor){.window = 1, lanes->lane[i].last};

    while (pf_refill(lanes, cursors, decode)) {
        for (int turn = 0; turn < PF_STEPS_PER_WINDOW; turn++) {
#pragma GCC unroll PF_LANE_COUNT
            for (int i = 0; i < PF_LANE_COUNT; i++)
                cursors[i] = pf_step_on(lanes, i, cursors[i], lookup_bits, decode);
        }
    }
#pragma GCC unroll PF_LANE_COUNT
    for (int i = 0; i < PF_LANE_COUNT; i++)
        lanes->lane[i].last = cursors[i].last;
}
