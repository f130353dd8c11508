/* An epoch's order: which sample stands at each position. It is computed, not stored, so it costs
 * the same for ten samples and for ten billion. Stored runs depend on it: it must never change. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum { PF_ORDER_ROUNDS = 8, PF_ORDER_TABLE = 256 };

typedef struct pf_order {
    int64_t count;
    bool shuffled;
    uint64_t sample_key; /* each position's random key is a subkey of this */
    uint64_t draw_key;   /* for the sampler's own choices */
    int low_bits, high_bits;
    union {
        uint64_t round_keys[PF_ORDER_ROUNDS];
        uint8_t table[PF_ORDER_TABLE]; /* a Feistel network on a few bits is visibly uneven */
    };
} pf_order;

void pf_order_init(pf_order *order, int64_t count, bool shuffled, uint64_t seed, int64_t epoch);

/* Replaces each of `count` positions by the sample that stands there. */
void pf_order_map(const pf_order *order, int64_t *positions, int64_t count);

/* The samples at `count` positions from `first`. */
void pf_order_fill(const pf_order *order, int64_t first, int64_t count, int64_t *indices);
