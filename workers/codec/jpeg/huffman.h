/* Huffman codes.
 *
 * A block is a DC symbol and then AC symbols, until its 64 coefficients are passed or a symbol ends
 * it. A symbol is a code, which says how many zeros to pass and how many bits the next value has,
 * and then those bits. */
#pragma once

#include <stdbool.h>

#include "workers/base/size.h"
#include "workers/codec/jpeg/bits.h"

enum {
    PF_QUICK_BITS = 9,
    PF_LONGEST_DC_VALUE = 11,
    PF_LONGEST_AC_VALUE = 10,
    PF_LONGEST_SYMBOL = 16 + PF_LONGEST_DC_VALUE,
    PF_INVALID_SYMBOL = 256, /* its place, after all that a code can have */
};

/* Advances that are no count of coefficients. */
enum { PF_END_OF_BLOCK = 128, PF_NO_ADVANCE = 255 };

typedef struct pf_symbol {
    uint8_t length;  /* of code and value together */
    uint8_t advance; /* the zeros and the value; PF_NO_ADVANCE for an invalid code */
    uint16_t bias;   /* added to the symbol's bits, it cancels the code and extends the sign */
} pf_symbol;

typedef struct pf_code {
    const uint8_t *counts;               /* of the codes of 1, 2, ... bits */
    pf_symbol quick[1 << PF_QUICK_BITS]; /* length 0 where these bits do not show code and sign */
    uint16_t limits[16];                 /* the least 16 bits above all codes of 1, 2, ... bits */
    int offsets[17]; /* from a code of 1, 2, ... bits to its place in `symbols` */

    /* In order of code, each with a negative and with a positive value. */
    pf_symbol symbols[PF_INVALID_SYMBOL + 1][2];
} pf_code;

/* A `spec` is 16 counts and then the symbols' meanings. */
size_t pf_code_spec_size(const uint8_t *spec);
bool pf_code_is_valid(const uint8_t *spec, bool is_dc);

/* What a code's symbols may mean. The others are invalid. */
typedef struct pf_code_use {
    bool is_dc;
    int longest_value; /* in bits */
    bool has_runs;     /* an end of block has a value: how many blocks it ends */
} pf_code_use;

/* False if it is not a valid code. */
bool pf_code_build(pf_code *code, const uint8_t *spec, pf_code_use use);

/* Reads any symbol, without a branch. */
static inline pf_symbol pf_code_search(const pf_code *code, pf_window window)
{
    uint16_t next = (uint16_t)pf_window_peek(window, 16);
    uint16_t shorter = 0; /* the code's length, less 1 */
    for (int i = 0; i < 16; i++)
        shorter += next >= code->limits[i];
    uint64_t code_and_sign = pf_window_peek(window, shorter + 2U);
    int index = (int)(code_and_sign / 2) + code->offsets[shorter];
    return code->symbols[PF_MIN(index, PF_INVALID_SYMBOL)][code_and_sign % 2];
}

static inline pf_symbol pf_code_read(const pf_code *code, pf_window window)
{
    pf_symbol symbol = code->quick[pf_window_peek(window, PF_QUICK_BITS)];
    return symbol.length ? symbol : pf_code_search(code, window);
}

static inline int16_t pf_symbol_value(pf_symbol symbol, pf_window window)
{
    return (int16_t)(pf_window_peek(window, symbol.length) + symbol.bias);
}
