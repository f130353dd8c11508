/* One row, as the blocks that work on it see it. */
#pragma once

#include "workers/base/size.h"
#include "workers/kernels/device/decode/batch.h"
#include "workers/kernels/device/kernel.h"

typedef struct task {
    pf_wire_row row;
    const uint8_t *payload;
    void *first_scratch;  /* the coefficients, and then the region's pixels */
    void *second_scratch; /* the segments, then the samples, then the half-resized pixels */
    uint8_t *image, *doubt;
} task;

PF_DEVICE task task_of(pf_wire_batch batch, uint32_t scratch_at)
{
    task job = {batch.rows[blockIdx.y]};
    job.doubt = batch.doubts + blockIdx.y;
    if (job.row.kind == PF_ROW_SCAN) {
        uint8_t *scratch = batch.scratch + (size_t)scratch_at * PF_WIRE_SCRATCH_UNIT;
        job.payload = batch.payloads + job.row.payload_at;
        job.first_scratch = scratch;
        job.second_scratch = scratch + job.row.second_scratch_at;
        job.image = batch.images + blockIdx.y * batch.stride;
    }
    return job;
}

PF_DEVICE const pf_wire_tables *tables_of(const task *job)
{
    return (const pf_wire_tables *)job->payload;
}

/* The blocks of the MCUs that the region depends on. They are stored MCU by MCU, row by row. */
PF_DEVICE int block_count(const pf_wire_frame *frame)
{
    return frame->mcus.width * frame->mcus.height * frame->mcu_blocks;
}

/* The component of an MCU's `block`th block. */
PF_DEVICE int component_of(const pf_wire_frame *frame, int block)
{
    return PF_MAX(block - (frame->mcu_blocks - frame->components), 0);
}
