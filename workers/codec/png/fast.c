#include "workers/codec/png/fast.h"

#include <libdeflate.h>

#include "workers/codec/format.h"
#include "workers/kernels/unfilter.h"

enum {
    /* libdeflate inflates the whole image at once. Past this size, memory matters more. */
    MAX_INFLATED_BYTES = 64 << 20,
    /* What its decompressor takes from malloc, rounded up. */
    DECOMPRESSOR_BYTES = 16 << 10,
};

static size_t scanline_size(const pf_png_outline *outline)
{
    return 1 + pf_png_row_bytes(outline);
}

static size_t inflated_size(const pf_png_outline *outline)
{
    return scanline_size(outline) * outline->height;
}

static pf_pixel_bytes pixel_bytes(const pf_decode_job *job, const pf_png_outline *outline)
{
    int size = outline->depth / 8;
    return (pf_pixel_bytes){outline->samples * size, pf_png_channels(outline, job->alpha) * size,
                            size == 2 && __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__};
}

/* Alpha that is made from a transparent colour is left to libpng. */
static bool is_common(const pf_decode_job *job, const pf_png_outline *outline)
{
    pf_pixel_bytes pixel = pixel_bytes(job, outline);
    return pixel.stored >= 1 && pixel.stored <= 4 && pixel.kept <= pixel.stored &&
           !outline->interlaced && inflated_size(outline) <= MAX_INFLATED_BYTES;
}

static size_t unfiltered_stride(const pf_decode_job *job, const pf_png_outline *outline)
{
    return (size_t)(job->region.x + job->region.width) * pixel_bytes(job, outline).kept +
           PF_UNFILTER_GAP;
}

/* Holds the joined chunks first, and then the unfiltered rows, under a row of zeros. */
static size_t work_size(const pf_decode_job *job, const pf_png_outline *outline)
{
    size_t rows = 1 + (size_t)job->region.y + job->region.height;
    return PF_MAX(outline->deflated_size, pf_padded_rows(unfiltered_stride(job, outline), rows));
}

static const uint8_t *join_chunks(const pf_png_outline *outline, uint8_t *memory)
{
    uint8_t *end = memory;
    for (pf_bytes chunks = outline->data; chunks.size > 0;) {
        pf_bytes payload = pf_png_next_payload(&chunks);
        if (payload.size == outline->deflated_size)
            return payload.data;
        memcpy(end, payload.data, payload.size);
        end += payload.size;
    }
    return memory;
}

/* Whether the stream gave exactly the image's bytes, passed its checksum, and left nothing over. */
static bool inflate_all(const pf_png_outline *outline, const uint8_t *deflated, uint8_t *scanlines)
{
    struct libdeflate_decompressor *inflater = libdeflate_alloc_decompressor();
    size_t used = 0;
    bool ok = inflater && libdeflate_zlib_decompress_ex(inflater, deflated, outline->deflated_size,
                                                        scanlines, inflated_size(outline), &used,
                                                        NULL) == LIBDEFLATE_SUCCESS;
    libdeflate_free_decompressor(inflater);
    return ok && used == outline->deflated_size;
}

static bool filters_are_known(const pf_png_outline *outline, const uint8_t *scanlines)
{
    for (int y = 0; y < outline->height; y++)
        if (scanlines[y * scanline_size(outline)] > PF_FILTER_PAETH)
            return false;
    return true;
}

/* A pixel depends on those above it and to its left, but not beyond a row that ignores the one
 * above it. */
static pf_image unfilter_region(const pf_decode_job *job, const pf_png_outline *outline,
                                const uint8_t *scanlines, uint8_t *memory, pf_simd simd)
{
    pf_rect region = job->region;
    ptrdiff_t in_stride = (ptrdiff_t)scanline_size(outline);
    ptrdiff_t out_stride = (ptrdiff_t)unfiltered_stride(job, outline);
    int top = region.y;
    while (top > 0 && scanlines[top * in_stride] > PF_FILTER_SUB)
        top--;

    pf_scanlines rows = {
        .in = scanlines + top * in_stride,
        .in_stride = in_stride,
        .pixel = pixel_bytes(job, outline),
        .out = memory + out_stride,
        .out_stride = out_stride,
        .width = region.x + region.width,
        .height = region.y + region.height - top,
    };
    memset(memory, 0, out_stride);
    pf_unfilter(&rows, simd);

    region.y -= top;
    pf_image image = pf_dense_image(rows.out, rows.width, rows.height,
                                    pf_png_channels(outline, job->alpha), job->header.dtype);
    image.row_stride = out_stride;
    return pf_image_crop(image, region);
}

size_t pf_png_fast_scratch(const pf_decode_job *job, const pf_png_outline *outline)
{
    if (!is_common(job, outline))
        return 0;
    return pf_arena_cost(inflated_size(outline) + PF_PADDING) +
           pf_arena_cost(work_size(job, outline)) + DECOMPRESSOR_BYTES;
}

bool pf_png_fast_decode(pf_decode_job *job, const pf_png_outline *outline, pf_simd simd)
{
    if (!is_common(job, outline))
        return false;
    pf_arena arena = job->scratch;
    uint8_t *scanlines = pf_arena_take(&arena, inflated_size(outline) + PF_PADDING);
    uint8_t *work = pf_arena_take(&arena, work_size(job, outline));
    if (!scanlines || !work || !inflate_all(outline, join_chunks(outline, work), scanlines) ||
        !filters_are_known(outline, scanlines))
        return false;
    job->pixels = unfilter_region(job, outline, scanlines, work, simd);
    job->ok = true;
    return true;
}
