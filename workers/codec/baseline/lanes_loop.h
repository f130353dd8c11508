/* The loop that decodes, in which a visit spends most of its time. It is compiled once for each
 * instruction set. */
#pragma once

#include "workers/codec/baseline/lanes.h"
#include "workers/kernels/inline.h"

/* The part of a lane that lives in registers. lane->position is where the window was opened. */
typedef struct pf_cursor {
    pf_window window;
    ptrdiff_t last;
} pf_cursor;

/* A step's two coefficients. Their places are known late, and storing to them at once would hold up
 * the next lane's loads, so they are stored after those. */
typedef struct pf_held {
    size_t lead_place, place;
    int lead_value, value;
} pf_held;

PF_INLINE void pf_store_held(pf_lanes *lanes, int next_lane, const pf_held *held)
{
    pf_lane *lane = &lanes->lane[(next_lane + PF_LANE_COUNT - 1) % PF_LANE_COUNT];
    lane->coefficients[held->lead_place] = (int16_t)held->lead_value;
    lane->coefficients[held->place] = (int16_t)held->value;
}

/* False, with no step taken, for a rare symbol, or a pair that would run past the block's end. */
PF_INLINE bool pf_step_on(pf_lanes *lanes, int number, pf_cursor *cursor, pf_held *held)
{
    pf_window window = cursor->window;
    ptrdiff_t last = cursor->last;
    const pf_step *step = &lanes->steps[pf_table_look_up(lanes->table[last + 1], window)];
    if (__builtin_expect_with_probability(step->advance + ((last + 1) & 63) > 64, 1, 0.001)) {
        pf_store_held(lanes, number, held);
        return false;
    }
    size_t lead_place = lanes->place[last + step->lead_advance];
    *cursor =
        (pf_cursor){pf_window_skip(window, step->length), (last + step->advance) | step->end_mask};
    size_t place = lanes->place[cursor->last];
    pf_store_held(lanes, number, held);
    *held = (pf_held){lead_place, place, step->lead_value,
                      (int)(window >> step->unused_bits) + step->bias};
    /* Or GCC loads it into half a register, which makes it wait for the other half. */
    __asm__("" : "+r"(held->lead_value));
    return true;
}

/* Opens fresh windows. False if a burst has ended. */
PF_INLINE bool pf_refill(pf_lanes *lanes, pf_cursor *cursors)
{
#pragma GCC unroll 8
    for (int i = 0; i < PF_LANE_COUNT; i++) {
        pf_lane *lane = &lanes->lane[i];
        if (__builtin_expect(cursors[i].last >= lane->goal, 0))
            return false;
        lane->position += pf_window_used(cursors[i].window);
        cursors[i].window = pf_window_open(lanes->data, lane->position);
    }
    return true;
}

/* Returns the lane that could not take its step, or -1 once a burst has ended. */
PF_INLINE int pf_decode_quickly(pf_lanes *lanes, pf_cursor *cursors)
{
    pf_held held = {PF_LANE_COEFFICIENTS, PF_LANE_COEFFICIENTS};
    while (pf_refill(lanes, cursors)) {
        for (int turn = 0; turn < PF_STEPS_PER_WINDOW; turn++) {
#pragma GCC unroll 8
            for (int i = 0; i < PF_LANE_COUNT; i++) {
                if (!pf_step_on(lanes, i, &cursors[i], &held))
                    return i;
            }
        }
    }
    pf_store_held(lanes, 0, &held);
    return -1;
}

PF_INLINE int pf_decode_until_trouble(pf_lanes *lanes)
{
    pf_cursor cursors[PF_LANE_COUNT];
#pragma GCC unroll 8
    for (int i = 0; i < PF_LANE_COUNT; i++)
        cursors[i] = (pf_cursor){.window = 1, lanes->lane[i].last};
    int troubled = pf_decode_quickly(lanes, cursors);
#pragma GCC unroll 8
    for (int i = 0; i < PF_LANE_COUNT; i++) {
        lanes->lane[i].last = cursors[i].last;
        lanes->lane[i].position += pf_window_used(cursors[i].window);
    }
    return troubled;
}

PF_INLINE void pf_step_with_care(const pf_lanes *lanes, pf_lane *lane)
{
    pf_rare_symbol symbol = pf_codebook_read(lanes->book, (size_t)(lane->last + 1),
                                             pf_window_open(lanes->data, lane->position));
    lane->coefficients[lanes->place[symbol.last]] = (int16_t)symbol.value;
    lane->flaws |= symbol.flaws;
    lane->last = (ptrdiff_t)symbol.last;
    lane->position += (uint32_t)symbol.length;
}

/* Trouble costs the lanes after it their turn. So that a lane full of rare symbols cannot hold them
 * up for ever, they take a careful step too whenever the last has not moved. */
static inline void pf_run_lanes(pf_lanes *lanes)
{
    const pf_lane *last = &lanes->lane[PF_LANE_COUNT - 1];
    for (;;) {
        uint32_t before = last->position;
        int troubled = pf_decode_until_trouble(lanes);
        if (troubled < 0)
            return;
        int end = last->position == before ? PF_LANE_COUNT : troubled + 1;
        for (int i = troubled; i < end; i++)
            pf_step_with_care(lanes, &lanes->lane[i]);
    }
}
