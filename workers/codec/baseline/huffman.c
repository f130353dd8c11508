#include "workers/codec/baseline/huffman.h"

#include <stdlib.h>

enum { SIXTEEN_ZEROS = 0xf0 };

static const pf_symbol invalid_symbol = {.length = 1, .advance = PF_NO_ADVANCE};

/* The symbol with the code `bits`. A value's first bit is 1 if it is positive. */
static void make_symbol(pf_symbol by_sign[2], int meaning, pf_code_use use, unsigned bits,
                        int length)
{
    int zeros = meaning >> 4, value_bits = meaning & 15;
    if (!use.is_dc && value_bits == 0 && meaning != SIXTEEN_ZEROS) {
        pf_symbol end = {(uint8_t)(length + zeros), PF_END_OF_BLOCK,
                         (uint16_t)((use.has_runs - bits) << zeros)};
        by_sign[0] = by_sign[1] = zeros == 0 || use.has_runs ? end : invalid_symbol;
    } else if (value_bits > use.longest_value) {
        by_sign[0] = by_sign[1] = invalid_symbol;
    } else {
        by_sign[0] = by_sign[1] = (pf_symbol){(uint8_t)(length + value_bits), (uint8_t)(zeros + 1),
                                              (uint16_t)(0 - (bits << value_bits))};
        by_sign[0].bias -= (1U << value_bits) - 1;
    }
}

static void fill_quick(pf_code *code, const uint8_t *counts)
{
    int size = 1 << code->lookup_bits;
    pf_symbol *entry = code->quick;
    int index = 0;
    for (int length = 1; length < code->lookup_bits; length++) {
        int copies = size >> (length + 1);
        for (int end = index + counts[length - 1]; index < end; index++, entry += 2 * copies) {
            pf_symbol negative = code->symbols[index][0], positive = code->symbols[index][1];
            for (int i = 0; i < copies; i++) {
                entry[i] = negative;
                entry[copies + i] = positive;
            }
        }
    }
    memset(entry, 0, (size_t)(code->quick + size - entry) * sizeof *entry);
}

size_t pf_code_spec_size(const uint8_t *spec)
{
    size_t size = 16;
    for (int length = 1; length <= 16; length++)
        size += spec[length - 1];
    return size;
}

bool pf_code_is_valid(const uint8_t *spec, bool is_dc)
{
    int covered = 0; /* of all strings of 16 bits, by the codes */
    for (int length = 1; length <= 16; length++)
        covered += spec[length - 1] << (16 - length);
    for (size_t i = 16, end = is_dc ? pf_code_spec_size(spec) : 0; i < end; i++) {
        if (spec[i] > 15)
            return false;
    }
    return covered < 1 << 16; /* no code may be all ones */
}

bool pf_code_build(pf_code *code, const uint8_t *spec, pf_code_use use, int lookup_bits)
{
    if (!pf_code_is_valid(spec, use.is_dc))
        return false;
    code->lookup_bits = lookup_bits;
    const uint8_t *meanings = spec + 16;
    int bits = 0;
    int index = 0;
    for (int length = 1; length <= 16; length++, bits *= 2) {
        code->offsets[length - 1] = index - bits;
        for (int end = index + spec[length - 1]; index < end; index++, bits++)
            make_symbol(code->symbols[index], meanings[index], use, (unsigned)bits, length);
        code->limits[length - 1] = (uint16_t)(bits << (16 - length));
    }
    code->offsets[16] = PF_INVALID_SYMBOL;
    code->symbols[PF_INVALID_SYMBOL][0] = code->symbols[PF_INVALID_SYMBOL][1] = invalid_symbol;
    fill_quick(code, spec);
    return true;
}

static inline pf_step single_step(pf_symbol symbol)
{
    if (symbol.length == 0 || symbol.length > PF_LONGEST_STEP || symbol.advance == PF_NO_ADVANCE)
        return (pf_step){.advance = PF_NO_ADVANCE};
    bool ends = symbol.advance == PF_END_OF_BLOCK;
    uint8_t advance = ends ? 1 : symbol.advance;
    return (pf_step){symbol.length, advance, ends ? 63 : 0, 64 - symbol.length,
                     advance,       0,       symbol.bias};
}

/* A step as one number, so that all of its small fields can be added at once. */
static uint64_t as_word(pf_step step)
{
    uint64_t word;
    memcpy(&word, &step, sizeof word);
    return word;
}

/* Lists the symbols that may follow a leading one, for each count of bits that it leaves. Those for
 * `left` bits start at index 1 << left, and are all zero where there is no fit. */
static void list_followers(pf_step *list, const pf_code *code)
{
    for (int left = 1; left < code->lookup_bits; left++) {
        int span = 1 << (code->lookup_bits - left); /* of quick entries that agree in those bits */
        int longest = PF_LONGEST_STEP - (code->lookup_bits - left);
        for (int i = 0; i < 1 << left; i++) {
            const pf_symbol *first = &code->quick[i * span];
            bool fits =
                memcmp(first, first + span - 1, sizeof *first) == 0 && first->length <= longest;
            pf_step step = single_step(fits ? *first : (pf_symbol){0});
            step.lead_advance = 0;
            list[(1 << left) + i] = step.length ? step : (pf_step){0};
        }
    }
}

/* Fills the steps that start with `lead`, whose bits are `lead_bits`. Whether a follower fits is
 * hard to predict, so masks do the choosing. */
static void fill_pairs(pf_step *steps, pf_symbol lead, unsigned lead_bits, const pf_step *followers,
                       int count)
{
    int8_t value = (int8_t)(lead_bits + lead.bias);
    uint64_t alone = as_word(single_step(lead));
    uint64_t change =
        as_word((pf_step){lead.length, lead.advance, .lead_advance = lead.advance, value}) -
        as_word((pf_step){.unused_bits = lead.length});
    for (int i = 0; i < count; i++) {
        const pf_step *next = &followers[i];
        uint64_t unpaired = -(uint64_t)(next->length == 0);
        uint64_t word = as_word(*next) + ((change & ~unpaired) | (alone & unpaired));
        memcpy(&steps[i], &word, sizeof word);
        steps[i].bias -= (lead_bits & ~unpaired) << next->length;
    }
}

static void fill_steps(pf_step *steps, const pf_code *code, const pf_step *list)
{
    for (int i = 0; i < 1 << code->lookup_bits;) {
        pf_symbol symbol = code->quick[i];
        int left = code->lookup_bits - symbol.length;
        if (symbol.length > 0 && left > 0 && symbol.advance < PF_END_OF_BLOCK &&
            abs((int16_t)((i >> left) + symbol.bias)) <= INT8_MAX) {
            fill_pairs(steps + i, symbol, (unsigned)i >> left, list + (1 << left), 1 << left);
            i += 1 << left;
        } else {
            steps[i++] = single_step(symbol);
        }
    }
}

void pf_steps_build(pf_step steps[2][PF_LOOKUP_SIZE], const pf_code *dc, const pf_code *ac)
{
    pf_step list[PF_LOOKUP_SIZE];
    list_followers(list, ac);
    fill_steps(steps[0], dc, list);
    fill_steps(steps[1], ac, list);
}
