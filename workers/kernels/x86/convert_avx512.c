/* In three vectors of packed RGB, a channel's bytes all have different places, since 64 and 3 share
 * no factor. So two blends gather a channel, and one permutation puts it in order. */
#include "workers/kernels/convert.h"

#include <immintrin.h>

#include "workers/base/size.h"
#include "workers/kernels/inline.h"

/* The places that leave a remainder of `remainder` when divided by 3. */
PF_INLINE __mmask64 thirds(int remainder)
{
    return UINT64_C(0x9249249249249249) << remainder % 3;
}

PF_INLINE __mmask64 first_bytes(ptrdiff_t count)
{
    return count >= 64 ? UINT64_MAX : (UINT64_C(1) << PF_MAX(count, 0)) - 1;
}

/* start, start + step, ... */
PF_INLINE __m512i ramp(int start, int step)
{
    const __m512i evens =
        _mm512_set_epi16(62, 60, 58, 56, 54, 52, 50, 48, 46, 44, 42, 40, 38, 36, 34, 32, 30, 28, 26,
                         24, 22, 20, 18, 16, 14, 12, 10, 8, 6, 4, 2, 0);
    __m512i low = _mm512_mullo_epi16(evens, _mm512_set1_epi16((int16_t)step));
    low = _mm512_and_si512(low, _mm512_set1_epi16(0xff));
    __m512i both = _mm512_or_si512(low, _mm512_slli_epi16(low, 8));
    return _mm512_add_epi8(both, _mm512_set1_epi16((int16_t)((start + step) * 256 + start)));
}

/* Up to 64 columns, from column `x` on. */
PF_INLINE void split_columns(pf_planes to, const pf_image *from, int x, int count, __m512i order)
{
    bool mirrored = from->pixel_stride < 0;
    const uint8_t *in =
        from->data + (mirrored ? -3 * (ptrdiff_t)(x + count - 1) : 3 * (ptrdiff_t)x);
    ptrdiff_t row_stride = from->row_stride;
    to.data += x;
    for (int rows = from->height; rows > 0; rows--, in += row_stride, to.data += to.row_stride) {
        __m512i a = _mm512_maskz_loadu_epi8(first_bytes(3 * count), in);
        __m512i b = _mm512_maskz_loadu_epi8(first_bytes(3 * count - 64), in + 64);
        __m512i c = _mm512_maskz_loadu_epi8(first_bytes(3 * count - 128), in + 128);
#pragma GCC unroll 3
        for (int channel = 0; channel < 3; channel++) {
            __m512i mixed = _mm512_mask_blend_epi8(thirds(channel + 2), a, b);
            mixed = _mm512_mask_blend_epi8(thirds(channel + 1), mixed, c);
            __m512i index = _mm512_add_epi8(order, _mm512_set1_epi8((char)channel));
            _mm512_mask_storeu_epi8(to.data + channel * to.plane_stride, first_bytes(count),
                                    _mm512_permutexvar_epi8(index, mixed));
        }
    }
}

static void split(const pf_planes *to, const pf_image *from)
{
    const pf_image image = *from;
    const pf_planes planes = *to;
    bool mirrored = image.pixel_stride < 0;
    __m512i order = mirrored ? ramp(3 * 63, -3) : ramp(0, 3);
    int x = 0;
    for (; x + 64 <= image.width; x += 64)
        split_columns(planes, &image, x, 64, order);
    int rest = image.width - x;
    if (rest)
        split_columns(planes, &image, x, rest, mirrored ? ramp(3 * (rest - 1), -3) : order);
}

/* Wider vectors gain nothing here, or in store_u8. */
static void copy(const pf_planes *to, const pf_image *from)
{
    pf_convert_avx2.copy(to, from);
}

PF_INLINE void merge_pixels(uint8_t *to, const uint8_t *from, ptrdiff_t plane_stride, int count)
{
    /* Place p takes pixel (p - channel) / 3, and modulo 64 a third is 43. */
    __m512i channels[3];
#pragma GCC unroll 3
    for (int c = 0; c < 3; c++)
        channels[c] = _mm512_permutexvar_epi8(
            ramp(c * (64 - 43), 43),
            _mm512_maskz_loadu_epi8(first_bytes(count), from + c * plane_stride));
#pragma GCC unroll 3
    for (int i = 0; i < 3; i++) {
        __m512i mixed = _mm512_mask_blend_epi8(thirds(4 - i), channels[0], channels[1]);
        mixed = _mm512_mask_blend_epi8(thirds(5 - i), mixed, channels[2]);
        _mm512_mask_storeu_epi8(to + 64 * i, first_bytes(3 * count - 64 * i), mixed);
    }
}

static void merge(uint8_t *to, const uint8_t *from, ptrdiff_t plane_stride, size_t count)
{
    size_t x = 0;
    for (; x + 64 <= count; x += 64)
        merge_pixels(to + 3 * x, from + x, plane_stride, 64);
    if (x < count)
        merge_pixels(to + 3 * x, from + x, plane_stride, (int)(count - x));
}

/* Reads no more than `count` of them. */
PF_INLINE __m512 map_sixteen(const uint8_t *from, ptrdiff_t count, const pf_run_map *map,
                             size_t phase)
{
    __m128i levels = count >= 16 ? _mm_loadu_si128((const __m128i *)from)
                                 : _mm_maskz_loadu_epi8((__mmask16)first_bytes(count), from);
    return _mm512_fmadd_ps(_mm512_cvtepi32_ps(_mm512_cvtepu8_epi32(levels)),
                           _mm512_loadu_ps(map->scale + phase % 3),
                           _mm512_loadu_ps(map->bias + phase % 3));
}

/* Leaves each bf16 in the high half of its float. */
PF_INLINE __m512i round_to_bf16(__m512 values)
{
    __m512i bits = _mm512_castps_si512(values);
    __m512i odd = _mm512_and_si512(_mm512_srli_epi32(bits, 16), _mm512_set1_epi32(1));
    return _mm512_add_epi32(_mm512_add_epi32(bits, _mm512_set1_epi32(0x7fff)), odd);
}

/* As many values as fill a vector: narrower stores stream badly. */
PF_INLINE __m512i map_vector(const uint8_t *from, ptrdiff_t count, const pf_run_map *map,
                             size_t phase, pinfeed_dtype dtype)
{
    __m512 low = map_sixteen(from, count, map, phase);
    if (dtype == PINFEED_F32)
        return _mm512_castps_si512(low);
    __m512 high = map_sixteen(from + 16, count - 16, map, phase + 16);
    if (dtype == PINFEED_F16)
        return _mm512_inserti64x4(
            _mm512_castsi256_si512(_mm512_cvtps_ph(low, _MM_FROUND_TO_NEAREST_INT)),
            _mm512_cvtps_ph(high, _MM_FROUND_TO_NEAREST_INT), 1);
    return _mm512_permutex2var_epi16(round_to_bf16(low), ramp(1, 1), round_to_bf16(high));
}

PF_INLINE void store_vector(__m512i *to, __m512i vector, ptrdiff_t bytes, bool stream)
{
    if (stream)
        _mm512_stream_si512(to, vector);
    else
        _mm512_mask_storeu_epi8(to, first_bytes(bytes), vector);
}

PF_INLINE void store_run(__m512i *restrict to, const uint8_t *from, ptrdiff_t count,
                         const pf_run_map *restrict map, pinfeed_dtype dtype, bool stream)
{
    ptrdiff_t step = dtype == PINFEED_F32 ? 16 : 32;
    for (; count >= 3 * step; count -= 3 * step) {
#pragma GCC unroll 3
        for (int i = 0; i < 3; i++, from += step)
            store_vector(to++, map_vector(from, step, map, i * step, dtype), 64, stream);
    }
    for (size_t phase = 0; count > 0; count -= step, from += step, phase += step)
        store_vector(to++, map_vector(from, count, map, phase, dtype), count * (64 / step), stream);
}

PF_INLINE void store(void *to, const uint8_t *from, size_t count, const pf_run_map *map,
                     pinfeed_dtype dtype, bool stream)
{
    size_t bytes = count * (dtype == PINFEED_F32 ? 4 : 2);
    if (stream && ((uintptr_t)to | bytes) % sizeof(__m512i) == 0)
        store_run(to, from, count, map, dtype, true);
    else
        store_run(to, from, count, map, dtype, false);
}

static void store_u8(void *to, const uint8_t *from, size_t count, const pf_run_map *map,
                     bool stream)
{
    pf_convert_avx2.store_u8(to, from, count, map, stream);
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

const pf_convert_kernels pf_convert_avx512 = {
    split, copy, merge, store_u8, store_f16, store_bf16, store_f32,
};
