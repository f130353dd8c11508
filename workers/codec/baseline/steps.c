#include "workers/codec/baseline/steps.h"

enum { LONGEST_LEAD_VALUE = 7 }; /* in bits */

/* Two steps as a vector, so that all of their fields can be added at once. */
typedef uint16_t two_steps __attribute__((vector_size(2 * sizeof(pf_step)), aligned(2), may_alias));

static const pf_step too_long = {.advance = PF_NO_ADVANCE};
static const pf_step no_follower = {.unused_bits = 64, .lead_advance = 1};

/* The symbols that may follow a leading one. Those for a lead that leaves `left` bits of a look-up
 * start at index 1 << left. */
typedef struct followers {
    pf_step steps[1 << PF_MOST_LOOKUP_BITS];
    pf_step scales[1 << PF_MOST_LOOKUP_BITS]; /* their bias is what a 1 counts for just before the
                                                 symbol */
} followers;

static uint64_t word_at(const pf_step *step)
{
    uint64_t word;
    memcpy(&word, step, sizeof word);
    return word;
}

static two_steps twice(pf_step step)
{
    return (two_steps)(uint64_t __attribute__((vector_size(16)))){word_at(&step), word_at(&step)};
}

/* A step may go only so far beyond the bits that were looked up. */
static pf_step single_step(pf_symbol symbol, int code_length)
{
    int unseen = symbol.length - code_length - 1;
    if (symbol.advance == PF_NO_ADVANCE || PF_MOST_LOOKUP_BITS + unseen > PF_LONGEST_STEP)
        return too_long;
    bool ends = symbol.advance == PF_END_OF_BLOCK;
    return (pf_step){symbol.length,      ends ? 1 : symbol.advance, ends ? 63 : 0,
                     64 - symbol.length, .lead_advance = 1,         .bias = symbol.bias};
}

static void fill(pf_step *steps, pf_step step, int count)
{
    uint64_t word = word_at(&step);
    for (int i = 0; i < count; i++)
        memcpy(&steps[i], &word, sizeof word);
}

/* Fills the steps that start with a symbol of one sign, which are `count` from `first` on. They go
 * through each of its values, and for each of those through all that may follow. */
static void fill_pairs(pf_step *steps, int first, int count, pf_symbol lead, int left,
                       const followers *list)
{
    const two_steps *next = (const two_steps *)&list->steps[1 << left];
    const two_steps *scales = (const two_steps *)&list->scales[1 << left];
    two_steps lone_bias = twice((pf_step){.bias = lead.bias});
    uint16_t lead_bits = (uint16_t)(first >> left);
    two_steps change = twice((pf_step){lead.length, lead.advance, .lead_advance = lead.advance - 1,
                                       (int8_t)(lead_bits + lead.bias)}) -
                       twice((pf_step){.unused_bits = lead.length});
    two_steps *out = (two_steps *)&steps[first];
    for (two_steps *end = out + count / 2; out < end; lead_bits++) {
        for (int i = 0; i < 1 << (left - 1); i++)
            *out++ = next[i] + change - scales[i] * lead_bits + (lone_bias & (scales[i] == 0));
        change += twice((pf_step){.lead_value = 1});
    }
}

/* Without a list, the steps are of one symbol each. */
static void fill_steps(pf_step *steps, const pf_code *code, int bits, const followers *list)
{
    int index = 0, at = 0;
    for (int length = 1; length < bits; length++) {
        int count = 1 << (bits - length - 1); /* of steps for each sign */
        for (int end = index + code->counts[length - 1]; index < end; index++) {
            for (int sign = 0; sign < 2; sign++, at += count) {
                pf_symbol symbol = code->symbols[index][sign];
                bool has_value = symbol.length > length;
                if (!list || symbol.advance >= PF_END_OF_BLOCK || symbol.length >= bits ||
                    symbol.length - length > LONGEST_LEAD_VALUE)
                    fill(steps + at, single_step(symbol, length), count);
                else if (has_value || sign == 0)
                    fill_pairs(steps, at, has_value ? count : 2 * count, symbol,
                               bits - symbol.length, list);
            }
        }
    }
    for (int end = index + code->counts[bits - 1]; index < end; index++) {
        pf_symbol symbol = code->symbols[index][0];
        steps[at++] = symbol.length > bits ? too_long : single_step(symbol, bits);
    }
    fill(steps + at, too_long, (1 << bits) - at);
}

/* With a bit less to look at, a symbol still shows where both values of that bit gave it. One of
 * 16 bits or more is left out, so that a scale is 0 just where there is no follower. */
static void list_followers(followers *list, const pf_step *singles, int bits)
{
    const pf_step *wider = singles;
    for (int count = 1 << (bits - 1); count > 1; wider = &list->steps[count], count /= 2) {
        for (int i = 0; i < count; i++) {
            unsigned length = wider[2 * i].length;
            uint64_t step = word_at(&wider[2 * i]);
            bool shows = (length - 1 < 15) & (step == word_at(&wider[2 * i + 1]));
            step = shows ? step : word_at(&no_follower);
            uint64_t scale = word_at(&(pf_step){.bias = 1}) * shows << length;
            memcpy(&list->steps[count + i], &step, sizeof step);
            memcpy(&list->scales[count + i], &scale, sizeof scale);
        }
    }
}

void pf_steps_build(pf_step *steps, const pf_table tables[2], const pf_code codes[2])
{
    followers list;
    fill_steps(steps + tables[1], &codes[1], pf_table_bits(tables[1]), NULL);
    list_followers(&list, steps + tables[1], pf_table_bits(tables[1]));
    for (int i = 0; i < 2; i++)
        fill_steps(steps + tables[i], &codes[i], pf_table_bits(tables[i]), &list);
}
