/* Sets of a block's coefficients, in zigzag order from the highest bit down. Where `pdep` is true,
 * the CPU's instruction of that name takes the place of a loop. */
#pragma once

#ifdef __AVX2__
#include <immintrin.h>
#endif

#include "workers/kernels/inline.h"
#include "workers/kernels/jpeg_idct.h"

PF_INLINE uint64_t pf_mask_of(int k)
{
    return UINT64_C(1) << 63 >> k;
}

PF_INLINE uint64_t pf_mask_range(int first, int last)
{
    return UINT64_MAX >> first & UINT64_MAX << (63 - last);
}

PF_INLINE int pf_mask_count(uint64_t mask)
{
    return __builtin_popcountll(mask);
}

/* The `nth` coefficient of a set, counted from 1, or none if it has fewer. */
PF_INLINE uint64_t pf_mask_nth(uint64_t mask, int nth, bool pdep)
{
#ifdef __AVX2__
    if (pdep) {
        int after = pf_mask_count(mask) - nth;
        return after < 0 ? 0 : _pdep_u64(UINT64_C(1) << after, mask);
    }
#endif
    (void)pdep;
    if (nth > 16)
        return 0;
    for (; mask && nth > 1; nth--)
        mask ^= pf_mask_of(__builtin_clzll(mask));
    return mask ? pf_mask_of(__builtin_clzll(mask)) : 0;
}

/* `choices` has a bit for each coefficient of a set, and its lowest is for the last. */
PF_INLINE uint64_t pf_mask_choose(uint64_t mask, uint64_t choices, bool pdep)
{
#ifdef __AVX2__
    if (pdep)
        return _pdep_u64(choices, mask);
#endif
    (void)pdep;
    uint64_t chosen = 0;
    for (; choices; choices >>= 1, mask &= mask - 1)
        chosen |= mask & -mask & -(choices & 1);
    return chosen;
}

#ifdef __AVX2__

/* The inverse of pf_idct_places, as bits of a mask. */
#define PF_MASK_BITS(X)                                                                            \
    X(0), X(10), X(14), X(39), X(5), X(23), X(27), X(52), X(1), X(19), X(6), X(32), X(15), X(45),  \
        X(28), X(54), X(3), X(21), X(25), X(50), X(12), X(37), X(41), X(59), X(8), X(34), X(17),   \
        X(47), X(30), X(56), X(43), X(61), X(2), X(9), X(16), X(31), X(7), X(18), X(29), X(44),    \
        X(4), X(11), X(13), X(24), X(26), X(40), X(42), X(53), X(20), X(35), X(46), X(57), X(33),  \
        X(48), X(55), X(62), X(22), X(36), X(38), X(49), X(51), X(58), X(60), X(63)
#define PF_MASK_BYTE(k) ((63 - (k)) / 8)
#define PF_MASK_BIT(k) (1 << (63 - (k)) % 8)

/* Moves the coefficients of a set, none of which is zero, away from zero. */
PF_INLINE void pf_mask_enlarge(int16_t *block, uint64_t mask, int amount)
{
    alignas(32) static const uint16_t bytes[64] = {PF_MASK_BITS(PF_MASK_BYTE)};
    alignas(32) static const uint16_t bits[64] = {PF_MASK_BITS(PF_MASK_BIT)};
    __m256i masks = _mm256_set1_epi64x((long long)mask);
#pragma GCC unroll 4
    for (int i = 0; i < 4; i++) {
        __m256i *values = (__m256i *)block + i;
        __m256i chosen =
            _mm256_shuffle_epi8(masks, ((const __m256i *)bytes)[i]) & ((const __m256i *)bits)[i];
        __m256i amounts = _mm256_sign_epi16(_mm256_set1_epi16((short)amount), chosen);
        *values = _mm256_add_epi16(*values, _mm256_sign_epi16(amounts, *values));
    }
}

#else

PF_INLINE void pf_mask_enlarge(int16_t *block, uint64_t mask, int amount)
{
    for (; mask; mask &= mask - 1) {
        int16_t *value = &block[pf_idct_places[63 - __builtin_ctzll(mask)]];
        *value = (int16_t)(*value + (*value >> 15 | 1) * amount);
    }
}

#endif
