/* Each lane of a vector takes 16 pixels. In their three lanes of packed RGB, a channel's bytes all
 * have different places, so two blends gather a channel, and one shuffle puts it in order. A row's
 * last pixels are taken by a lane that overlaps the one before. */
#include "workers/kernels/convert.h"

#include <immintrin.h>

#include "workers/base/size.h"
#include "workers/kernels/x86/convert_avx2.h"

/* Two lanes of a row, which start at the columns `low` and `high`. */
PF_INLINE void split_lanes(pf_planes to, const uint8_t *row, ptrdiff_t low, ptrdiff_t high,
                           bool mirrored)
{
    ptrdiff_t step = mirrored ? -3 : 3;
    row -= mirrored ? 3 * (LANE - 1) : 0;
    __m256i packed[3];
#pragma GCC unroll 3
    for (int i = 0; i < 3; i++)
        packed[i] = load_lanes(row + low * step + i * LANE, row + high * step + i * LANE);
#pragma GCC unroll 3
    for (int c = 0; c < 3; c++) {
        __m256i mixed = blend_thirds(packed[0], packed[1], c + 2);
        mixed = blend_thirds(mixed, packed[2], c + 1);
        __m256i order = mirrored ? ramp(3 * (LANE - 1) + c, -3) : ramp(c, 3);
        uint8_t *plane = to.data + c * to.plane_stride;
        store_lanes(plane + low, plane + high, _mm256_shuffle_epi8(mixed, order));
    }
}

/* Narrow rows have their own loop: stepping along them would cost as much as their pixels. */
PF_INLINE void split_rows(pf_planes to, pf_image from, bool mirrored)
{
    int last = from.width - LANE;
    if (last <= LANE) {
        for (int y = 0; y < from.height;
             y++, from.data += from.row_stride, to.data += to.row_stride)
            split_lanes(to, from.data, 0, last, mirrored);
        return;
    }
    for (int y = 0; y < from.height; y++, from.data += from.row_stride, to.data += to.row_stride) {
        for (int x = 0; x < from.width; x += 2 * LANE)
            split_lanes(to, from.data, PF_MIN(x, last), PF_MIN(x + LANE, last), mirrored);
    }
}

static void split(const pf_planes *to, const pf_image *from)
{
    if (from->width < LANE)
        pf_convert_scalar.split(to, from);
    else if (from->pixel_stride < 0)
        split_rows(*to, *from, true);
    else
        split_rows(*to, *from, false);
}

static void copy(const pf_planes *to, const pf_image *from)
{
    if (from->width < LANE) {
        pf_convert_scalar.copy(to, from);
        return;
    }
    const pf_image image = *from;
    const pf_planes planes = *to;
    bool mirrored = image.pixel_stride < 0;
    __m128i order = _mm256_castsi256_si128(mirrored ? ramp(LANE - 1, -1) : ramp(0, 1));
    for (int c = 0; c < image.channels; c++) {
        for (int x = 0; x < image.width; x += LANE) {
            int left = PF_MIN(x, image.width - LANE);
            const uint8_t *in =
                image.data + c * image.channel_stride + (mirrored ? -(left + LANE - 1) : left);
            uint8_t *out = planes.data + c * planes.plane_stride + left;
            for (int y = 0; y < image.height; y++, in += image.row_stride, out += planes.row_stride)
                _mm_storeu_si128((__m128i *)out,
                                 _mm_shuffle_epi8(_mm_loadu_si128((const __m128i *)in), order));
        }
    }
}

static void merge(uint8_t *to, const uint8_t *from, ptrdiff_t plane_stride, size_t count)
{
    if (count < LANE) {
        pf_convert_scalar.merge(to, from, plane_stride, count);
        return;
    }
    for (size_t x = 0; x < count; x += 2 * (size_t)LANE) {
        size_t low = PF_MIN(x, count - LANE);
        size_t high = PF_MIN(x + LANE, count - LANE);
        __m256i channels[3];
#pragma GCC unroll 3
        for (int c = 0; c < 3; c++)
            channels[c] = load_lanes(from + c * plane_stride + low, from + c * plane_stride + high);
        pf_merge_lanes(to + 3 * low, to + 3 * high, channels);
    }
}

static void store_u8(void *to, const uint8_t *from, size_t count, const pf_run_map *map,
                     bool stream)
{
    (void)map;
    if (!stream || ((uintptr_t)to | count) % sizeof(__m256i) != 0) {
        memcpy(to, from, count);
        return;
    }
    for (size_t i = 0; i < count / sizeof(__m256i); i++)
        _mm256_stream_si256((__m256i *)to + i, _mm256_loadu_si256((const __m256i *)from + i));
}

PF_INLINE __m256 map_eight(const uint8_t *from, const pf_run_map *map, size_t phase)
{
    __m256 values = _mm256_cvtepi32_ps(_mm256_cvtepu8_epi32(_mm_loadu_si64(from)));
    return _mm256_fmadd_ps(values, _mm256_loadu_ps(map->scale + phase % 3),
                           _mm256_loadu_ps(map->bias + phase % 3));
}

PF_INLINE __m256i to_bf16(__m256 values)
{
    __m256i bits = _mm256_castps_si256(values);
    __m256i odd = _mm256_and_si256(_mm256_srli_epi32(bits, 16), _mm256_set1_epi32(1));
    bits = _mm256_add_epi32(_mm256_add_epi32(bits, _mm256_set1_epi32(0x7fff)), odd);
    return _mm256_srli_epi32(bits, 16);
}

/* As many values as fill a vector: narrower stores stream badly. */
PF_INLINE __m256i map_vector(const uint8_t *from, const pf_run_map *map, size_t phase,
                             pinfeed_dtype dtype)
{
    __m256 low = map_eight(from, map, phase);
    if (dtype == PINFEED_F32)
        return _mm256_castps_si256(low);
    __m256 high = map_eight(from + 8, map, phase + 8);
    if (dtype == PINFEED_F16)
        return _mm256_setr_m128i(_mm256_cvtps_ph(low, _MM_FROUND_TO_NEAREST_INT),
                                 _mm256_cvtps_ph(high, _MM_FROUND_TO_NEAREST_INT));
    return _mm256_permute4x64_epi64(_mm256_packus_epi32(to_bf16(low), to_bf16(high)), 0xd8);
}

PF_INLINE void store_vector(__m256i *to, __m256i vector, bool stream)
{
    if (stream)
        _mm256_stream_si256(to, vector);
    else
        _mm256_storeu_si256(to, vector);
}

PF_INLINE void store_run(void *restrict to, const uint8_t *from, size_t count,
                         const pf_run_map *restrict map, pinfeed_dtype dtype, bool stream)
{
    size_t step = dtype == PINFEED_F32 ? 8 : 16;
    __m256i *out = to;
    size_t at = 0;
    for (; at + 3 * step <= count; at += 3 * step) {
#pragma GCC unroll 3
        for (size_t i = 0; i < 3; i++)
            store_vector(out++, map_vector(from + at + i * step, map, i * step, dtype), stream);
    }
    for (; at + step <= count; at += step)
        store_vector(out++, map_vector(from + at, map, at, dtype), stream);
    pf_store_rest(to, from, at, count, map, dtype);
}

PF_INLINE void store(void *to, const uint8_t *from, size_t count, const pf_run_map *map,
                     pinfeed_dtype dtype, bool stream)
{
    size_t bytes = count * (dtype == PINFEED_F32 ? 4 : 2);
    if (stream && ((uintptr_t)to | bytes) % sizeof(__m256i) == 0)
        store_run(to, from, count, map, dtype, true);
    else
        store_run(to, from, count, map, dtype, false);
}

static void store_f16(void *to, const uint8_t *from, size_t count, const pf_run_map *map,
                      bool stream)
{
    store(to, from, count, map, PINFEED_F16, stream);
}

static void store_bf16(void *to, const uint8_t *from, size_t count, const pf_run_map *map,
                       bool stream)
{
    store(to, from, count, map, PINFEED_BF16, stream);
}

static void store_f32(void *to, const uint8_t *from, size_t count, const pf_run_map *map,
                      bool stream)
{
    store(to, from, count, map, PINFEED_F32, stream);
}

const pf_convert_kernels pf_convert_avx2 = {
    split, copy, merge, store_u8, store_f16, store_bf16, store_f32,
};
