#include "workers/kernels/device/decode/batch.h"

#include <string.h>

#include "workers/base/size.h"

/* Any grid gives the same result. This one leaves a thread a few items of the largest row. */
enum { ITEMS_PER_BLOCK = 8 * PF_PIXEL_THREADS, MOST_BLOCKS = 256 };

static void make_room_for(const pf_wire_row *row, unsigned blocks[PF_DECODE_KERNEL_COUNT])
{
    const pf_wire_frame *frame = &row->frame;
    int64_t lines = (int64_t)frame->mcus.width * frame->mcus.height * frame->mcu_blocks * 8;
    int64_t region = (int64_t)frame->region.width * frame->region.height;
    int64_t image = (int64_t)row->width * row->height;
    int64_t items[PF_DECODE_KERNEL_COUNT] = {1, lines, region,
                                             row->resizes ? (region + image) / 2 : 0, image};
    for (int i = 0; i < PF_DECODE_KERNEL_COUNT; i++) {
        unsigned wanted = (unsigned)PF_MIN(pf_div_up(items[i], ITEMS_PER_BLOCK), MOST_BLOCKS);
        blocks[i] = PF_MAX(blocks[i], wanted);
    }
}

bool pf_chunk_at(const pf_wire_batch *batch, const pf_wire_row *rows, int64_t first,
                 pf_chunk *chunk, unsigned blocks[PF_DECODE_KERNEL_COUNT])
{
    *chunk = (pf_chunk){*batch};
    memset(blocks, 0, PF_DECODE_KERNEL_COUNT * sizeof *blocks);
    int64_t most = PF_MIN(batch->count - first, PF_MOST_CHUNK_ROWS);
    int count = 0;
    size_t used = 0;
    for (; count < most; count++) {
        const pf_wire_row *row = &rows[first + count];
        if (row->scratch_size > batch->scratch_size - used ||
            pf_wire_output_size(row) > batch->stride)
            break;
        chunk->scratch_at[count] = (uint32_t)(used / PF_WIRE_SCRATCH_UNIT);
        used += row->scratch_size;
        make_room_for(row, blocks);
    }
    chunk->batch.rows += first;
    chunk->batch.count = count;
    chunk->batch.images += first * batch->stride;
    chunk->batch.doubts += first;
    chunk->batch.scratch_size = used;
    return count > 0;
}
