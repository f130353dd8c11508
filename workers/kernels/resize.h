/* The two passes of a resize, on planes of u8. Each output is a weighted sum of neighbouring inputs
 * (its taps) in exact integers, rounded and clamped. Both passes work in scratch, in whole vectors.
 */
#pragma once

#include <string.h>

#include "workers/base/simd.h"
#include "workers/base/size.h"

enum {
    PF_WEIGHT_BITS = 14,
    PF_WEIGHT_HALF = 1 << (PF_WEIGHT_BITS - 1),
    PF_FINE_BITS = 6,
    PF_BLOCK = 16,         /* outputs whose weights are stored together */
    PF_ACROSS_SLACK = 128, /* bytes after any tap that `across` may read */
    PF_DOWN_UNIT = 64,
};

/* In floats: each output has `count` taps, from its `first` on. */
typedef struct pf_taps {
    int count;
    const int32_t *first;
    const float (*weights)[PF_BLOCK]; /* [block][tap] */
} pf_taps;

/* An output's weights are PF_BLOCK apart, and each is followed by the next output's in its block.
 */
static inline const float *pf_tap_weights(const pf_taps *taps, size_t output)
{
    return (const float *)taps->weights + output / PF_BLOCK * PF_BLOCK * (size_t)taps->count +
           output % PF_BLOCK;
}

static inline float pf_tap_weight(const pf_taps *taps, size_t output, size_t tap)
{
    return pf_tap_weights(taps, output)[tap * PF_BLOCK];
}

/* Two neighbouring taps of each output in a block: what one multiply-add instruction takes. */
typedef struct pf_weight_pairs {
    int16_t of[PF_BLOCK][2];
} pf_weight_pairs;

/* A block of outputs whose weights are at most two pairs of shares of one, for a CPU that
 * multiplies bytes twice as fast as words. A weight is coarse << PF_FINE_BITS, plus fine. */
typedef struct pf_byte_block {
    uint8_t coarse[2][PF_BLOCK * 2], fine[2][PF_BLOCK * 2]; /* [pair] */
    uint16_t
        places[PF_BLOCK]; /* of an output's first two taps, from the lowest in its half block */
} pf_byte_block;

typedef struct pf_weights {
    int blocks;
    int pairs;                     /* of taps, for each output */
    int spread;                    /* the most that `first` varies within a block */
    int quad_spread;               /* and within a quarter of one */
    int octet_spread;              /* and within half of one */
    const int32_t *first;          /* each output's first tap; it never falls, or never rises */
    const pf_weight_pairs *values; /* [block][pair] */
    const pf_byte_block *bytes;    /* the same again, or NULL */
} pf_weights;

typedef struct pf_resize_kernels {
    /* Resizes one row of 1 or 3 planes. Those in `to` follow each other, in whole blocks. */
    void (*across)(uint8_t *to, const uint8_t *from, ptrdiff_t plane_stride, int planes,
                   const pf_weights *weights);

    /* Makes row `y` from its taps, 2 * pairs rows. `count` is a multiple of PF_DOWN_UNIT. */
    void (*down)(uint8_t *to, const uint8_t *const *rows, size_t count, const pf_weights *weights,
                 int y);

    /* If not NULL, it may set `bytes` to `room`, which has as many blocks as the weights. */
    void (*add_bytes)(pf_weights *weights, pf_byte_block *room);
} pf_resize_kernels;

extern const pf_resize_kernels pf_resize_scalar, pf_resize_avx2, pf_resize_avx512, pf_resize_neon;

const pf_resize_kernels *pf_resize_kernels_for(pf_simd simd);

/* Sets the spreads from `first`. */
void pf_measure_spreads(pf_weights *weights);

static inline bool pf_is_falling(const pf_weights *weights)
{
    return weights->first[0] > weights->first[weights->blocks * PF_BLOCK - 1];
}

/* The pairs of the block that holds `output`. */
static inline const pf_weight_pairs *pf_block_of(const pf_weights *weights, size_t output)
{
    return weights->values + output / PF_BLOCK * (size_t)weights->pairs;
}

/* An output's pair as one word, to be broadcast. */
static inline int32_t pf_pair_bits(const pf_weight_pairs *pairs, size_t output)
{
    int32_t bits;
    memcpy(&bits, pairs->of[output % PF_BLOCK], sizeof bits);
    return bits;
}
