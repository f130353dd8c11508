#include "workers/codec/jpeg/huffman.h"

enum { SIXTEEN_ZEROS = 0xf0 };

static const pf_symbol invalid_symbol = {.length = 1, .advance = PF_NO_ADVANCE};

/* The symbol with the code `bits`. A value's first bit is 1 if it is positive. */
static inline void make_symbol(pf_symbol by_sign[2], int meaning, pf_code_use use, unsigned bits,
                               int length)
{
    int zeros = meaning >> 4, value_bits = meaning & 15;
    pf_symbol symbol = {(uint8_t)(length + value_bits), (uint8_t)(zeros + 1),
                        (uint16_t)(0 - (bits << value_bits))};
    bool is_valid = value_bits <= use.longest_value;
    if (value_bits == 0 && !use.is_dc && meaning != SIXTEEN_ZEROS) {
        symbol = (pf_symbol){(uint8_t)(length + zeros), PF_END_OF_BLOCK,
                             (uint16_t)((use.has_runs - bits) << zeros)};
        is_valid = zeros == 0 || use.has_runs;
    }
    by_sign[1] = is_valid ? symbol : invalid_symbol;
    symbol.bias -= (1U << value_bits) - 1;
    by_sign[0] = is_valid ? symbol : invalid_symbol;
}

static void fill_quick(pf_code *code)
{
    int size = 1 << PF_QUICK_BITS;
    pf_symbol *entry = code->quick;
    int index = 0;
    for (int length = 1; length < PF_QUICK_BITS; length++) {
        int copies = size >> (length + 1);
        for (int end = index + code->counts[length - 1]; index < end;
             index++, entry += 2 * copies) {
            uint32_t by_sign[2]; /* as words, which a compiler copies whole */
            memcpy(by_sign, code->symbols[index], sizeof by_sign);
            for (int i = 0; i < copies; i++) {
                memcpy(&entry[i], &by_sign[0], sizeof *entry);
                memcpy(&entry[copies + i], &by_sign[1], sizeof *entry);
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

bool pf_code_build(pf_code *code, const uint8_t *spec, pf_code_use use)
{
    if (!pf_code_is_valid(spec, use.is_dc))
        return false;
    code->counts = spec;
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
    fill_quick(code);
    return true;
}
