/* A thread's way through the Huffman codes. workers/codec/jpeg/huffman.h explains symbols. */
#pragma once

#include "workers/kernels/device/decode/task.cuh"

/* A symbol in 16 bits: the length of its code, that of its value, and the coefficients it passes.
 */
enum { VALUE_BITS_AT = 5, ADVANCE_AT = 9, END_OF_BLOCK = 64, INVALID = 127 };

/* Long codes start with ones, so a table has two halves: one by the next ten bits, and one by the
 * ten after six ones. */
enum { LOOKUP_BITS = 10, HALF_LOOKUP = 1 << LOOKUP_BITS, SIX_ONES = 0xfc00 };

typedef struct codebook {
    uint16_t lookup[6][2 * HALF_LOOKUP]; /* 0 where those bits do not show the code */
    uint32_t limits[6][17];              /* the least 16 bits above all codes of 0, 1, ... bits */
    int32_t shorter[6][17];              /* how many codes have fewer bits */
    uint8_t places[64];
} codebook;

PF_DEVICE void measure_codes(codebook *book, const task *job)
{
    const pf_wire_tables *tables = tables_of(job);
    PF_ACROSS_BLOCK (code, 2 * job->row.frame.components) {
        book->limits[code][0] = 0;
        for (int length = 1, total = 0; length <= 16; length++) {
            int count = tables->codes[code].counts[length - 1];
            book->limits[code][length] = book->limits[code][length - 1] + (count << (16 - length));
            book->shorter[code][length] = total;
            total += count;
        }
    }
    PF_ACROSS_BLOCK (i, 64) {
        book->places[i] = tables->places[i];
    }
}

/* The symbol that these 16 bits start with. */
PF_DEVICE unsigned search_symbol(const codebook *book, const task *job, int code, uint32_t bits)
{
    int length = 1;
    while (length <= 16 && bits >= book->limits[code][length])
        length++;
    if (length > 16)
        return 16 | INVALID << ADVANCE_AT;
    int index =
        book->shorter[code][length] + ((bits - book->limits[code][length - 1]) >> (16 - length));
    int meaning = tables_of(job)->codes[code].meanings[index];
    bool is_dc = code % 2 == 0;
    int zeros = meaning >> 4, value_bits = meaning & 15;
    if (value_bits > (is_dc ? 11 : 10) || (value_bits == 0 && zeros % 15 != 0))
        return length | INVALID << ADVANCE_AT;
    int advance = !is_dc && meaning == 0 ? END_OF_BLOCK : zeros + 1;
    return length | value_bits << VALUE_BITS_AT | advance << ADVANCE_AT;
}

PF_DEVICE int code_length(unsigned symbol)
{
    return symbol % (1 << VALUE_BITS_AT);
}

PF_DEVICE void fill_lookups(codebook *book, const task *job)
{
    PF_ACROSS_BLOCK (i, 2 * job->row.frame.components * 2 * HALF_LOOKUP) {
        int code = i / (2 * HALF_LOOKUP), at = i % (2 * HALF_LOOKUP);
        bool first_half = at < HALF_LOOKUP;
        unsigned symbol =
            search_symbol(book, job, code, first_half ? at << (16 - LOOKUP_BITS) : SIX_ONES | at);
        book->lookup[code][at] = first_half && code_length(symbol) > LOOKUP_BITS ? 0 : symbol;
    }
}

/* Any bits can be read: a flaw ends its block, and the last word repeats for ever. */
typedef struct reader {
    uint32_t position;
    uint32_t high, low, next; /* the word at the position, and two more */
    int block, passed;        /* in the MCU, and in that block */
    uint32_t dc[3];           /* of each component's last block; only the low 16 bits count */
    bool flawed;
} reader;

PF_DEVICE uint32_t word_at(const task *job, uint32_t index)
{
    const uint32_t *words = (const uint32_t *)(job->payload + job->row.scan.words_at);
    return words[PF_MIN(index, (uint32_t)job->row.scan.word_count - 1)];
}

/* At the start of an MCU, with DC values of 0. */
PF_DEVICE reader reader_at(const task *job, uint32_t position)
{
    reader in = {position, PF_FROM_BIG_ENDIAN(word_at(job, position / 32)),
                 PF_FROM_BIG_ENDIAN(word_at(job, position / 32 + 1)),
                 word_at(job, position / 32 + 2)};
    return in;
}

/* The next word is swapped only when it is needed, so that nothing waits for its load. */
PF_DEVICE void skip_bits(reader *in, const task *job, int count)
{
    bool leaves_word = in->position % 32 + count >= 32;
    in->position += count;
    if (leaves_word) {
        in->high = in->low;
        in->low = PF_FROM_BIG_ENDIAN(in->next);
        in->next = word_at(job, in->position / 32 + 2);
    }
}

/* Returns the value of the last coefficient that the symbol passes. */
PF_DEVICE int read_symbol(reader *in, const codebook *book, const task *job)
{
    uint32_t window = (uint32_t)(((uint64_t)in->high << 32 | in->low) << in->position % 32 >> 32);
    uint32_t bits = window >> 16;
    bool is_dc = in->passed == 0;
    int component = component_of(&job->row.frame, in->block);
    int code = 2 * component + !is_dc;
    unsigned symbol = book->lookup[code][bits >= SIX_ONES ? bits % (2 * HALF_LOOKUP)
                                                          : bits >> (16 - LOOKUP_BITS)];
    if (!symbol)
        symbol = search_symbol(book, job, code, bits);

    int value_bits = symbol >> VALUE_BITS_AT & 15, advance = symbol >> ADVANCE_AT;
    window <<= code_length(symbol);
    int value = (int)((uint64_t)window << value_bits >> 32);
    if (window >> 31 == 0)
        value -= (1 << value_bits) - 1;
    skip_bits(in, job, code_length(symbol) + value_bits);
    in->passed += advance;
    in->flawed |= in->passed > 64 && advance != END_OF_BLOCK;

    /* An index that varies would put the reader in local memory. */
    PF_UNROLL
    for (int i = 0; i < 3; i++) {
        if (is_dc && i == component)
            value = (int16_t)(in->dc[i] += value);
    }
    return value;
}

/* Moves on to the next block if the last symbol ended one. True if that starts an MCU. */
PF_DEVICE bool reaches_mcu(reader *in, const task *job)
{
    if (in->passed < 64)
        return false;
    in->passed = 0;
    in->block = in->block + 1 < job->row.frame.mcu_blocks ? in->block + 1 : 0;
    return in->block == 0;
}
