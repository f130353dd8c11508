#include "workers/codec/jpeg/canvas.h"

#include <string.h>

enum {
    PLANE_ROWS = PF_CANVAS_OPEN_ROWS + 1, /* upsampling looks back into the last finished row */
    MARGIN = 2 * PF_JPEG_COLOR_OVERRUN,
};

/* The MCUs of `size` pixels that cover a span and `reach` more pixels on each side. */
static void cover(int start, int length, int reach, int size, int limit, int *first, int *count)
{
    *first = PF_MAX(start - reach, 0) / size;
    *count = PF_MIN((start + length - 1 + reach) / size + 1, limit) - *first;
}

/* The choices of chroma's scale and of its upsampler are libjpeg-turbo's. */
void pf_canvas_lay_out(pf_canvas *canvas, const pf_frame *frame, int shrink, pf_rect region)
{
    int across = frame->luma_across;
    int down = frame->luma_down;
    int side = 8 / shrink;
    bool idct_upsamples = across == 2 && down == 2 && shrink > 1;
    int chroma_side = idct_upsamples ? 2 * side : side;

    canvas->frame = frame;
    canvas->region = region;
    canvas->chroma_width = pf_shrunk(frame->width * chroma_side, 8 * across);
    canvas->chroma_height = pf_shrunk(frame->height * chroma_side, 8 * down);
    canvas->widen = across == 2 && !idct_upsamples;
    canvas->heighten = down == 2 && !idct_upsamples;
    canvas->smooth = side > 1 && (!canvas->widen || canvas->chroma_width > 2);

    pf_rect *mcus = &canvas->mcus;
    cover(region.x, region.width, canvas->widen && canvas->smooth, across * side,
          frame->mcu_columns, &mcus->x, &mcus->width);
    cover(region.y, region.height, canvas->heighten && canvas->smooth, down * side,
          pf_frame_mcu_rows(frame), &mcus->y, &mcus->height);

    for (int i = 0; i < frame->component_count; i++) {
        pf_plane *plane = &canvas->planes[i];
        plane->block_side = i == 0 ? side : chroma_side;
        plane->mcu_width = i == 0 ? across * side : chroma_side;
        plane->mcu_height = i == 0 ? down * side : chroma_side;
        /* An odd number of cache lines, with room to overrun and for repeated edges. */
        plane->stride =
            (ptrdiff_t)(pf_align((size_t)mcus->width * plane->mcu_width + PF_IDCT_OVERRUN, 64) |
                        64);
    }
}

static size_t plane_size(const pf_plane *plane)
{
    return (size_t)plane->stride * plane->mcu_height * PLANE_ROWS + 2 * MARGIN;
}

static size_t wide_chroma_size(const pf_canvas *canvas)
{
    return (size_t)canvas->region.width + 2 * MARGIN;
}

/* Of `pixels`, if it is planar. Packed pixels take the same room. */
static size_t channel_size(const pf_canvas *canvas)
{
    return pf_rect_area(canvas->region) + PF_JPEG_COLOR_OVERRUN;
}

static size_t pixels_size(const pf_canvas *canvas)
{
    return channel_size(canvas) * canvas->frame->component_count + PF_PADDING;
}

size_t pf_canvas_scratch(const pf_canvas *canvas)
{
    size_t size = pf_arena_cost(pixels_size(canvas)) + 2 * pf_arena_cost(wide_chroma_size(canvas));
    for (int i = 0; i < canvas->frame->component_count; i++)
        size += pf_arena_cost(plane_size(&canvas->planes[i]));
    return size;
}

void pf_canvas_init(pf_canvas *canvas, bool prefers_planes, pf_simd simd, pf_arena *scratch)
{
    for (int i = 0; i < canvas->frame->component_count; i++) {
        pf_plane *plane = &canvas->planes[i];
        plane->samples = (uint8_t *)pf_arena_take(scratch, plane_size(plane)) + MARGIN;
        plane->idct = pf_idct_for(simd, plane->block_side);
        for (int index = 0; index < 64; index++)
            pf_quant_set(&plane->quant, index,
                         pf_frame_quant_step(&canvas->frame->components[i], index));
    }
    for (int i = 0; i < 2; i++)
        canvas->wide_chroma[i] = pf_arena_take(scratch, wide_chroma_size(canvas));
    canvas->color = pf_jpeg_color_kernels_for(simd);
    canvas->pixels = pf_arena_take(scratch, pixels_size(canvas));
    canvas->planar =
        prefers_planes && canvas->color->to_planes && canvas->frame->component_count == 3;
    canvas->next_line = canvas->region.y;
}

/* Where a plane keeps the sample at (x, y) of the whole image. */
static uint8_t *sample_at(const pf_canvas *canvas, const pf_plane *plane, int x, int y)
{
    int line = y & (plane->mcu_height * PLANE_ROWS - 1);
    return plane->samples + line * plane->stride + (x - canvas->mcus.x * plane->mcu_width);
}

bool pf_canvas_draw(pf_canvas *canvas, const int16_t *coefficients, int column, int row, int count)
{
    ptrdiff_t mcu_size = canvas->frame->mcu_blocks * 64;
    bool in_range = true;
    for (int i = 0; i < canvas->frame->component_count; i++) {
        const pf_plane *plane = &canvas->planes[i];
        int across = pf_frame_across(canvas->frame, i);
        pf_idct_run run = {
            .second = across == 2 ? 64 : mcu_size,
            .third = across == 2 ? mcu_size : 2 * mcu_size,
            .count = count * across,
            .quant = &plane->quant,
            .stride = plane->stride,
        };
        for (int y = 0; y < plane->mcu_height; y += plane->block_side) {
            run.in = coefficients;
            run.out =
                sample_at(canvas, plane, column * plane->mcu_width, row * plane->mcu_height + y);
            in_range &= plane->idct(&run);
            coefficients += across * 64;
        }
    }
    return in_range;
}

bool pf_canvas_draw_blocks(pf_canvas *canvas, int component, const int16_t *coefficients,
                           int column, int line, int count)
{
    const pf_plane *plane = &canvas->planes[component];
    uint8_t *out = sample_at(canvas, plane, column * plane->block_side, line * plane->block_side);
    return plane->idct(
        &(pf_idct_run){coefficients, 64, 128, count, &plane->quant, out, plane->stride});
}

/* The two lines of chroma that a line of pixels lies between, the nearer first. */
static void chroma_lines(const pf_canvas *canvas, int line, int *near, int *far)
{
    *near = *far = line >> canvas->heighten;
    if (canvas->heighten && canvas->smooth)
        *far = PF_CLAMP(*near + (line % 2 ? 1 : -1), 0, canvas->chroma_height - 1);
}

/* Makes the samples just outside the image equal those at its edges. */
static void repeat_edges(const pf_canvas *canvas, const pf_plane *plane, int y)
{
    if (canvas->mcus.x == 0)
        *sample_at(canvas, plane, -1, y) = *sample_at(canvas, plane, 0, y);
    if (canvas->mcus.x + canvas->mcus.width == canvas->frame->mcu_columns) {
        uint8_t *edge = sample_at(canvas, plane, canvas->chroma_width - 1, y);
        edge[1] = edge[0];
    }
}

/* A component's chroma for each of the region's pixels in a line. */
static const uint8_t *upsample(const pf_canvas *canvas, int component, int line)
{
    const pf_plane *plane = &canvas->planes[component];
    int x = canvas->region.x;
    int width = canvas->region.width;
    int near_y, far_y;
    chroma_lines(canvas, line, &near_y, &far_y);
    const uint8_t *near = sample_at(canvas, plane, x >> canvas->widen, near_y);
    const uint8_t *far = sample_at(canvas, plane, x >> canvas->widen, far_y);
    uint8_t *out = canvas->wide_chroma[component - 1];

    if (!canvas->widen) {
        if (near == far)
            return near;
        canvas->color->blend(near, far, out, width, line % 2 ? 2 : 1);
        return out;
    }
    int count = (x % 2 + width + 1) / 2;
    if (canvas->smooth) {
        repeat_edges(canvas, plane, near_y);
        repeat_edges(canvas, plane, far_y);
        canvas->color->widen(near, far, out, count, canvas->heighten ? 8 : 4,
                             canvas->heighten ? 7 : 8);
    } else {
        for (int i = 0; i < count; i++)
            out[2 * i] = out[2 * i + 1] = near[i];
    }
    return out + x % 2;
}

void pf_canvas_finish_above(pf_canvas *canvas, int row)
{
    pf_rect region = canvas->region;
    int channels = canvas->frame->component_count;
    int end = region.y + region.height;
    if (row < canvas->mcus.y + canvas->mcus.height) /* the last line may need the next row */
        end =
            PF_MIN(end, row * canvas->planes[0].mcu_height - (canvas->heighten && canvas->smooth));

    for (; canvas->next_line < end; canvas->next_line++) {
        int line = canvas->next_line;
        const uint8_t *luma = sample_at(canvas, &canvas->planes[0], region.x, line);
        size_t at = (size_t)(line - region.y) * region.width;
        if (channels == 1) {
            memcpy(canvas->pixels + at, luma, (size_t)region.width);
            continue;
        }
        const uint8_t *cb = upsample(canvas, 1, line), *cr = upsample(canvas, 2, line);
        if (canvas->planar)
            canvas->color->to_planes(luma, cb, cr, canvas->pixels + at,
                                     (ptrdiff_t)channel_size(canvas), region.width);
        else
            canvas->color->to_rgb(luma, cb, cr, canvas->pixels + 3 * at, region.width);
    }
}

pf_image pf_canvas_image(const pf_canvas *canvas)
{
    int channels = canvas->frame->component_count;
    int width = canvas->region.width;
    pf_image image = pf_image_packed(canvas->pixels, width, canvas->region.height, channels,
                                     (ptrdiff_t)width * channels);
    if (canvas->planar) {
        image.row_stride = width;
        image.pixel_stride = 1;
        image.channel_stride = (ptrdiff_t)channel_size(canvas);
    }
    return image;
}
