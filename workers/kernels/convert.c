#include "workers/kernels/convert.h"

#include <stdlib.h>

#if defined(__x86_64__)
#include <xmmintrin.h>
#endif

enum { LONG_ROW = 64 }; /* worth a call to memcpy */

static void gather(const pf_planes *to, const pf_image *from)
{
    const pf_image image = *from;
    for (int y = 0; y < image.height; y++) {
        for (int c = 0; c < image.channels; c++) {
            const uint8_t *in = image.data + y * image.row_stride + c * image.channel_stride;
            uint8_t *out = to->data + y * to->row_stride + c * to->plane_stride;
            for (int x = 0; x < image.width; x++)
                out[x] = in[x * image.pixel_stride];
        }
    }
}

static void merge(uint8_t *to, const uint8_t *from, ptrdiff_t plane_stride, size_t count)
{
    for (int c = 0; c < 3; c++) {
        const uint8_t *plane = from + c * plane_stride;
        for (size_t i = 0; i < count; i++)
            to[3 * i + c] = plane[i];
    }
}

static void store_u8(void *to, const uint8_t *from, size_t count, const pf_run_map *map,
                     bool stream)
{
    (void)map, (void)stream;
    memcpy(to, from, count);
}

static void store_f16(void *to, const uint8_t *from, size_t count, const pf_run_map *map,
                      bool stream)
{
    (void)stream;
    pf_store_rest(to, from, 0, count, map, PINFEED_F16);
}

static void store_bf16(void *to, const uint8_t *from, size_t count, const pf_run_map *map,
                       bool stream)
{
    (void)stream;
    pf_store_rest(to, from, 0, count, map, PINFEED_BF16);
}

static void store_f32(void *to, const uint8_t *from, size_t count, const pf_run_map *map,
                      bool stream)
{
    (void)stream;
    pf_store_rest(to, from, 0, count, map, PINFEED_F32);
}

const pf_convert_kernels pf_convert_scalar = {
    gather, gather, merge, store_u8, store_f16, store_bf16, store_f32,
};

const pf_convert_kernels *pf_convert_kernels_for(pf_simd simd)
{
    switch (simd) {
#if defined(__x86_64__)
    case PF_SIMD_AVX2:
        return &pf_convert_avx2;
    case PF_SIMD_AVX512:
        return &pf_convert_avx512;
#elif defined(__aarch64__)
    case PF_SIMD_NEON:
        return &pf_convert_neon;
#endif
    default:
        return &pf_convert_scalar;
    }
}

static void copy_rows(const pf_planes *to, const pf_image *from)
{
    bool dense = from->row_stride == from->width && to->row_stride == from->width;
    size_t length = (size_t)from->width * (dense ? from->height : 1);
    for (int c = 0; c < from->channels; c++) {
        for (int y = 0; y < (dense ? 1 : from->height); y++)
            memcpy(to->data + c * to->plane_stride + y * to->row_stride,
                   from->data + c * from->channel_stride + y * from->row_stride, length);
    }
}

void pf_to_planes(const pf_convert_kernels *kernels, const pf_planes *to, const pf_image *from)
{
    ptrdiff_t step = labs(from->pixel_stride);
    if (from->pixel_stride == 1 && from->width >= LONG_ROW)
        copy_rows(to, from);
    else if (step == 1)
        kernels->copy(to, from);
    else if (step == 3 && from->channels == 3 && from->channel_stride == 1)
        kernels->split(to, from);
    else
        gather(to, from);
}

void pf_store_fence(void)
{
#if defined(__x86_64__)
    _mm_sfence(); /* only the x86 kernels stream */
#endif
}
