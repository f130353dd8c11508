/* The two passes of the resize, with a thread for each pixel that they make. The host gives the
 * weights, so any filter will do. The arithmetic is that of workers/kernels/resize.h. */
#pragma once

#include "workers/kernels/device/decode/pixels.cuh"
#include "workers/kernels/resize.h"

PF_DEVICE picture half_resized(const task *job)
{
    picture half = upright_region(job);
    half.pixels = (pixel *)job->second_scratch;
    if (job->row.down_first)
        half.height = job->row.height;
    else
        half.width = job->row.width;
    return half;
}

/* Pixel (x, y) of a pass's output. Taps outside the input weigh nothing. */
PF_DEVICE pixel resample(const task *job, picture from, bool down, int x, int y)
{
    pf_wire_weights weights = down ? job->row.down : job->row.across;
    int output = down ? y : x;
    int first = ((const int32_t *)(job->payload + weights.first_at))[output];
    const pf_weight_pairs *pairs = (const pf_weight_pairs *)(job->payload + weights.values_at) +
                                   output / PF_BLOCK * weights.pairs;
    const pixel *line = from.pixels + (down ? x : y * from.width);
    int step = down ? from.width : 1, last = (down ? from.height : from.width) - 1;

    int red = PF_WEIGHT_HALF, green = PF_WEIGHT_HALF, blue = PF_WEIGHT_HALF;
    for (int tap = 0; tap < 2 * weights.pairs; tap++) {
        int weight = pairs[tap / 2].of[output % PF_BLOCK][tap % 2];
        int colour = (int)line[PF_CLAMP(first + tap, 0, last) * step];
        red += (colour & 255) * weight;
        green += (colour >> 8 & 255) * weight;
        blue += (colour >> 16) * weight;
    }
    return pixel_of(red >> PF_WEIGHT_BITS, green >> PF_WEIGHT_BITS, blue >> PF_WEIGHT_BITS);
}

PF_DEVICE void resize_once(const task *job)
{
    picture to = half_resized(job);
    PF_ACROSS_GRID (i, to.width * to.height) {
        to.pixels[i] =
            resample(job, upright_region(job), job->row.down_first, i % to.width, i / to.width);
    }
}

PF_KERNEL(PF_PIXEL_THREADS) pinfeed_resize_once(pf_chunk chunk)
{
    const task job = task_of(chunk.batch, chunk.scratch_at[blockIdx.y]);
    if (job.row.kind == PF_ROW_SCAN && job.row.resizes)
        PF_PHASE(resize_once(&job));
}

PF_DEVICE void finish_image(const task *job)
{
    const pf_wire_row *row = &job->row;
    PF_ACROSS_GRID (i, row->width * row->height) {
        pixel colour = row->resizes ? resample(job, half_resized(job), !row->down_first,
                                               i % row->width, i / row->width)
                                    : upright_region(job).pixels[i];
        for (int c = 0; c < row->channels; c++)
            job->image[i * row->channels + c] = (uint8_t)(colour >> 8 * c);
    }
}

PF_KERNEL(PF_PIXEL_THREADS) pinfeed_make_image(pf_chunk chunk)
{
    const task job = task_of(chunk.batch, chunk.scratch_at[blockIdx.y]);
    if (job.row.kind == PF_ROW_SCAN)
        PF_PHASE(finish_image(&job));
}
