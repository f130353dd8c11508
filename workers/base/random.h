/* Counter-based random numbers: a value depends on its key and its place in the stream, nothing
 * else. Every sample's bytes follow from these functions, so they must never change. */
#pragma once

#include <stdint.h>

#include "workers/base/shared_inline.h"

#define PF_GOLDEN_RATIO UINT64_C(0x9e3779b97f4a7c15)

/* SplitMix64's finaliser: a bijection in which every input bit reaches every output bit. */
PF_SHARED_INLINE uint64_t pf_mix(uint64_t bits)
{
    bits = (bits ^ (bits >> 30)) * UINT64_C(0xbf58476d1ce4e5b9);
    bits = (bits ^ (bits >> 27)) * UINT64_C(0x94d049bb133111eb);
    return bits ^ (bits >> 31);
}

/* An independent key for each `branch` of `key`. */
PF_SHARED_INLINE uint64_t pf_subkey(uint64_t key, uint64_t branch)
{
    return pf_mix(pf_mix(key + PF_GOLDEN_RATIO) ^ branch * PF_GOLDEN_RATIO);
}

/* A stream starts as `pf_random random = {key}`. */
typedef struct pf_random {
    uint64_t counter;
} pf_random;

PF_SHARED_INLINE uint64_t pf_random_bits(pf_random *random)
{
    return pf_mix(random->counter += PF_GOLDEN_RATIO);
}

/* Uniform in [0, bound), to within bound / 2^64. */
static inline uint64_t pf_random_below(pf_random *random, uint64_t bound)
{
    return (uint64_t)(((__uint128_t)pf_random_bits(random) * bound) >> 64);
}

/* Uniform in [0, 1). */
static inline double pf_random_unit(pf_random *random)
{
    return (double)(pf_random_bits(random) >> 11) * 0x1p-53;
}
