/* Kernels that move pixels between layouts and types. They touch no byte outside their arguments,
 * so they can read a caller's array and write a slot. */
#pragma once

#include "workers/base/image.h"
#include "workers/base/simd.h"
#include "workers/kernels/pixel_math.h"

/* Where a channel's pixels lie side by side. */
typedef struct pf_planes {
    uint8_t *data;
    ptrdiff_t row_stride, plane_stride;
} pf_planes;

/* Value i of a run becomes value * scale[i % 3] + bias[i % 3]. The three are repeated, so that a
 * vector can be loaded at any phase. No result may be NaN. */
typedef struct pf_run_map {
    float scale[18], bias[18];
} pf_run_map;

/* With `stream`, a run that is made of whole aligned vectors bypasses the caches. */
typedef void pf_store_kernel(void *to, const uint8_t *from, size_t count, const pf_run_map *map,
                             bool stream);

typedef struct pf_convert_kernels {
    /* Both mirror an image whose pixel stride is negative. */
    void (*split)(const pf_planes *to, const pf_image *from); /* packed RGB */
    void (*copy)(const pf_planes *to, const pf_image *from);  /* a pixel stride of 1 or -1 */

    /* Three planes to packed RGB. */
    void (*merge)(uint8_t *to, const uint8_t *from, ptrdiff_t plane_stride, size_t count);

    pf_store_kernel *store_u8; /* ignores the map */
    pf_store_kernel *store_f16, *store_bf16, *store_f32;
} pf_convert_kernels;

extern const pf_convert_kernels pf_convert_scalar, pf_convert_avx2, pf_convert_avx512,
    pf_convert_neon;

const pf_convert_kernels *pf_convert_kernels_for(pf_simd simd);

/* Copies an image with any strides, by the kernel that suits them. */
void pf_to_planes(const pf_convert_kernels *kernels, const pf_planes *to, const pf_image *from);

/* Orders this thread's streamed stores before its later ones. */
void pf_store_fence(void);

/* Stores element `at` of an array of f16, bf16 or f32. */
static inline void pf_store_float(void *to, size_t at, float value, pinfeed_dtype dtype)
{
    if (dtype == PINFEED_F32)
        ((float *)to)[at] = value;
    else
        ((uint16_t *)to)[at] = dtype == PINFEED_F16 ? pf_to_f16(value) : pf_to_bf16(value);
}

/* A store kernel's work from value `at` on, one value at a time. */
static inline void pf_store_rest(void *to, const uint8_t *from, size_t at, size_t count,
                                 const pf_run_map *map, pinfeed_dtype dtype)
{
    for (; at < count; at++)
        pf_store_float(to, at, pf_map_pixel(from[at], map->scale[at % 3], map->bias[at % 3]),
                       dtype);
}
