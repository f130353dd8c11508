#include "workers/codec/baseline/skim.h"

#include "workers/codec/baseline/skim_loop.h"

static const pf_skim_step no_step = {0}, needs_care = {UINT32_MAX};

/* Two steps as a vector, to which a symbol is added at once. */
typedef uint32_t two_steps __attribute__((vector_size(16), aligned(4), may_alias));

/* Tails are the steps for the bits that a first symbol leaves of a look-up. Those for n bits start
 * at index 1 << n, and those for none are at 0 and 1. */
typedef pf_skim_step tail_list[1 << PF_MOST_LOOKUP_BITS];

/* A step may go only so far beyond the bits that were looked up. */
static pf_skim_step single_step(pf_symbol symbol, int bits, pf_skim_step unknown)
{
    if (symbol.advance == PF_NO_ADVANCE ||
        symbol.length - bits > PF_LONGEST_STEP - PF_MOST_LOOKUP_BITS)
        return unknown;
    if (symbol.advance == PF_END_OF_BLOCK)
        return (pf_skim_step){PF_SKIM_COEFFICIENT + symbol.length, 63 * PF_SKIM_COEFFICIENT};
    return (pf_skim_step){(uint32_t)symbol.advance * PF_SKIM_COEFFICIENT + symbol.length};
}

static void fill_steps(pf_skim_step *steps, const pf_code *code, int bits, const tail_list tails,
                       pf_skim_step unknown)
{
    const pf_skim_step *end = steps + (1 << bits);
    int index = 0;
    for (int length = 1; length < bits; length++) {
        int count = 1 << (bits - length);
        for (int last = index + code->counts[length - 1]; index < last; index++, steps += count) {
            pf_symbol symbol = code->symbols[index][0];
            pf_skim_step first = single_step(symbol, bits, unknown);
            two_steps firsts = {first.progress, first.end_mask, first.progress, first.end_mask};
            bool leads = symbol.advance < PF_END_OF_BLOCK && symbol.length < bits;
            int start = leads ? 1 << (bits - symbol.length) : 0, mask = start - leads;
            for (int i = 0; i < count; i += 2)
                *(two_steps *)&steps[i] = firsts + *(const two_steps *)&tails[start + (i & mask)];
        }
    }
    for (int last = index + code->counts[bits - 1]; index < last; index++)
        *steps++ = single_step(code->symbols[index][0], bits, unknown);
    while (steps < end)
        *steps++ = unknown;
}

/* From a DC code and an AC code. */
static void build_tables(pf_skim_step *steps, const pf_table tables[2], const pf_code codes[2])
{
    tail_list tails;
    tails[0] = tails[1] = no_step;
    for (int bits = 1; bits < pf_table_bits(tables[1]); bits++)
        fill_steps(tails + (1 << bits), &codes[1], bits, tails, no_step);
    for (int i = 0; i < 2; i++)
        fill_steps(steps + tables[i], &codes[i], pf_table_bits(tables[i]), tails, needs_care);
}

static void run(pf_skimmer *skimmer)
{
    pf_run_skimmer(skimmer);
}

void pf_skimmer_init(pf_skimmer *skimmer, const pf_codebook *book, pf_simd simd)
{
    skimmer->book = book;
    skimmer->run = run;
#if defined(__x86_64__)
    if (simd != PF_SIMD_SCALAR)
        skimmer->run = pf_skimmer_run_avx2;
#else
    (void)simd;
#endif
    for (int i = 0; i < book->count; i += 2)
        build_tables(skimmer->steps, &book->tables[i], &book->codes[i]);
    for (int block = 0; block < PF_SKIM_BLOCKS; block++) {
        pf_table *table = &skimmer->table[63 + block * 64];
        uint32_t *room = &skimmer->room[63 + block * 64];
        pf_table ac_table = book->tables[book->of_block[block] + 1];
        for (uint32_t i = 0; i < 64; i++) {
            table[i] = ac_table;
            room[i] = (65 - i) * PF_SKIM_COEFFICIENT - 1;
        }
        skimmer->dc_codes[block] = pf_codebook_at(book, (size_t)block * 64);
        table[0] = book->tables[book->of_block[block]];
    }
}
