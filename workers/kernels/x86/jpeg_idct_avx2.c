/* A block is four vectors of pairs, and a pass turns them into a vector for each line of output. */
#include <immintrin.h>

#include "workers/base/size.h"
#include "workers/kernels/inline.h"
#include "workers/kernels/jpeg_idct.h"

static inline __m256i load(const void *from)
{
    return _mm256_load_si256(from);
}

/* Sets bits in `excess` if a coefficient is over its limit. */
static inline void dequantize(const int16_t *block, const pf_quant *quant, __m256i pairs[4],
                              __m256i *excess)
{
#pragma GCC unroll 4
    for (int i = 0; i < 4; i++) {
        __m256i raw = load(block + 16 * i);
        *excess |= _mm256_subs_epu16(_mm256_abs_epi16(raw), load(quant->limits + 16 * i));
        pairs[i] = _mm256_mullo_epi16(raw, load(quant->steps + 16 * i));
    }
}

static inline __m256i weigh(const __m256i pairs[4], int side, int sample, int pair)
{
    return _mm256_madd_epi16(pairs[pair],
                             _mm256_set1_epi32(pf_idct_weight_pair(side, sample, pair)));
}

PF_INLINE void pass(const __m256i pairs[4], int side, int shift, int offset, __m256i lines[8])
{
#pragma GCC unroll 4
    for (int i = 0; i < side / 2; i++) {
        /* The even part has a mirror of its own, so its products serve twice. */
        int twin = i < (side + 2) / 4 ? i : side / 2 - 1 - i;
        __m256i even = _mm256_sub_epi32(_mm256_set1_epi32(pf_idct_rounding(shift, offset)),
                                        weigh(pairs, side, twin, 0));
        if (side > 2)
            even = twin == i ? _mm256_sub_epi32(even, weigh(pairs, side, twin, 1))
                             : _mm256_add_epi32(even, weigh(pairs, side, twin, 1));
        __m256i odd = _mm256_add_epi32(weigh(pairs, side, i, 2), weigh(pairs, side, i, 3));
        lines[i] = _mm256_srai_epi32(_mm256_add_epi32(even, odd), shift);
        lines[side - 1 - i] = _mm256_srai_epi32(_mm256_sub_epi32(even, odd), shift);
    }
}

/* From four rows, their pairs 0 and 2 in the halves of `first`, and 1 and 3 in those of `second`.
 */
static inline void gather_pairs(const __m256i rows[4], __m256i *first, __m256i *second)
{
    __m256 upper = _mm256_castsi256_ps(_mm256_packs_epi32(rows[0], rows[1]));
    __m256 lower = _mm256_castsi256_ps(_mm256_packs_epi32(rows[2], rows[3]));
    *first = _mm256_castps_si256(_mm256_shuffle_ps(upper, lower, _MM_SHUFFLE(2, 0, 2, 0)));
    *second = _mm256_castps_si256(_mm256_shuffle_ps(upper, lower, _MM_SHUFFLE(3, 1, 3, 1)));
}

/* Packs two vectors of outputs as levels above black, and merges their bits into `seen`. */
static inline __m256i levels(__m256i a, __m256i b, __m256i *seen)
{
    __m256i packed = _mm256_packs_epi32(a, b);
    *seen |= packed;
    return _mm256_subs_epu16(packed, _mm256_set1_epi16(PF_IDCT_BLACK));
}

static inline bool in_range(__m256i excess, __m256i seen)
{
    __m256i wrong = excess | (seen & _mm256_set1_epi16(-PF_IDCT_OUTPUT_RANGE));
    return _mm256_testz_si256(wrong, wrong);
}

/* From four columns, four samples of each row. */
static inline __m256i to_rows(const __m256i columns[4], __m256i *seen)
{
    __m256i order = _mm256_setr_epi8(0, 4, 8, 12, 1, 5, 9, 13, 2, 6, 10, 14, 3, 7, 11, 15, //
                                     0, 4, 8, 12, 1, 5, 9, 13, 2, 6, 10, 14, 3, 7, 11, 15);
    __m256i left = levels(columns[0], columns[1], seen);
    __m256i right = levels(columns[2], columns[3], seen);
    return _mm256_shuffle_epi8(_mm256_packus_epi16(left, right), order);
}

static inline void store_two_rows(__m128i rows, uint8_t *out, ptrdiff_t stride)
{
    _mm_storeu_si64(out, rows);
    _mm_storeh_pi((__m64 *)(out + stride), _mm_castsi128_ps(rows));
}

/* Transforms the columns, and leaves the results as pairs for the rows. */
PF_INLINE void columns_of_8(const int16_t *block, const pf_quant *quant, __m256i pairs[4],
                            __m256i *excess)
{
    __m256i inputs[4], lines[8], top[2], bottom[2];
    dequantize(block, quant, inputs, excess);
    pass(inputs, 8, pf_idct_first_shift(8), 0, lines);
    gather_pairs(lines, &top[0], &top[1]);
    gather_pairs(lines + 4, &bottom[0], &bottom[1]);
    pairs[0] = _mm256_permute2x128_si256(top[0], bottom[0], 0x20);
    pairs[1] = _mm256_permute2x128_si256(top[1], bottom[1], 0x20);
    pairs[2] = _mm256_permute2x128_si256(top[0], bottom[0], 0x31);
    pairs[3] = _mm256_permute2x128_si256(top[1], bottom[1], 0x31);
}

PF_INLINE void rows_of_8(const __m256i pairs[4], uint8_t *out, ptrdiff_t stride, __m256i *seen)
{
    __m256i lines[8];
    pass(pairs, 8, pf_idct_second_shift(8), PF_IDCT_CENTER, lines);
    __m256i left = to_rows(lines, seen);
    __m256i right = to_rows(lines + 4, seen);
    __m256i rows_0145 = _mm256_unpacklo_epi32(left, right);
    __m256i rows_2367 = _mm256_unpackhi_epi32(left, right);
    store_two_rows(_mm256_castsi256_si128(rows_0145), out, stride);
    store_two_rows(_mm256_castsi256_si128(rows_2367), out + 2 * stride, stride);
    store_two_rows(_mm256_extracti128_si256(rows_0145, 1), out + 4 * stride, stride);
    store_two_rows(_mm256_extracti128_si256(rows_2367, 1), out + 6 * stride, stride);
}

/* Multiplies the low half by the weights of `pair`, and the high half by those of pair + 2. */
static inline __m256i weigh_halves(__m256i halves, int sample, int pair)
{
    return _mm256_madd_epi16(
        halves, _mm256_setr_m128i(_mm_set1_epi32(pf_idct_weight_pair(4, sample, pair)),
                                  _mm_set1_epi32(pf_idct_weight_pair(4, sample, pair + 2))));
}

PF_INLINE void columns_of_4(const int16_t *block, const pf_quant *quant, __m256i pairs[4],
                            __m256i *excess)
{
    __m256i inputs[4], lines[8];
    dequantize(block, quant, inputs, excess);
    pass(inputs, 4, pf_idct_first_shift(4), 0, lines);
    gather_pairs(lines, &pairs[0], &pairs[1]);
}

PF_INLINE void rows_of_4(const __m256i pairs[4], uint8_t *out, ptrdiff_t stride, __m256i *seen)
{
    const int shift = pf_idct_second_shift(4);
    const __m128i order = _mm_setr_epi8(0, 8, 12, 4, 1, 9, 13, 5, 2, 10, 14, 6, 3, 11, 15, 7);
    __m256i outer = _mm256_add_epi32(weigh_halves(pairs[0], 0, 0), weigh_halves(pairs[1], 0, 1));
    __m256i inner = _mm256_add_epi32(weigh_halves(pairs[0], 1, 0), weigh_halves(pairs[1], 1, 1));
    __m256i even = _mm256_sub_epi32(_mm256_set1_epi32(pf_idct_rounding(shift, PF_IDCT_CENTER)),
                                    _mm256_permute2x128_si256(outer, inner, 0x20));
    __m256i odd = _mm256_permute2x128_si256(outer, inner, 0x31);
    __m256i columns_0312 = levels(_mm256_srai_epi32(_mm256_add_epi32(even, odd), shift),
                                  _mm256_srai_epi32(_mm256_sub_epi32(even, odd), shift), seen);

    __m128i rows = _mm_shuffle_epi8(_mm_packus_epi16(_mm256_castsi256_si128(columns_0312),
                                                     _mm256_extracti128_si256(columns_0312, 1)),
                                    order);
    _mm_storeu_si32(out, rows);
    _mm_storeu_si32(out + stride, _mm_srli_si128(rows, 4));
    _mm_storeu_si32(out + 2 * stride, _mm_srli_si128(rows, 8));
    _mm_storeu_si32(out + 3 * stride, _mm_srli_si128(rows, 12));
}

/* A block's chain of results is longer than a core looks ahead, so each pass goes over several
 * blocks before the next. */
PF_INLINE bool transform_run(pf_idct_run run, int side)
{
    enum { GROUP = 16 };
    __m256i excess = _mm256_setzero_si256(), seen = excess;
    for (int first = 0; first < run.count; first += GROUP) {
        __m256i pairs[GROUP][4];
        int count = PF_MIN(run.count - first, GROUP);
        for (int i = 0; i < count; i++) {
            const int16_t *block = pf_idct_block(&run, first + i);
            if (side == 8)
                columns_of_8(block, run.quant, pairs[i], &excess);
            else
                columns_of_4(block, run.quant, pairs[i], &excess);
        }
        for (int i = 0; i < count; i++) {
            uint8_t *out = run.out + (first + i) * side;
            if (side == 8)
                rows_of_8(pairs[i], out, run.stride, &seen);
            else
                rows_of_4(pairs[i], out, run.stride, &seen);
        }
    }
    return in_range(excess, seen);
}

bool pf_idct_8_avx2(const pf_idct_run *run)
{
    return transform_run(*run, 8);
}

bool pf_idct_4_avx2(const pf_idct_run *run)
{
    return transform_run(*run, 4);
}

bool pf_idct_2_avx2(const pf_idct_run *run)
{
    const pf_idct_run r = *run;
    const int shift = pf_idct_second_shift(2);
    const __m256i weights = _mm256_permute4x64_epi64(
        _mm256_castsi128_si256(_mm_loadu_si128((const __m128i *)pf_idct_weights_of(2, 0))),
        _MM_SHUFFLE(1, 1, 0, 0));
    __m256i excess = _mm256_setzero_si256(), seen = excess;
    for (int i = 0; i < r.count; i++) {
        __m256i pairs[4], lines[8];
        dequantize(pf_idct_block(&r, i), r.quant, pairs, &excess);
        pass(pairs, 2, pf_idct_first_shift(2), 0, lines);

        /* Each half gets a sum for each sample: the even part in one, the odd in the other. */
        __m256i sums = _mm256_madd_epi16(_mm256_packs_epi32(lines[0], lines[1]), weights);
        sums = _mm256_add_epi32(sums, _mm256_shuffle_epi32(sums, _MM_SHUFFLE(2, 3, 0, 1)));
        __m128i even = _mm_sub_epi32(_mm_set1_epi32(pf_idct_rounding(shift, PF_IDCT_CENTER)),
                                     _mm256_castsi256_si128(sums));
        __m128i odd =
            _mm_sign_epi32(_mm256_extracti128_si256(sums, 1), _mm_setr_epi32(1, -1, 1, -1));
        __m256i samples = _mm256_zextsi128_si256(_mm_srai_epi32(_mm_add_epi32(even, odd), shift));

        __m128i words = _mm256_castsi256_si128(levels(samples, samples, &seen));
        __m128i rows = _mm_packus_epi16(words, words);
        uint8_t *out = r.out + i * 2;
        _mm_storeu_si16(out, rows);
        _mm_storeu_si16(out + r.stride, _mm_srli_si128(rows, 2));
    }
    return in_range(excess, seen);
}
