/* The look-up tables of the lanes that decode. Most files have codes of their own, so these are
 * built anew for each visit. */
#pragma once

#include "workers/codec/baseline/codebook.h"

/* What one look-up decodes: a symbol, perhaps after a short leading one. The loop loads each field
 * by itself, which takes fewer instructions than unpacking a word. */
typedef struct pf_step {
    uint8_t length;       /* of both */
    uint8_t advance;      /* of both, counting 1 for an end of block; PF_NO_ADVANCE if too long */
    uint8_t end_mask;     /* 63 if the block ends, else 0 */
    uint8_t unused_bits;  /* 64 - length */
    uint8_t lead_advance; /* with no leading symbol, 1, and its value is 0 */
    int8_t lead_value;
    uint16_t bias;
} pf_step;

/* Builds the tables of a DC code and an AC code. The first must be no wider than the second. */
void pf_steps_build(pf_step *steps, const pf_table tables[2], const pf_code codes[2]);
