#include "workers/codec/baseline/huffman.h"

#include "workers/base/size.h"

enum { LONGEST_DC_VALUE = 11, LONGEST_AC_VALUE = 10, SIXTEEN_ZEROS = 0xf0 };

static const pf_symbol invalid_symbol = {.length = 1, .advance = PF_NO_ADVANCE};

/* The symbol with the code `bits`. A value's first bit is 1 if it is positive. */
static inline pf_symbol make_symbol(const pf_code *code, unsigned bits, int length, bool positive)
{
    int meaning = code->meanings[(int)bits + code->offsets[length - 1]];
    int value_bits = meaning & 15;
    int advance = (meaning >> 4) + 1;
    if (value_bits > (code->is_dc ? LONGEST_DC_VALUE : LONGEST_AC_VALUE))
        return invalid_symbol;
    if (!code->is_dc && value_bits == 0 && meaning != SIXTEEN_ZEROS)
        advance = meaning == 0 ? PF_END_OF_BLOCK : PF_NO_ADVANCE;
    unsigned below_zero = positive ? 0 : (1U << value_bits) - 1;
    return (pf_symbol){(uint8_t)(length + value_bits), (uint8_t)advance,
                       (uint16_t)(-(bits << value_bits) - below_zero)};
}

pf_symbol pf_code_search(const pf_code *code, pf_window window)
{
    uint16_t next = (uint16_t)pf_window_peek(window, 16);
    uint16_t length = 1;
    for (int i = 0; i < 16; i++)
        length += next >= code->limits[i];
    if (length > 16)
        return invalid_symbol;
    bool positive = pf_window_peek(window, length + 1) & 1;
    return make_symbol(code, next >> (16 - length), length, positive);
}

static void fill_quick(pf_code *code, const uint8_t *counts)
{
    pf_symbol *entry = code->quick;
    unsigned bits = 0;
    for (int length = 1; length < PF_LOOKUP_BITS; length++, bits *= 2) {
        int half = PF_LOOKUP_SIZE >> (length + 1);
        for (int i = 0; i < counts[length - 1]; i++, bits++, entry += 2 * half) {
            pf_symbol negative = make_symbol(code, bits, length, false);
            pf_symbol positive = make_symbol(code, bits, length, true);
            for (int j = 0; j < half; j++) {
                entry[j] = negative;
                entry[half + j] = positive;
            }
        }
    }
    memset(entry, 0, (size_t)(code->quick + PF_LOOKUP_SIZE - entry) * sizeof *entry);
}

bool pf_code_build(pf_code *code, const uint8_t *spec, bool is_dc)
{
    code->meanings = spec + 16;
    code->is_dc = is_dc;
    int bits = 0;
    int count = 0;
    for (int length = 1; length <= 16; length++, bits *= 2) {
        code->offsets[length - 1] = count - bits;
        count += spec[length - 1];
        bits += spec[length - 1];
        if (bits >= 1 << length) /* no code may be all ones */
            return false;
        code->limits[length - 1] = (uint16_t)(bits << (16 - length));
    }
    for (int i = 0; is_dc && i < count; i++) {
        if (code->meanings[i] > 15)
            return false;
    }
    fill_quick(code, spec);
    return true;
}

static pf_step single_step(pf_symbol symbol)
{
    if (symbol.length == 0 || symbol.length > PF_LONGEST_STEP)
        return (pf_step){.advance = PF_NO_ADVANCE};
    bool ends = symbol.advance == PF_END_OF_BLOCK;
    uint8_t advance = ends ? 1 : symbol.advance;
    return (pf_step){symbol.length, advance, ends ? 63 : 0, 64 - symbol.length,
                     advance,       0,       symbol.bias};
}

static bool same_symbol(pf_symbol a, pf_symbol b)
{
    return memcmp(&a, &b, sizeof a) == 0;
}

/* Fills the steps that start with `lead`, whose bits are `lead_bits`. */
static void fill_pairs(pf_step *steps, pf_symbol lead, unsigned lead_bits, const pf_code *next_code)
{
    int lead_value = (int16_t)(lead_bits + lead.bias);
    int count = PF_LOOKUP_SIZE >> lead.length;
    int span = 1 << lead.length; /* of quick entries that agree in the bits that are left */
    for (int i = 0; i < count; i++) {
        pf_symbol next = next_code->quick[i * span];
        pf_step step = single_step(next);
        bool known = same_symbol(next, next_code->quick[i * span + span - 1]);
        if (!known || step.advance == PF_NO_ADVANCE || lead_value != (int8_t)lead_value ||
            lead.length + next.length > PF_LONGEST_STEP) {
            steps[i] = single_step(lead);
            continue;
        }
        step.length += lead.length;
        step.unused_bits -= lead.length;
        step.advance += lead.advance;
        step.lead_advance = lead.advance;
        step.lead_value = (int8_t)lead_value;
        step.bias -= lead_bits << next.length;
        steps[i] = step;
    }
}

void pf_steps_build(pf_step steps[PF_LOOKUP_SIZE], const pf_code *code, const pf_code *next_code)
{
    for (int i = 0; i < PF_LOOKUP_SIZE;) {
        pf_symbol symbol = code->quick[i];
        int left = PF_LOOKUP_BITS - symbol.length;
        if (symbol.length > 0 && left > 0 && symbol.advance < PF_END_OF_BLOCK) {
            fill_pairs(steps + i, symbol, (unsigned)i >> left, next_code);
            i += 1 << left;
        } else {
            steps[i++] = single_step(symbol);
        }
    }
}
