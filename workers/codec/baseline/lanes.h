/* Lanes that decode coefficients. */
#pragma once

#include <stdalign.h>

#include "workers/codec/baseline/steps.h"

enum {
    PF_LANE_COUNT = 3, /* a fourth would not fit in x86's registers */
    PF_LANE_COEFFICIENTS = PF_LANE_BLOCKS * 64,
};

typedef struct pf_lane {
    uint32_t position;
    ptrdiff_t last; /* the latest coefficient, counted through the burst's blocks; at first -1 */
    ptrdiff_t goal; /* the burst's last coefficient */
    uint64_t flaws; /* a bit for each block */

    /* The last takes the stores that have no other place. */
    alignas(64) int16_t coefficients[PF_LANE_COEFFICIENTS + 1];
} pf_lane;

typedef struct pf_lanes pf_lanes;

struct pf_lanes {

    /* For each coefficient of a burst */
    uint16_t place[PF_LANE_COEFFICIENTS]; /* where the IDCT wants it */
    pf_table table[PF_LANE_COEFFICIENTS]; /* for the symbol that starts there */

    /* Runs all the lanes until the burst of at least one has ended. */
    void (*run)(pf_lanes *lanes);

    const pf_codebook *book;
    const uint8_t *data;
    pf_lane lane[PF_LANE_COUNT];
    pf_step steps[PF_MOST_STEPS];
};

void pf_lanes_init(pf_lanes *lanes, const pf_codebook *book, const pf_scan *scan, pf_simd simd);

void pf_lanes_run_avx2(pf_lanes *lanes);

/* Starts a burst of `blocks` at the start of an MCU. */
static inline void pf_lane_start(pf_lane *lane, uint32_t position, int blocks)
{
    lane->position = position;
    lane->last = -1;
    lane->goal = blocks * 64 - 1;
    lane->flaws = 0;
}

/* The loop has no lanes to spare, so one with no work is given some that nobody will look at. */
static inline void pf_lane_idle(pf_lane *lane)
{
    pf_lane_start(lane, 0, PF_BURST_BLOCKS);
}

static inline bool pf_lane_has_ended(const pf_lane *lane)
{
    return lane->last >= lane->goal;
}
