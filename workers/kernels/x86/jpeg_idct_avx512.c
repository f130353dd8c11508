/* The AVX2 method on two blocks at once, one in each half of the vectors. */
#include <immintrin.h>

#include "workers/kernels/inline.h"
#include "workers/kernels/jpeg_idct.h"

/* What the range checks gather over a run. */
typedef struct extremes {
    __m512i inputs[2]; /* the largest magnitude of each coefficient */
    __m512i outputs;   /* all of their bits */
} extremes;

/* Loads block `index` and the next, or the same one twice if it is the last. */
static inline void dequantize(const pf_idct_run *run, int index, __m512i pairs[4], extremes *seen)
{
    const int16_t *left = pf_idct_block(run, index);
    const int16_t *right = index + 1 < run->count ? left + run->second : left;
#pragma GCC unroll 2
    for (int i = 0; i < 2; i++) {
        __m512i steps = _mm512_load_si512(run->quant->steps + 32 * i);
        __m512i a = _mm512_load_si512(left + 32 * i);
        __m512i b = _mm512_load_si512(right + 32 * i);
        __m512i larger = _mm512_max_epu16(_mm512_abs_epi16(a), _mm512_abs_epi16(b));
        seen->inputs[i] = _mm512_max_epu16(seen->inputs[i], larger);
        a = _mm512_mullo_epi16(a, steps);
        b = _mm512_mullo_epi16(b, steps);
        pairs[2 * i] = _mm512_shuffle_i64x2(a, b, _MM_SHUFFLE(1, 0, 1, 0));
        pairs[2 * i + 1] = _mm512_shuffle_i64x2(a, b, _MM_SHUFFLE(3, 2, 3, 2));
    }
}

static inline bool in_range(const extremes *seen, const pf_quant *quant)
{
    return !(_mm512_cmpgt_epu16_mask(seen->inputs[0], _mm512_load_si512(quant->limits)) |
             _mm512_cmpgt_epu16_mask(seen->inputs[1], _mm512_load_si512(quant->limits + 32)) |
             _mm512_test_epi16_mask(seen->outputs, _mm512_set1_epi16(-PF_IDCT_OUTPUT_RANGE)));
}

static inline __m512i weigh(const __m512i pairs[4], int side, int sample, int pair)
{
    return _mm512_madd_epi16(pairs[pair],
                             _mm512_set1_epi32(pf_idct_weight_pair(side, sample, pair)));
}

PF_INLINE void pass(const __m512i pairs[4], int side, int shift, int offset, __m512i lines[8])
{
#pragma GCC unroll 4
    for (int i = 0; i < side / 2; i++) {
        int twin = i < side / 4 ? i : side / 2 - 1 - i;
        __m512i even = _mm512_sub_epi32(_mm512_set1_epi32(pf_idct_rounding(shift, offset)),
                                        weigh(pairs, side, twin, 0));
        even = twin == i ? _mm512_sub_epi32(even, weigh(pairs, side, twin, 1))
                         : _mm512_add_epi32(even, weigh(pairs, side, twin, 1));
        __m512i odd = _mm512_add_epi32(weigh(pairs, side, i, 2), weigh(pairs, side, i, 3));
        lines[i] = _mm512_srai_epi32(_mm512_add_epi32(even, odd), (unsigned)shift);
        lines[side - 1 - i] = _mm512_srai_epi32(_mm512_sub_epi32(even, odd), (unsigned)shift);
    }
}

/* From four rows of each block, their pairs 0 and 2 in `first`, and 1 and 3 in `second`. */
static inline void gather_pairs(const __m512i rows[4], __m512i *first, __m512i *second)
{
    __m512 upper = _mm512_castsi512_ps(_mm512_packs_epi32(rows[0], rows[1]));
    __m512 lower = _mm512_castsi512_ps(_mm512_packs_epi32(rows[2], rows[3]));
    *first = _mm512_castps_si512(_mm512_shuffle_ps(upper, lower, _MM_SHUFFLE(2, 0, 2, 0)));
    *second = _mm512_castps_si512(_mm512_shuffle_ps(upper, lower, _MM_SHUFFLE(3, 1, 3, 1)));
}

/* The pairs for the second pass: in each block, four rows from `top` and four from `bottom`. */
static inline void transpose(const __m512i top[4], const __m512i bottom[4], __m512i pairs[4])
{
    __m512i low_pairs = _mm512_setr_epi64(0, 1, 8, 9, 4, 5, 12, 13);
    __m512i high_pairs = _mm512_setr_epi64(2, 3, 10, 11, 6, 7, 14, 15);
    __m512i upper[2], lower[2];
    gather_pairs(top, &upper[0], &upper[1]);
    gather_pairs(bottom, &lower[0], &lower[1]);
#pragma GCC unroll 2
    for (int i = 0; i < 2; i++) {
        pairs[i] = _mm512_permutex2var_epi64(upper[i], low_pairs, lower[i]);
        pairs[i + 2] = _mm512_permutex2var_epi64(upper[i], high_pairs, lower[i]);
    }
}

/* From four columns, four samples of each row. */
static inline __m512i to_rows(const __m512i columns[4], extremes *seen)
{
    __m128i order = _mm_setr_epi8(0, 4, 8, 12, 1, 5, 9, 13, 2, 6, 10, 14, 3, 7, 11, 15);
    __m512i black = _mm512_set1_epi16(PF_IDCT_BLACK);
    __m512i left = _mm512_packs_epi32(columns[0], columns[1]);
    __m512i right = _mm512_packs_epi32(columns[2], columns[3]);
    seen->outputs |= left | right;
    __m512i bytes =
        _mm512_packus_epi16(_mm512_subs_epu16(left, black), _mm512_subs_epu16(right, black));
    return _mm512_shuffle_epi8(bytes, _mm512_broadcast_i32x4(order));
}

static inline void store_four_rows(__m512i rows, uint8_t *out, ptrdiff_t stride)
{
    _mm_storeu_si128((__m128i *)out, _mm512_castsi512_si128(rows));
    _mm_storeu_si128((__m128i *)(out + stride), _mm512_extracti32x4_epi32(rows, 1));
    _mm_storeu_si128((__m128i *)(out + 2 * stride), _mm512_extracti32x4_epi32(rows, 2));
    _mm_storeu_si128((__m128i *)(out + 3 * stride), _mm512_extracti32x4_epi32(rows, 3));
}

bool pf_idct_8_avx512(const pf_idct_run *run)
{
    const pf_idct_run r = *run;
    __m512i top = _mm512_setr_epi32(0, 16, 8, 24, 1, 17, 9, 25, 2, 18, 10, 26, 3, 19, 11, 27);
    __m512i bottom = _mm512_add_epi32(top, _mm512_set1_epi32(4));
    extremes seen = {0};
    for (int i = 0; i < r.count; i += 2) {
        __m512i pairs[4], lines[8];
        dequantize(&r, i, pairs, &seen);
        pass(pairs, 8, pf_idct_first_shift(8), 0, lines);
        transpose(lines, lines + 4, pairs);
        pass(pairs, 8, pf_idct_second_shift(8), PF_IDCT_CENTER, lines);

        __m512i left = to_rows(lines, &seen);
        __m512i right = to_rows(lines + 4, &seen);
        uint8_t *out = r.out + i * 8;
        store_four_rows(_mm512_permutex2var_epi32(left, top, right), out, r.stride);
        store_four_rows(_mm512_permutex2var_epi32(left, bottom, right), out + 4 * r.stride,
                        r.stride);
    }
    return in_range(&seen, r.quant);
}

/* Four rows leave the second pass half empty, so it takes two more blocks in place of a bottom. */
bool pf_idct_4_avx512(const pf_idct_run *run)
{
    const pf_idct_run r = *run;
    __m512i order = _mm512_setr_epi32(0, 8, 4, 12, 1, 9, 5, 13, 2, 10, 6, 14, 3, 11, 7, 15);
    extremes seen = {0};
    for (int i = 0; i < r.count; i += 4) {
        __m512i pairs[4], lines[8], more_lines[8];
        dequantize(&r, i, pairs, &seen);
        pass(pairs, 4, pf_idct_first_shift(4), 0, lines);
        dequantize(&r, i + 2 < r.count ? i + 2 : i, pairs, &seen);
        pass(pairs, 4, pf_idct_first_shift(4), 0, more_lines);
        transpose(lines, more_lines, pairs);
        pass(pairs, 4, pf_idct_second_shift(4), PF_IDCT_CENTER, lines);
        store_four_rows(_mm512_permutexvar_epi32(order, to_rows(lines, &seen)), r.out + i * 4,
                        r.stride);
    }
    return in_range(&seen, r.quant);
}
