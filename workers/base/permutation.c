#include "workers/base/permutation.h"

#include "workers/base/random.h"
#include "workers/base/size.h"

enum { SHUFFLE_BRANCH, SAMPLE_BRANCH, DRAW_BRANCH };
enum { LANES = 64 };

static void shuffle_table(pf_order *order, pf_random *random)
{
    for (int64_t i = 0; i < order->count; i++) {
        uint64_t other = pf_random_below(random, (uint64_t)i + 1);
        order->table[i] = order->table[other];
        order->table[other] = (uint8_t)i;
    }
}

void pf_order_init(pf_order *order, int64_t count, bool shuffled, uint64_t seed, int64_t epoch)
{
    uint64_t key = pf_subkey(seed, (uint64_t)epoch);
    *order =
        (pf_order){count, shuffled, pf_subkey(key, SAMPLE_BRANCH), pf_subkey(key, DRAW_BRANCH)};
    if (!shuffled)
        return;
    pf_random random = {pf_subkey(key, SHUFFLE_BRANCH)};
    if (count <= PF_ORDER_TABLE) {
        shuffle_table(order, &random);
        return;
    }
    int bits = 64 - __builtin_clzll((uint64_t)count - 1);
    order->low_bits = bits / 2;
    order->high_bits = bits - order->low_bits;
    for (int round = 0; round < PF_ORDER_ROUNDS; round++)
        order->round_keys[round] = pf_random_bits(&random);
}

static uint64_t scramble(uint64_t half, uint64_t key, int bits)
{
    uint64_t mixed = (half ^ key) * PF_GOLDEN_RATIO;
    return (mixed ^ mixed >> 32) * PF_GOLDEN_RATIO >> (64 - bits);
}

/* A Feistel network: a bijection on the numbers below the next power of two. The values are
 * independent, so going round by round lets the CPU overlap them. */
static void permute(const pf_order *order, uint64_t *values, int count)
{
    int low_bits = order->low_bits;
    uint64_t low_mask = (UINT64_C(1) << low_bits) - 1;
    for (int round = 0; round < PF_ORDER_ROUNDS; round += 2) {
        for (int i = 0; i < count; i++) {
            uint64_t value = values[i];
            value ^= scramble(value & low_mask, order->round_keys[round], order->high_bits)
                     << low_bits;
            values[i] = value ^ scramble(value >> low_bits, order->round_keys[round + 1], low_bits);
        }
    }
}

/* A value that lands past the last sample is permuted again until it does not, which keeps the
 * mapping one to one. */
static void walk_cycles(const pf_order *order, int64_t *indices, int count)
{
    uint64_t values[LANES];
    int places[LANES];
    for (int i = 0; i < count; i++) {
        values[i] = (uint64_t)indices[i];
        places[i] = i;
    }
    while (count > 0) {
        permute(order, values, count);
        int outside = 0;
        for (int i = 0; i < count; i++) {
            indices[places[i]] = (int64_t)values[i];
            values[outside] = values[i];
            places[outside] = places[i];
            outside += values[i] >= (uint64_t)order->count;
        }
        count = outside;
    }
}

void pf_order_map(const pf_order *order, int64_t *positions, int64_t count)
{
    if (!order->shuffled)
        return;
    if (order->count <= PF_ORDER_TABLE) {
        for (int64_t i = 0; i < count; i++)
            positions[i] = order->table[positions[i]];
        return;
    }
    for (int64_t done = 0; done < count; done += LANES)
        walk_cycles(order, positions + done, (int)PF_MIN(count - done, LANES));
}

void pf_order_fill(const pf_order *order, int64_t first, int64_t count, int64_t *indices)
{
    for (int64_t i = 0; i < count; i++)
        indices[i] = first + i;
    pf_order_map(order, indices, count);
}
