/* A view of pixels that someone else owns. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "pinfeed.h"
#include "workers/base/shared_inline.h"

/* SIMD code may read, but not use, this many bytes past the end of a padded buffer. */
enum { PF_PADDING = 64 };

enum { PF_MAX_CHANNELS = 64 };

typedef struct pf_rect {
    int x, y, width, height;
} pf_rect;

static inline size_t pf_rect_area(pf_rect rect)
{
    return (size_t)rect.width * (size_t)rect.height;
}

/* Strides are in bytes. Decoders give packed pixels, whose channels lie side by side, in padded
 * memory. An array of images may have any strides, and no padding. */
typedef struct pf_image {
    const uint8_t *data;
    int width, height, channels;
    ptrdiff_t row_stride, pixel_stride, channel_stride;
    bool padded;
    pinfeed_dtype dtype; /* u8, which may be left out, or u16, i16 or f32, in the host's order */
} pf_image;

/* Whether values of this type, which may be left out, are other than 8-bit levels. */
static inline bool pf_is_deep(pinfeed_dtype dtype)
{
    return dtype > PINFEED_U8;
}

/* In bytes, for an image's types. */
static inline int pf_value_size(pinfeed_dtype dtype)
{
    return dtype == PINFEED_F32 ? 4 : pf_is_deep(dtype) ? 2 : 1;
}

static inline pf_image pf_image_packed_as(pinfeed_dtype dtype, const uint8_t *data, int width,
                                          int height, int channels, ptrdiff_t row_stride)
{
    ptrdiff_t size = pf_value_size(dtype);
    return (pf_image){data, width, height, channels, row_stride, channels * size,
                      size, true,  dtype};
}

static inline pf_image pf_image_packed(const uint8_t *data, int width, int height, int channels,
                                       ptrdiff_t row_stride)
{
    return pf_image_packed_as(PINFEED_U8, data, width, height, channels, row_stride);
}

static inline pf_image pf_image_crop(pf_image image, pf_rect rect)
{
    image.data += rect.y * image.row_stride + rect.x * image.pixel_stride;
    image.width = rect.width;
    image.height = rect.height;
    return image;
}

/* A side's length in an image that is decoded at 1/shrink of its size. */
static inline int pf_shrunk(int length, int shrink)
{
    return (length + shrink - 1) / shrink;
}

/* Pillow's RGB to L. */
PF_SHARED_INLINE uint8_t pf_luma(uint8_t red, uint8_t green, uint8_t blue)
{
    return (uint8_t)((red * 19595U + green * 38470U + blue * 7471U + 0x8000U) >> 16);
}
