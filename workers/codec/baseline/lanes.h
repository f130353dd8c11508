/* Entropy decoding. Each symbol's position depends on the one before, which leaves most of a core
 * idle, so several lanes decode different parts of the scan in one loop. A lane runs a burst of a
 * few MCUs, and its owner then takes the results and sends it on. */
#pragma once

#include <stdalign.h>

#include "workers/codec/baseline/huffman.h"
#include "workers/codec/baseline/scan.h"

enum {
    PF_LANE_COUNT = 4,
    PF_BURST_BLOCKS = 24,                    /* a whole number of MCUs of any kind */
    PF_OVERRUN_BLOCKS = PF_STEPS_PER_WINDOW, /* how far past its goal a lane may get */
    PF_LANE_BLOCKS = PF_BURST_BLOCKS + PF_OVERRUN_BLOCKS,
    PF_LANE_COEFFICIENTS = PF_LANE_BLOCKS * 64,
};

typedef struct pf_lane {
    uint32_t position;
    uint32_t stop;  /* when skimming, the burst also ends at this position */
    ptrdiff_t last; /* the latest coefficient, counted through the burst's blocks; at first -1 */
    ptrdiff_t goal; /* the burst's last coefficient */
    uint64_t flaws; /* a bit for each block with an invalid code or too many coefficients */

    uint32_t ends[PF_LANE_BLOCKS];                          /* skimming gives these positions */
    alignas(64) int16_t coefficients[PF_LANE_COEFFICIENTS]; /* decoding fills in these */
} pf_lane;

typedef struct pf_lanes pf_lanes;

/* Runs all the lanes until the burst of at least one has ended. */
typedef void pf_lanes_loop(pf_lanes *lanes);

struct pf_lanes {
    const uint8_t *data;
    pf_lanes_loop *skim, *decode;
    int burst_mcus;
    int lookup_bits;

    /* For each coefficient of a burst. Looking these up spares the loop a branch for each block. */
    const pf_step *table[PF_LANE_COEFFICIENTS]; /* for the symbol that starts there */
    uint16_t place[PF_LANE_COEFFICIENTS];       /* where the IDCT wants it */
    uint8_t room[PF_LANE_COEFFICIENTS];         /* how many are left in its block, with itself */

    pf_lane lane[PF_LANE_COUNT];

    /* A DC and an AC table for each component that does not share those of the one before. */
    pf_step steps[2 * PF_MOST_COMPONENTS][PF_LOOKUP_SIZE];
    pf_code codes[2 * PF_MOST_COMPONENTS];
};

/* False if one of the frame's Huffman codes is invalid. */
bool pf_lanes_init(pf_lanes *lanes, const pf_frame *frame, const pf_scan *scan, pf_simd simd);

void pf_lanes_skim_avx2(pf_lanes *lanes);
void pf_lanes_decode_avx2(pf_lanes *lanes);

/* The code of the symbol that starts at a burst's `index`th coefficient. */
static inline const pf_code *pf_lanes_code(const pf_lanes *lanes, ptrdiff_t index)
{
    return &lanes->codes[(size_t)(lanes->table[index] - lanes->steps[0]) / PF_LOOKUP_SIZE];
}

/* Starts a burst of `blocks` at the start of an MCU. */
static inline void pf_lane_start(pf_lane *lane, uint32_t position, int blocks)
{
    lane->position = position;
    lane->stop = UINT32_MAX;
    lane->last = -1;
    lane->goal = blocks * 64 - 1;
    lane->flaws = 0;
}

/* The loops have no lanes to spare, so one with no work is given some that nobody will look at. */
static inline void pf_lane_idle(pf_lane *lane)
{
    pf_lane_start(lane, 0, PF_BURST_BLOCKS);
}

static inline bool pf_lane_has_ended(const pf_lane *lane)
{
    return lane->last >= lane->goal || lane->position >= lane->stop;
}

static inline bool pf_lane_is_flawed(const pf_lane *lane, int first_block, int blocks)
{
    return (lane->flaws >> first_block & ((UINT64_C(1) << blocks) - 1)) != 0;
}
