/* From the planes to the region's pixels, upright and flipped, with a thread for each. The
 * arithmetic is that of workers/kernels/jpeg_color.h. */
#pragma once

#include "workers/kernels/device/decode/samples.cuh"

/* Red in the lowest byte, then green and blue. A grey image uses only the first. */
typedef uint32_t pixel;

PF_DEVICE pixel pixel_of(int red, int green, int blue)
{
    return PF_CLAMP(red, 0, 255) | PF_CLAMP(green, 0, 255) << 8 | PF_CLAMP(blue, 0, 255) << 16;
}

/* Pixels in rows, with no gaps. */
typedef struct picture {
    pixel *pixels;
    int width, height;
} picture;

PF_DEVICE picture upright_region(const task *job)
{
    pf_rect stored = job->row.frame.region;
    bool transpose = job->row.turn.transpose;
    picture region = {(pixel *)job->first_scratch, transpose ? stored.height : stored.width,
                      transpose ? stored.width : stored.height};
    return region;
}

/* The sample at (x, y) of the whole image's plane. */
PF_DEVICE int sample_at(const task *job, plane from, int x, int y)
{
    pf_rect mcus = job->row.frame.mcus;
    x -= mcus.x * from.across * from.side;
    y -= mcus.y * from.down * from.side;
    return from.samples[y * from.stride + x];
}

/* Along one axis, the chroma sample that a pixel is blended with, besides its nearest. */
PF_DEVICE int further_sample(int at, bool halved, bool smooth, int count)
{
    return halved && smooth ? PF_CLAMP(at / 2 + (at % 2 ? 1 : -1), 0, count - 1) : at >> halved;
}

/* Centred on 0. */
PF_DEVICE int chroma_at(const task *job, int component, int x, int y)
{
    const pf_wire_frame *frame = &job->row.frame;
    plane from = plane_of(job, component);
    int near_x = x >> frame->widen, near_y = y >> frame->heighten;
    int far_x = further_sample(x, frame->widen, frame->smooth, frame->chroma_width);
    int far_y = further_sample(y, frame->heighten, frame->smooth, frame->chroma_height);
    int near = 3 * sample_at(job, from, near_x, near_y) + sample_at(job, from, near_x, far_y);
    int far = 3 * sample_at(job, from, far_x, near_y) + sample_at(job, from, far_x, far_y);
    int bias = frame->widen && frame->heighten ? 8 - x % 2 : 4 + (frame->widen ? x : y) % 2 * 4;
    return ((3 * near + far + bias) >> 4) - 128;
}

PF_DEVICE pixel stored_pixel(const task *job, int x, int y)
{
    int luma = sample_at(job, plane_of(job, 0), x, y);
    if (job->row.frame.components == 1)
        return pixel_of(luma, luma, luma);
    int blueness = chroma_at(job, 1, x, y), redness = chroma_at(job, 2, x, y);
    pixel colour = pixel_of(luma + ((32768 + 91881 * redness) >> 16),
                            luma + ((32768 - 22554 * blueness - 46802 * redness) >> 16),
                            luma + ((32768 + 116130 * blueness) >> 16));
    if (job->row.channels == 1)
        return pf_luma((uint8_t)colour, (uint8_t)(colour >> 8), (uint8_t)(colour >> 16));
    return colour;
}

PF_DEVICE void make_pixels(const task *job)
{
    pf_rect stored = job->row.frame.region;
    pf_wire_turn turn = job->row.turn;
    picture to = upright_region(job);
    PF_ACROSS_GRID (i, to.width * to.height) {
        int x = turn.transpose ? i / to.width : i % to.width;
        int y = turn.transpose ? i % to.width : i / to.width;
        to.pixels[i] = stored_pixel(job, stored.x + (turn.mirror_x ? stored.width - 1 - x : x),
                                    stored.y + (turn.mirror_y ? stored.height - 1 - y : y));
    }
}

PF_KERNEL(PF_PIXEL_THREADS) pinfeed_make_pixels(pf_chunk chunk)
{
    const task job = task_of(chunk.batch, chunk.scratch_at[blockIdx.y]);
    if (job.row.kind == PF_ROW_SCAN)
        PF_PHASE(make_pixels(&job));
}
