#include "workers/kernels/resize.h"

#include <immintrin.h>

#include "workers/kernels/inline.h"

PF_INLINE __m256i load_lanes(const uint8_t *low, const uint8_t *high)
{
    return _mm256_loadu2_m128i((const __m128i *)high, (const __m128i *)low);
}

PF_INLINE __m256i load(const void *from)
{
    return _mm256_loadu_si256(from);
}

PF_INLINE void store(void *to, __m256i vector)
{
    _mm256_storeu_si256(to, vector);
}

PF_INLINE __m256i pack_in_order(__m256i first, __m256i second)
{
    return _mm256_permute4x64_epi64(_mm256_packus_epi16(first, second), 0xd8);
}

PF_INLINE __m256i add_pair(__m256i sums, __m256i taps, __m256i weights)
{
    return _mm256_add_epi32(sums, _mm256_madd_epi16(taps, weights));
}

PF_INLINE __m256i to_levels(const __m256i sums[4])
{
    __m256i low = _mm256_packs_epi32(_mm256_srai_epi32(sums[0], PF_WEIGHT_BITS),
                                     _mm256_srai_epi32(sums[1], PF_WEIGHT_BITS));
    __m256i high = _mm256_packs_epi32(_mm256_srai_epi32(sums[2], PF_WEIGHT_BITS),
                                      _mm256_srai_epi32(sums[3], PF_WEIGHT_BITS));
    return _mm256_packus_epi16(low, high);
}

/* Eight outputs: half a block. */
typedef struct octet {
    const int32_t *first;
    const pf_weight_pairs *block;
    int lane, pairs;
} octet;

/* For when each four outputs' pairs lie within 16 bytes, so that one shuffle picks them. With
 * `one_load`, all their taps do. `start` is which of the four has the lowest. */
PF_INLINE void sum_near(__m256i sums[3], const uint8_t *from, ptrdiff_t plane_stride, int planes,
                        octet outputs, int start, bool one_load)
{
    const __m256i low_twice =
        _mm256_broadcastsi128_si256(_mm_setr_epi32(0x01000100, 0x05040504, 0x09080908, 0x0d0c0d0c));
    /* An output's two words index its first tap and the next; 0x80 clears their high bytes. */
    __m256i index = _mm256_shuffle_epi8(load(outputs.first), low_twice);
    index = _mm256_sub_epi16(
        index, _mm256_shuffle_epi8(index, _mm256_set1_epi16(0x0100 + 0x0404 * start)));
    index = _mm256_add_epi32(index, _mm256_set1_epi32((int32_t)0x80018000));

    const uint8_t *low = from + outputs.first[start];
    const uint8_t *high = from + outputs.first[start + 4];
#pragma GCC unroll 2
    for (int pair = 0; pair < outputs.pairs; pair++) {
        __m256i weight = load(outputs.block[pair].of[outputs.lane]);
#pragma GCC unroll 3
        for (int c = 0; c < planes; c++) {
            ptrdiff_t at = c * plane_stride + (one_load ? 0 : 2 * pair);
            __m256i taps = _mm256_shuffle_epi8(load_lanes(low + at, high + at), index);
            sums[c] = add_pair(sums[c], taps, weight);
        }
        if (one_load)
            index = _mm256_add_epi16(index, _mm256_set1_epi16(2));
    }
}

/* For any spacing: loads four pairs of each output, and transposes them. */
PF_INLINE __m256i sum_far(__m256i sums, const uint8_t *from, octet outputs)
{
    const __m256i zero = _mm256_setzero_si256();
    const int32_t *first = outputs.first;
    for (int pair = 0; pair < outputs.pairs; pair += 4, from += 8) {
        __m256i left = _mm256_unpacklo_epi16(load_lanes(from + first[0], from + first[4]),
                                             load_lanes(from + first[1], from + first[5]));
        __m256i right = _mm256_unpacklo_epi16(load_lanes(from + first[2], from + first[6]),
                                              load_lanes(from + first[3], from + first[7]));
        __m256i early = _mm256_unpacklo_epi32(left, right);
        __m256i late = _mm256_unpackhi_epi32(left, right);
        __m256i taps[4] = {_mm256_unpacklo_epi8(early, zero), _mm256_unpackhi_epi8(early, zero),
                           _mm256_unpacklo_epi8(late, zero), _mm256_unpackhi_epi8(late, zero)};
#pragma GCC unroll 4
        for (int i = 0; i < 4; i++) {
            if (pair + i < outputs.pairs)
                sums = add_pair(sums, taps[i], load(outputs.block[pair + i].of[outputs.lane]));
        }
    }
    return sums;
}

/* What 16 bytes hold of four outputs: all their taps, one pair of each, or not even that. */
typedef enum spacing { CLOSE, NEAR, FAR } spacing;

PF_INLINE void across_octets(uint8_t *to, const uint8_t *from, ptrdiff_t plane_stride, int planes,
                             pf_weights weights, int pairs, spacing kind)
{
    const __m256i half = _mm256_set1_epi32(PF_WEIGHT_HALF);
    const __m256i by_plane = _mm256_setr_epi32(0, 4, 1, 5, 2, 6, 3, 7);
    size_t width = (size_t)weights.blocks * PF_BLOCK;
    int start = pf_is_falling(&weights) ? 3 : 0;
    for (size_t x = 0; x < width; x += 8) {
        octet outputs = {weights.first + x, weights.values + x / PF_BLOCK * pairs, x % PF_BLOCK,
                         pairs};
        __m256i sums[4] = {half, half, half, half};
        if (kind == FAR) {
#pragma GCC unroll 3
            for (int c = 0; c < planes; c++)
                sums[c] = sum_far(half, from + c * plane_stride, outputs);
        } else {
            sum_near(sums, from, plane_stride, planes, outputs, start, kind == CLOSE);
        }
        __m256i levels = _mm256_permutevar8x32_epi32(to_levels(sums), by_plane);
        _mm_storeu_si64(to + x, _mm256_castsi256_si128(levels));
        if (planes == 3) {
            _mm_storeh_pi((__m64 *)(to + width + x),
                          _mm_castsi128_ps(_mm256_castsi256_si128(levels)));
            _mm_storeu_si64(to + 2 * width + x, _mm256_extracti128_si256(levels, 1));
        }
    }
}

PF_INLINE void down_pairs(uint8_t *restrict to, const uint8_t *const *rows, size_t count,
                          const pf_weight_pairs *block, int pairs, int y)
{
    const __m256i half = _mm256_set1_epi32(PF_WEIGHT_HALF);
    const __m256i zero = _mm256_setzero_si256();
    for (size_t x = 0; x < count; x += 32) {
        __m256i sums[4] = {half, half, half, half};
#pragma GCC unroll 2
        for (int pair = 0; pair < pairs; pair++) {
            __m256i weight = _mm256_set1_epi32(pf_pair_bits(block + pair, y));
            __m256i upper = load(rows[2 * pair] + x);
            __m256i lower = load(rows[2 * pair + 1] + x);
            __m256i left = _mm256_unpacklo_epi8(upper, lower);
            __m256i right = _mm256_unpackhi_epi8(upper, lower);
            sums[0] = add_pair(sums[0], _mm256_unpacklo_epi8(left, zero), weight);
            sums[1] = add_pair(sums[1], _mm256_unpackhi_epi8(left, zero), weight);
            sums[2] = add_pair(sums[2], _mm256_unpacklo_epi8(right, zero), weight);
            sums[3] = add_pair(sums[3], _mm256_unpackhi_epi8(right, zero), weight);
        }
        store(to + x, to_levels(sums));
    }
}

/* ---- With weights as bytes: the taps are made signed, and every sum fits a word. ---- */

/* Whether each output's weights are shares of one, which keeps its sums in range. */
static bool are_shares(const pf_weight_pairs *block, int pairs)
{
    __m256i flaws = _mm256_setzero_si256();
    for (int lane = 0; lane < PF_BLOCK; lane += 8) {
        __m256i left = _mm256_set1_epi32(1 << PF_WEIGHT_BITS);
        for (int pair = 0; pair < pairs; pair++) {
            left = add_pair(left, _mm256_set1_epi16(-1), load(block[pair].of[lane]));
            flaws |= _mm256_srai_epi16(load(block[pair].of[lane]), 15);
        }
        flaws |= left;
    }
    return _mm256_testz_si256(flaws, flaws);
}

static void split_pair(pf_byte_block *to, const pf_weight_pairs *block, int pair)
{
    __m256i coarse[2], fine[2];
    for (int i = 0; i < 2; i++) {
        __m256i whole = load(block[pair].of[8 * i]);
        coarse[i] =
            _mm256_min_epi16(_mm256_srli_epi16(whole, PF_FINE_BITS), _mm256_set1_epi16(UINT8_MAX));
        fine[i] = _mm256_sub_epi16(whole, _mm256_slli_epi16(coarse[i], PF_FINE_BITS));
    }
    store(to->coarse[pair], pack_in_order(coarse[0], coarse[1]));
    store(to->fine[pair], pack_in_order(fine[0], fine[1]));
}

static void add_bytes(pf_weights *weights, pf_byte_block *room)
{
    int start = pf_is_falling(weights) ? 7 : 0;
    for (int i = 0; i < weights->blocks; i++) {
        const pf_weight_pairs *block = weights->values + i * weights->pairs;
        const int32_t *first = weights->first + i * PF_BLOCK;
        if (weights->pairs > 2 || !are_shares(block, weights->pairs))
            return;
        for (int pair = 0; pair < weights->pairs; pair++)
            split_pair(&room[i], block, pair);
        for (int half = 0; half < PF_BLOCK; half += 8) {
            for (int x = half; x < half + 8; x++)
                room[i].places[x] = (uint16_t)((first[x] - first[half + start]) * 0x0101 + 0x0100);
        }
    }
    weights->bytes = room;
}

typedef struct byte_sums {
    __m256i coarse, fine;
} byte_sums;

/* The coarse sums start with the 128 that the taps lost, and a half for rounding. */
PF_INLINE byte_sums no_bytes(void)
{
    return (byte_sums){_mm256_set1_epi16((short)0x8080), _mm256_setzero_si256()};
}

PF_INLINE __m256i to_signed(__m256i taps)
{
    return taps ^ _mm256_set1_epi8(INT8_MIN);
}

PF_INLINE byte_sums add_byte_pair(byte_sums sums, __m256i taps, __m256i coarse, __m256i fine)
{
    return (byte_sums){_mm256_add_epi16(sums.coarse, _mm256_maddubs_epi16(coarse, taps)),
                       _mm256_add_epi16(sums.fine, _mm256_maddubs_epi16(fine, taps))};
}

PF_INLINE __m256i to_words(byte_sums sums)
{
    __m256i sum = _mm256_add_epi16(sums.coarse, _mm256_srai_epi16(sums.fine, PF_FINE_BITS));
    return _mm256_srli_epi16(sum, PF_WEIGHT_BITS - PF_FINE_BITS);
}

/* For three planes, when each eight outputs' pairs lie within 16 bytes. With `one_load`, all their
 * taps do. */
PF_INLINE void across_bytes(uint8_t *to, const uint8_t *from, ptrdiff_t plane_stride,
                            pf_weights weights, int pairs, bool one_load)
{
    size_t width = (size_t)weights.blocks * PF_BLOCK;
    const int32_t *lowest = weights.first + (pf_is_falling(&weights) ? 7 : 0);
    const pf_byte_block *block = weights.bytes;
    for (size_t x = 0; x < width; x += PF_BLOCK, block++) {
        const uint8_t *low = from + lowest[x], *high = from + lowest[x + 8];
        __m256i words[3];
#pragma GCC unroll 3
        for (int c = 0; c < 3; c++) {
            byte_sums sums = no_bytes();
#pragma GCC unroll 2
            for (int pair = 0; pair < pairs; pair++) {
                ptrdiff_t at = c * plane_stride + (one_load ? 0 : 2 * pair);
                __m256i index = _mm256_add_epi8(load(block->places),
                                                _mm256_set1_epi8((char)(one_load ? 2 * pair : 0)));
                __m256i taps =
                    _mm256_shuffle_epi8(to_signed(load_lanes(low + at, high + at)), index);
                sums =
                    add_byte_pair(sums, taps, load(block->coarse[pair]), load(block->fine[pair]));
            }
            words[c] = to_words(sums);
        }
        _mm256_storeu2_m128i((__m128i *)(to + width + x), (__m128i *)(to + x),
                             pack_in_order(words[0], words[1]));
        _mm_storeu_si128((__m128i *)(to + 2 * width + x),
                         _mm_packus_epi16(_mm256_castsi256_si128(words[2]),
                                          _mm256_extracti128_si256(words[2], 1)));
    }
}

PF_INLINE __m256i broadcast_pair(const uint8_t *weights, int y)
{
    return _mm256_broadcastw_epi16(_mm_loadu_si16(weights + y % PF_BLOCK * 2));
}

PF_INLINE void down_bytes(uint8_t *restrict to, const uint8_t *const *rows, size_t count,
                          const pf_byte_block *block, int pairs, int y)
{
    for (size_t x = 0; x < count; x += 32) {
        byte_sums left = no_bytes(), right = no_bytes();
#pragma GCC unroll 2
        for (int pair = 0; pair < pairs; pair++) {
            __m256i coarse = broadcast_pair(block->coarse[pair], y);
            __m256i fine = broadcast_pair(block->fine[pair], y);
            __m256i upper = to_signed(load(rows[2 * pair] + x));
            __m256i lower = to_signed(load(rows[2 * pair + 1] + x));
            left = add_byte_pair(left, _mm256_unpacklo_epi8(upper, lower), coarse, fine);
            right = add_byte_pair(right, _mm256_unpackhi_epi8(upper, lower), coarse, fine);
        }
        store(to + x, _mm256_packus_epi16(to_words(left), to_words(right)));
    }
}

/* ---- The choice of a loop ---- */

static void across(uint8_t *to, const uint8_t *from, ptrdiff_t plane_stride, int planes,
                   const pf_weights *weights)
{
    int pairs = weights->pairs;
    int room = (16 - weights->quad_spread) / 2; /* for so many pairs in a lane */
    int byte_room = weights->bytes && planes == 3 ? (16 - weights->octet_spread) / 2 : 0;
    if (byte_room >= 1 && pairs == 1)
        across_bytes(to, from, plane_stride, *weights, 1, true);
    else if (byte_room >= 2)
        across_bytes(to, from, plane_stride, *weights, 2, true);
    else if (byte_room == 1)
        across_bytes(to, from, plane_stride, *weights, 2, false);
    else if (planes == 1 && room < 1)
        across_octets(to, from, plane_stride, 1, *weights, pairs, FAR);
    else if (planes == 1)
        across_octets(to, from, plane_stride, 1, *weights, pairs, NEAR);
    else if (room < 1)
        across_octets(to, from, plane_stride, 3, *weights, pairs, FAR);
    else if (room < pairs)
        across_octets(to, from, plane_stride, 3, *weights, pairs, NEAR);
    else if (pairs == 1)
        across_octets(to, from, plane_stride, 3, *weights, 1, CLOSE);
    else if (pairs == 2)
        across_octets(to, from, plane_stride, 3, *weights, 2, CLOSE);
    else
        across_octets(to, from, plane_stride, 3, *weights, pairs, CLOSE);
}

static void down(uint8_t *to, const uint8_t *const *rows, size_t count, const pf_weights *weights,
                 int y)
{
    const pf_weight_pairs *block = pf_block_of(weights, y);
    if (weights->bytes && weights->pairs == 1)
        down_bytes(to, rows, count, weights->bytes + y / PF_BLOCK, 1, y);
    else if (weights->bytes)
        down_bytes(to, rows, count, weights->bytes + y / PF_BLOCK, 2, y);
    else if (weights->pairs == 2)
        down_pairs(to, rows, count, block, 2, y);
    else
        down_pairs(to, rows, count, block, weights->pairs, y);
}

const pf_resize_kernels pf_resize_avx2 = {across, down, add_bytes};
