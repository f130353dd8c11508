/* Eight samples at a time. A row of taps is a run of bytes, which is fetched four at a time. */
#include <immintrin.h>
#include <string.h>

#include "workers/kernels/inline.h"
#include "workers/kernels/warp.h"

enum { LANES = 8 };

/* One coordinate of eight points: of 0, 1, 4 and 5, and of the rest, as a shuffle joins them. */
typedef struct coordinates {
    __m256i first, second;
} coordinates;

PF_INLINE coordinates advance(coordinates from, int64_t distance)
{
    __m256i by = _mm256_set1_epi64x(distance);
    return (coordinates){_mm256_add_epi64(from.first, by), _mm256_add_epi64(from.second, by)};
}

PF_INLINE coordinates spread(int64_t start, int64_t step)
{
    return (coordinates){
        _mm256_setr_epi64x(start, start + step, start + 4 * step, start + 5 * step),
        _mm256_setr_epi64x(start + 2 * step, start + 3 * step, start + 6 * step, start + 7 * step)};
}

PF_INLINE coordinates listed(const int64_t *list)
{
    const __m128i_u *pairs = (const __m128i_u *)list;
    return (coordinates){_mm256_loadu2_m128i(pairs + 2, pairs),
                         _mm256_loadu2_m128i(pairs + 3, pairs + 1)};
}

PF_INLINE __m256i whole_parts(coordinates at)
{
    return (__m256i)_mm256_shuffle_ps((__m256)at.first, (__m256)at.second, 0xdd);
}

PF_INLINE __m256 fractions(coordinates at)
{
    __m256i bits = (__m256i)_mm256_shuffle_ps((__m256)at.first, (__m256)at.second, 0x88);
    return _mm256_cvtepi32_ps(_mm256_srli_epi32(bits, 8)) * 0x1p-24F;
}

PF_INLINE __m256i word_everywhere(const uint8_t *at)
{
    int32_t word;
    memcpy(&word, at, sizeof word);
    return _mm256_set1_epi32(word);
}

/* Plain loads: the gather instruction is slower on AMD, and on Intel since its Downfall fix. */
PF_INLINE __m256i gather(const uint8_t *base, const uint32_t offsets[LANES])
{
    __m256i pairs[4];
#pragma GCC unroll 4
    for (size_t i = 0; i < 4; i++)
        pairs[i] = _mm256_blend_epi32(word_everywhere(base + offsets[2 * i]),
                                      word_everywhere(base + offsets[2 * i + 1]), 0xaa);
    return _mm256_blend_epi32(_mm256_blend_epi32(pairs[0], pairs[1], 0xcc),
                              _mm256_blend_epi32(pairs[2], pairs[3], 0xcc), 0xf0);
}

PF_INLINE __m256i byte_of(const __m256i *words, int byte)
{
    return _mm256_and_si256(_mm256_srli_epi32(words[byte / 4], byte % 4 * 8),
                            _mm256_set1_epi32(255));
}

PF_INLINE __m256 blend(const __m256 *values, int taps, __m256 t)
{
    return taps == 2 ? PF_LINEAR(values[0], values[1], t)
                     : PF_CUBIC(values[0], values[1], values[2], values[3], t);
}

PF_INLINE void interpolate(__m256i levels[3], const pf_warp_line *line, int channels, int taps,
                           const uint32_t offsets[LANES], __m256 across, __m256 down)
{
    __m256 rows[3][4];
#pragma GCC unroll 4
    for (int y = 0; y < taps; y++) {
        __m256i words[3];
#pragma GCC unroll 3
        for (int byte = 0; byte < taps * channels; byte += 4)
            words[byte / 4] =
                gather(line->pixels + (ptrdiff_t)y * line->row_stride + byte, offsets);
#pragma GCC unroll 3
        for (int c = 0; c < channels; c++) {
            __m256 values[4];
#pragma GCC unroll 4
            for (int x = 0; x < taps; x++)
                values[x] = _mm256_cvtepi32_ps(byte_of(words, x * channels + c));
            rows[c][y] = blend(values, taps, across);
        }
    }
#pragma GCC unroll 3
    for (int c = 0; c < channels; c++)
        levels[c] = _mm256_cvttps_epi32(blend(rows[c], taps, down));
}

/* Clamps, and stores eight bytes in each plane. */
PF_INLINE void store(uint8_t *to, ptrdiff_t plane_stride, const __m256i levels[3], int channels)
{
    __m256i bytes = _mm256_packus_epi16(_mm256_packs_epi32(levels[0], levels[1]),
                                        _mm256_packs_epi32(levels[2], levels[2]));
    bytes = _mm256_permutevar8x32_epi32(bytes, _mm256_setr_epi32(0, 4, 1, 5, 2, 6, 3, 7));
    __m128i low = _mm256_castsi256_si128(bytes);
    _mm_storeu_si64(to, low);
    if (channels == 3) {
        _mm_storeu_si64(to + plane_stride, _mm_unpackhi_epi64(low, low));
        _mm_storeu_si64(to + 2 * plane_stride, _mm256_extracti128_si256(bytes, 1));
    }
}

PF_INLINE void sample_line(uint8_t *to, ptrdiff_t plane_stride, pf_warp_line line, int channels,
                           int taps)
{
    coordinates first_x = spread(line.start.x, line.step.x);
    coordinates first_y = spread(line.start.y, line.step.y);
    for (int next = 0; next < line.count; next += LANES) {
        int i = next + LANES <= line.count ? next : line.count - LANES; /* the last may overlap */
        coordinates x = line.xs ? listed(line.xs + i) : advance(first_x, i * line.step.x);
        coordinates y = line.xs ? listed(line.ys + i) : advance(first_y, i * line.step.y);
        uint32_t offsets[LANES];
        _mm256_storeu_si256(
            (__m256i *)offsets,
            _mm256_add_epi32(_mm256_mullo_epi32(whole_parts(y), _mm256_set1_epi32(line.row_stride)),
                             _mm256_mullo_epi32(whole_parts(x), _mm256_set1_epi32(channels))));
        __m256i levels[3] = {0};
        if (taps == 1) {
            __m256i words = gather(line.pixels, offsets);
#pragma GCC unroll 3
            for (int c = 0; c < channels; c++)
                levels[c] = byte_of(&words, c);
        } else {
            interpolate(levels, &line, channels, taps, offsets, fractions(x), fractions(y));
        }
        store(to + i, plane_stride, levels, channels);
    }
}

PF_INLINE void sample_channels(uint8_t *to, ptrdiff_t plane_stride, const pf_warp_line *line,
                               int channels)
{
    if (line->taps == 1)
        sample_line(to, plane_stride, *line, channels, 1);
    else if (line->taps == 2)
        sample_line(to, plane_stride, *line, channels, 2);
    else
        sample_line(to, plane_stride, *line, channels, 4);
}

void pf_warp_avx2(uint8_t *to, ptrdiff_t plane_stride, const pf_warp_line *line)
{
    if (line->count < LANES)
        pf_warp_scalar(to, plane_stride, line);
    else if (line->channels == 3)
        sample_channels(to, plane_stride, line, 3);
    else
        sample_channels(to, plane_stride, line, 1);
}
