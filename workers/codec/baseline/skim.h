/* Lanes that only find where blocks end. They pass over values unseen, so one look-up takes in all
 * the symbols whose codes start within its bits. */
#pragma once

#include "workers/codec/baseline/codebook.h"

enum { PF_SKIM_LANES = 6, PF_SKIM_BLOCKS = PF_SKIM_BURST_BLOCKS + PF_OVERRUN_BLOCKS };

/* A lane's progress is one number, so that one addition makes a step. Its low half counts bits from
 * the lane's data, and its high half is the latest coefficient plus 64. */
enum { PF_SKIM_COEFFICIENT = 1 << 16, PF_SKIM_BLOCK = 64 * PF_SKIM_COEFFICIENT };

_Static_assert(PF_SKIM_BLOCKS *PF_LONGEST_BLOCK + 8 < (int)PF_SKIM_COEFFICIENT,
               "a burst's bits fit the low half");

typedef struct pf_skim_step {
    uint32_t progress; /* an end of block counts as one coefficient, */
    uint32_t end_mask; /* and then sets these bits */
} pf_skim_step;

typedef struct pf_skim_lane {
    const uint8_t *data;
    uint32_t progress;
    uint32_t stop;  /* the burst ends at this bit, if its blocks have not run out before */
    uint64_t flaws; /* a bit for each block */

    /* For each block, once the burst has ended */
    uint16_t starts[PF_SKIM_BLOCKS + 1]; /* its first bit */
    int16_t dc_changes[PF_SKIM_BLOCKS];
} pf_skim_lane;

typedef struct pf_skimmer pf_skimmer;

struct pf_skimmer {
    pf_skim_step steps[PF_MOST_STEPS];

    /* For each high half of a progress */
    pf_table table[64 + PF_SKIM_BLOCKS * 64]; /* for the next symbol */
    uint32_t room[64 + PF_SKIM_BLOCKS * 64];  /* the most progress that stays within its block */

    /* Runs all the lanes until the burst of at least one has ended. */
    void (*run)(pf_skimmer *skimmer);

    const pf_codebook *book;
    const pf_code *dc_codes[PF_SKIM_BLOCKS];
    pf_skim_lane lanes[PF_SKIM_LANES];
};

void pf_skimmer_init(pf_skimmer *skimmer, const pf_codebook *book, pf_simd simd);

void pf_skimmer_run_avx2(pf_skimmer *skimmer);

/* Starts a burst as if an MCU began at `position`. Its bits count from the start of that byte. */
static inline void pf_skim_start(pf_skim_lane *lane, const uint8_t *data, uint32_t position,
                                 uint32_t stop)
{
    lane->data = data + position / 8;
    lane->progress = 63 * PF_SKIM_COEFFICIENT + position % 8;
    lane->stop = stop - position / 8 * 8;
    lane->flaws = 0;
}

static inline int pf_skim_whole_blocks(uint32_t progress)
{
    return (int)((progress + PF_SKIM_COEFFICIENT) / PF_SKIM_BLOCK) - 1;
}

static inline bool pf_skim_has_ended(const pf_skim_lane *lane, uint32_t progress)
{
    return progress >= (PF_SKIM_BURST_BLOCKS + 1) * PF_SKIM_BLOCK - PF_SKIM_COEFFICIENT ||
           (uint16_t)progress >= lane->stop;
}
