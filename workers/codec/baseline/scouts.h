/* Skimming several parts of a scan at once, with nothing known about them.
 *
 * A scout starts at any bit and reads as if an MCU began there. It reads nonsense at first, but
 * Huffman codes fall back into step by themselves, usually within a few MCUs. Each note that it
 * takes says "if an MCU starts here, it ends there", which holds whether or not one does. */
#pragma once

#include "workers/codec/baseline/skim.h"

typedef struct pf_mcu_note {
    uint32_t start, end;
    int16_t dc_change[PF_MOST_COMPONENTS];
} pf_mcu_note;

typedef struct pf_scout {
    pf_mcu_note *notes, *notes_end; /* in order of position */
    uint32_t position;              /* where its burst started */
    uint32_t target;                /* it is to get at least this far */
    const uint32_t *next_restart;
    bool idle;
} pf_scout;

typedef struct pf_scouts {
    const pf_frame *frame;
    const pf_scan *scan;
    pf_skimmer *skimmer;
    pf_scout scout[PF_SKIM_LANES];
    int capacity; /* of each one's notes */

    /* The notes that have not been passed yet */
    int reading;
    const pf_mcu_note *next, *end;
} pf_scouts;

size_t pf_scouts_scratch(const pf_frame *frame);
void pf_scouts_init(pf_scouts *scouts, const pf_frame *frame, const pf_scan *scan,
                    const pf_codebook *book, pf_simd simd, pf_arena *scratch);

const pf_mcu_note *pf_scouts_search(pf_scouts *scouts, uint32_t position);

/* The note on the MCU at `position`, or NULL. Positions must rise from call to call. */
static inline const pf_mcu_note *pf_scouts_ask(pf_scouts *scouts, uint32_t position)
{
    if (scouts->next != scouts->end && scouts->next->start == position)
        return scouts->next++;
    return pf_scouts_search(scouts, position);
}
