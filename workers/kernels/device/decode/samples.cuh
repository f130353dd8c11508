/* From coefficients to planes of Y, Cb and Cr, with eight threads for each block. The arithmetic,
 * its ranges and the order of the frequencies are those of workers/kernels/jpeg_idct.h. */
#pragma once

#include "workers/kernels/device/decode/task.cuh"

enum { TILE_BLOCKS = PF_SAMPLE_THREADS / 8, LARGEST_INPUT = 1400, LARGEST_OUTPUT = 511 };

/* Blocks between the two passes. The spare column keeps threads off each other's memory banks. */
typedef struct tile {
    int32_t lines[TILE_BLOCKS][8][9];
} tile;

typedef struct plane {
    uint8_t *samples;
    int across, down; /* blocks in an MCU */
    int side, stride;
} plane;

PF_DEVICE plane plane_of(const task *job, int component)
{
    const pf_wire_frame *frame = &job->row.frame;
    plane found = {(uint8_t *)job->second_scratch, frame->luma_across, frame->luma_down,
                   frame->luma_side};
    if (component > 0) {
        int before = found.across * found.down * found.side * found.side +
                     (component - 1) * frame->chroma_side * frame->chroma_side;
        found.samples += frame->mcus.width * frame->mcus.height * before;
        found.across = found.down = 1;
        found.side = frame->chroma_side;
    }
    found.stride = frame->mcus.width * found.across * found.side;
    return found;
}

/* Sets two samples that mirror each other. */
PF_DEVICE void butterfly(int even, int odd, int shift, int *first, int *last)
{
    even += 1 << (shift - 1);
    *first = (even + odd) >> shift;
    *last = (even - odd) >> shift;
}

PF_DEVICE int weigh_odd(const int in[8], int first, int third, int fifth, int seventh)
{
    return first * in[4] + third * in[5] + fifth * in[6] + seventh * in[7];
}

/* From frequencies 0 4 2 6 1 3 5 7 to `side` samples. `shift` is that for a side of 2. */
PF_DEVICE void transform_line(const int in[8], int side, int shift, int out[8])
{
    shift -= side / 4;
    if (side == 8) {
        int sum = (in[0] + in[1]) * 8192, outer = 10703 * in[2] + 4433 * in[3];
        int difference = (in[0] - in[1]) * 8192, inner = 4433 * in[2] - 10704 * in[3];
        butterfly(sum + outer, weigh_odd(in, 11363, 9633, 6437, 2260), shift, out, out + 7);
        butterfly(difference + inner, weigh_odd(in, 9633, -2259, -11362, -6436), shift, out + 1,
                  out + 6);
        butterfly(difference - inner, weigh_odd(in, 6437, -11362, 2261, 9633), shift, out + 2,
                  out + 5);
        butterfly(sum - outer, weigh_odd(in, 2260, -6436, 9633, -11363), shift, out + 3, out + 4);
    } else if (side == 4) {
        int mean = in[0] * 16384, outer = 15137 * in[2] - 6270 * in[3];
        butterfly(mean + outer, weigh_odd(in, 20995, 7373, -4926, -4176), shift, out, out + 3);
        butterfly(mean - outer, weigh_odd(in, 8697, -17799, 11893, -1730), shift, out + 1, out + 2);
    } else {
        int odd = side == 2 ? weigh_odd(in, 29692, -10426, 6967, -5906) : 0;
        butterfly(in[0] * 32768, odd, shift, out, out + 1);
    }
}

PF_DEVICE void transform_column(tile *between, const task *job, int first_block)
{
    int block = first_block + (int)threadIdx.x / 8, x = threadIdx.x % 8;
    if (block >= block_count(&job->row.frame))
        return;
    int component = component_of(&job->row.frame, block % job->row.frame.mcu_blocks);
    const int16_t *coefficients = (const int16_t *)job->first_scratch + block * 64;
    int in[8], out[8] = {0};
    bool too_large = false;
    PF_UNROLL
    for (int i = 0; i < 8; i++) {
        int place = i / 2 * 16 + x * 2 + i % 2;
        int step = tables_of(job)->steps[component][place];
        too_large |= abs(coefficients[place]) * PF_MAX(step, 1) > LARGEST_INPUT;
        in[i] = too_large ? 0 : coefficients[place] * step;
    }
    if (too_large)
        *job->doubt = true;
    transform_line(in, plane_of(job, component).side, 13, out);
    PF_UNROLL
    for (int y = 0; y < 8; y++)
        between->lines[threadIdx.x / 8][y][x] = PF_CLAMP(out[y], INT16_MIN, INT16_MAX);
}

PF_DEVICE void transform_row(const tile *between, const task *job, int first_block)
{
    const pf_wire_frame *frame = &job->row.frame;
    int block = first_block + (int)threadIdx.x / 8, y = threadIdx.x % 8;
    int mcu = block / frame->mcu_blocks, within = block % frame->mcu_blocks;
    int component = component_of(frame, within);
    plane to = plane_of(job, component);
    if (block >= block_count(frame) || y >= to.side)
        return;
    int out[8] = {0};
    transform_line(between->lines[threadIdx.x / 8][y], to.side, 20, out);

    uint64_t levels = 0;
    PF_UNROLL
    for (int x = 0; x < 8; x++) {
        if (out[x] > LARGEST_OUTPUT || out[x] < -LARGEST_OUTPUT - 1)
            *job->doubt = true;
        levels |= (uint64_t)PF_CLAMP(out[x] + 128, 0, 255) << 8 * x;
    }
    within = component == 0 ? within : 0;
    int left = (mcu % frame->mcus.width * to.across + within % to.across) * to.side;
    int top = (mcu / frame->mcus.width * to.down + within / to.across) * to.side;
    uint8_t *line = to.samples + (top + y) * to.stride + left;
    if (frame->luma_side == 8) { /* so every line of every plane is aligned */
        *(uint64_t *)line = levels;
        return;
    }
    for (int x = 0; x < to.side; x++)
        line[x] = (uint8_t)(levels >> 8 * x);
}

PF_KERNEL(PF_SAMPLE_THREADS) pinfeed_make_samples(pf_chunk chunk)
{
    const task job = task_of(chunk.batch, chunk.scratch_at[blockIdx.y]);
    if (job.row.kind != PF_ROW_SCAN)
        return;
    PF_BLOCK_MEMORY(tile, between);
    for (int first = (int)blockIdx.x * TILE_BLOCKS; first < block_count(&job.row.frame);
         first += (int)gridDim.x * TILE_BLOCKS) {
        PF_PHASE(transform_column(&between, &job, first));
        PF_PHASE(transform_row(&between, &job, first));
    }
}
