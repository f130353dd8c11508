/* A baseline file's Huffman codes, as the loops that read them see them.
 *
 * Each symbol's position depends on the one before, which leaves most of a core idle, so several
 * lanes read different parts of the scan in one loop. A lane runs a burst of a few MCUs, and its
 * owner then takes the results and sends it on. It counts coefficients through the whole burst, and
 * that count picks the next look-up table, so the end of a block takes no branch. */
#pragma once

#include "workers/codec/jpeg/huffman.h"
#include "workers/codec/jpeg/scan.h"

enum {
    PF_MOST_LOOKUP_BITS = 11,
    PF_STEPS_PER_WINDOW = 3,
    PF_LONGEST_STEP = PF_WINDOW_BITS / PF_STEPS_PER_WINDOW, /* in bits */

    /* The blocks of a burst, which are a whole number of MCUs of any kind, and how many more a lane
     * may get through. */
    PF_BURST_BLOCKS = 48,
    PF_SKIM_BURST_BLOCKS = 24,
    PF_OVERRUN_BLOCKS = PF_STEPS_PER_WINDOW,
    PF_LANE_BLOCKS = PF_BURST_BLOCKS + PF_OVERRUN_BLOCKS,
    PF_LONGEST_BLOCK = 64 * PF_LONGEST_SYMBOL, /* in bits */

    PF_MOST_CODES = 2 * PF_MOST_COMPONENTS,
    PF_MOST_STEPS = PF_MOST_CODES * (64 + (1 << PF_MOST_LOOKUP_BITS)), /* in all the tables */
};

/* Where a code's look-up table starts in an array of steps. The tables are so placed that the low
 * six bits of that number are also the shift that leaves a window's index in the table. */
typedef uint16_t pf_table;

static inline int pf_table_bits(pf_table table)
{
    return 64 - table % 64;
}

static inline size_t pf_table_look_up(size_t table, pf_window window)
{
    return table + (window >> table % 64);
}

typedef struct pf_codebook {
    /* A DC and then an AC code for each component that does not share those of the one before. */
    int count;
    pf_code codes[PF_MOST_CODES];
    pf_table tables[PF_MOST_CODES];
    uint8_t of_block[PF_LANE_BLOCKS]; /* the number of a block's DC code */
} pf_codebook;

/* False if one of the frame's codes is invalid. */
bool pf_codebook_init(pf_codebook *book, const pf_frame *frame);

/* The code of the symbol that starts at a burst's `index`th coefficient. */
static inline const pf_code *pf_codebook_at(const pf_codebook *book, size_t index)
{
    return &book->codes[book->of_block[index / 64] + (index % 64 != 0)];
}

/* What a lane needs of a symbol that its tables do not hold. */
typedef struct pf_rare_symbol {
    int length, value;
    size_t last;    /* the coefficient that it leads to, or the block's last */
    uint64_t flaws; /* the block's bit, for an invalid code or too many coefficients */
} pf_rare_symbol;

static inline pf_rare_symbol pf_codebook_read(const pf_codebook *book, size_t index,
                                              pf_window window)
{
    pf_symbol symbol = pf_code_search(pf_codebook_at(book, index), window);
    size_t last = index + symbol.advance - 1;
    bool flawed = (last > (index | 63)) & (symbol.advance != PF_END_OF_BLOCK);
    return (pf_rare_symbol){symbol.length, pf_symbol_value(symbol, window),
                            PF_MIN(last, index | 63), (uint64_t)flawed << index / 64};
}

static inline bool pf_any_flawed(uint64_t flaws, int first_block, int blocks)
{
    return (flaws >> first_block & ((UINT64_C(1) << blocks) - 1)) != 0;
}
