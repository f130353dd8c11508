/* From a row's scan to its coefficients, by one block of threads.
 *
 * Only a run's first segment has a known start. The others start at an arbitrary bit, as if an MCU
 * began there, and Huffman codes fall into step by themselves. A segment is skimmed again whenever
 * the one before it ended elsewhere than where it started, so once nothing changes, every start is
 * true. Sums then give each segment its MCU and its DC values, and those in the crop are decoded.
 *
 * The loops take one symbol each time round, so that a warp's threads stay together. */
#pragma once

#include "workers/kernels/device/decode/symbols.cuh"

/* A scan that never falls into step settles only one segment a round, and is left to the host. */
enum { MOST_ROUNDS = 128 };

/* What reading some MCUs adds to a seek point. Sums of these may wrap. */
typedef struct __attribute__((aligned(PF_WIRE_ALIGN))) progress {
    uint32_t mcus, dc[3];
} progress;

typedef struct segment {
    progress own, before; /* the sum over all earlier segments, of any run */
    uint32_t start, end;  /* of its whole MCUs */
    int32_t run;
    bool first, last; /* in its run; the last is not skimmed */
    bool stale, flawed;
} segment;

static_assert(sizeof(segment) == PF_WIRE_SEGMENT_SIZE, "the host sizes the scratch");

/* Each thread adds up a share of neighbouring segments. */
typedef struct shares {
    progress totals[PF_CODE_THREADS];
} shares;

PF_DEVICE segment *segments_of(const task *job)
{
    return (segment *)job->second_scratch;
}

PF_DEVICE const pf_wire_run *runs_of(const task *job)
{
    return (const pf_wire_run *)(job->payload + job->row.scan.runs_at);
}

PF_DEVICE void clear_coefficients(const task *job)
{
    typedef struct __attribute__((aligned(16))) line {
        int16_t values[8];
    } line;
    line zeros = {{0}};
    PF_ACROSS_BLOCK (i, block_count(&job->row.frame) * 8) {
        ((line *)job->first_scratch)[i] = zeros;
    }
}

PF_DEVICE int find_run(const task *job, int segment_index)
{
    int low = 0;
    for (int high = job->row.scan.run_count; high - low > 1;) {
        int middle = (low + high) / 2;
        if (runs_of(job)[middle].first_segment <= segment_index)
            low = middle;
        else
            high = middle;
    }
    return low;
}

/* A segment has the MCUs that start between its cut and the next one's. */
PF_DEVICE uint32_t cut_before(const task *job, int run_index, int segment_index)
{
    const pf_wire_run *run = runs_of(job) + run_index;
    return run->position + (segment_index - run->first_segment) * job->row.scan.segment_bits;
}

PF_DEVICE void cut_segments(const task *job)
{
    PF_ACROSS_BLOCK (i, job->row.scan.segment_count) {
        segment part = {{0}};
        part.run = find_run(job, i);
        part.start = cut_before(job, part.run, i);
        part.first = i == runs_of(job)[part.run].first_segment;
        part.last = i + 1 == job->row.scan.segment_count || find_run(job, i + 1) != part.run;
        part.stale = true;
        segments_of(job)[i] = part;
    }
}

PF_DEVICE void skim_stale_segments(const codebook *book, const task *job)
{
    PF_ACROSS_BLOCK (i, job->row.scan.segment_count) {
        segment *part = segments_of(job) + i;
        if (!part->stale || part->last)
            continue;
        uint32_t cut = cut_before(job, part->run, i + 1), mcus = 0;
        reader in = reader_at(job, part->start);
        for (bool more = in.position < cut; more;) {
            read_symbol(&in, book, job);
            if (reaches_mcu(&in, job)) {
                mcus++;
                more = in.position < cut;
            }
        }
        progress own = {mcus, {in.dc[0], in.dc[1], in.dc[2]}};
        part->own = own;
        part->end = in.position;
        part->flawed = in.flawed;
    }
}

/* True if a start has moved. */
PF_DEVICE bool follow_neighbours(const task *job)
{
    bool moved = false;
    PF_ACROSS_BLOCK (i, job->row.scan.segment_count) {
        segment *part = segments_of(job) + i;
        part->stale = !part->first && part->start != part[-1].end;
        if (part->stale)
            part->start = part[-1].end;
        moved |= part->stale;
    }
    return moved;
}

PF_DEVICE progress sum_of(progress a, progress b)
{
    progress sum = {a.mcus + b.mcus, {a.dc[0] + b.dc[0], a.dc[1] + b.dc[1], a.dc[2] + b.dc[2]}};
    return sum;
}

PF_DEVICE int start_of_share(const task *job, unsigned thread)
{
    int count = job->row.scan.segment_count;
    return PF_MIN((count + PF_CODE_THREADS - 1) / PF_CODE_THREADS * (int)thread, count);
}

PF_DEVICE void add_up_shares(shares *sums, const task *job)
{
    progress total = {0};
    for (int i = start_of_share(job, threadIdx.x); i < start_of_share(job, threadIdx.x + 1); i++)
        total = sum_of(total, segments_of(job)[i].own);
    sums->totals[threadIdx.x] = total;
}

PF_DEVICE void add_up_segments(const shares *sums, const task *job)
{
    int first = start_of_share(job, threadIdx.x), end = start_of_share(job, threadIdx.x + 1);
    progress total = {0};
    for (unsigned thread = 0; first < end && thread < threadIdx.x; thread++)
        total = sum_of(total, sums->totals[thread]);
    for (segment *part = segments_of(job) + first; part < segments_of(job) + end; part++) {
        part->before = total;
        total = sum_of(total, part->own);
    }
}

/* The first MCU from `mcu` on that is in the crop's columns, and not above the crop. */
PF_DEVICE int next_wanted(const pf_wire_frame *frame, int mcu)
{
    int column = mcu % frame->mcu_columns - frame->mcus.x;
    if (column < 0 || column >= frame->mcus.width)
        mcu += (column < 0 ? 0 : frame->mcu_columns) - column;
    return PF_MAX(mcu, frame->mcus.y * frame->mcu_columns + frame->mcus.x);
}

/* Where an MCU's coefficients go; NULL if it is outside the crop. */
PF_DEVICE int16_t *coefficients_of(const task *job, int column, int row)
{
    pf_rect mcus = job->row.frame.mcus;
    column -= mcus.x;
    row -= mcus.y;
    if (column < 0 || column >= mcus.width || row < 0 || row >= mcus.height)
        return NULL;
    return (int16_t *)job->first_scratch +
           (row * mcus.width + column) * job->row.frame.mcu_blocks * 64;
}

/* False if those MCUs have a flaw, or end after `limit`. */
PF_DEVICE bool decode_mcus(const codebook *book, const task *job, reader in, int mcu, int end_mcu,
                           uint32_t limit)
{
    int columns = job->row.frame.mcu_columns;
    int column = mcu % columns, row = mcu / columns;
    int16_t *out = coefficients_of(job, column, row);
    for (bool more = true; more;) {
        int value = read_symbol(&in, book, job);
        if (out && value && in.passed <= 64)
            out[in.block * 64 + book->places[in.passed - 1]] = (int16_t)value;
        if (reaches_mcu(&in, job)) {
            more = ++mcu < end_mcu && in.position <= limit;
            column = column + 1 < columns ? column + 1 : 0;
            row += column == 0;
            out = coefficients_of(job, column, row);
        }
    }
    return !in.flawed && in.position <= limit;
}

/* False if it has a flaw on which the crop depends. */
PF_DEVICE bool decode_segment(const codebook *book, const task *job, const segment *part)
{
    pf_wire_run run = runs_of(job)[part->run];
    progress before_run = segments_of(job)[run.first_segment].before;
    int mcu = run.mcu + (int)(part->before.mcus - before_run.mcus);
    int end_mcu = part->last ? run.end_mcu : PF_MIN(mcu + (int)part->own.mcus, run.end_mcu);
    if (mcu >= end_mcu)
        return true;
    if (next_wanted(&job->row.frame, mcu) >= end_mcu)
        return !part->flawed;
    reader in = reader_at(job, part->start);
    PF_UNROLL
    for (int i = 0; i < 3; i++)
        in.dc[i] = run.dc[i] + part->before.dc[i] - before_run.dc[i];
    return decode_mcus(book, job, in, mcu, end_mcu, run.limit);
}

PF_DEVICE bool decode_segments(const codebook *book, const task *job)
{
    bool sound = true;
    PF_ACROSS_BLOCK (i, job->row.scan.segment_count) {
        sound &= decode_segment(book, job, segments_of(job) + i);
    }
    return sound;
}

PF_DEVICE void set_doubt(const task *job, bool doubt)
{
    if (threadIdx.x == 0)
        *job->doubt = doubt;
}

PF_KERNEL(PF_CODE_THREADS) pinfeed_read_codes(pf_chunk chunk)
{
    const task job = task_of(chunk.batch, chunk.scratch_at[blockIdx.y]);
    if (job.row.kind != PF_ROW_SCAN) {
        PF_PHASE(set_doubt(&job, false));
        return;
    }
    PF_BLOCK_MEMORY(codebook, book);
    PF_BLOCK_MEMORY(shares, sums);
    PF_PHASE(measure_codes(&book, &job), cut_segments(&job), clear_coefficients(&job));
    PF_PHASE(fill_lookups(&book, &job));

    bool doubt = true;
    for (int round = 0; doubt && round < MOST_ROUNDS; round++) {
        PF_PHASE(skim_stale_segments(&book, &job));
        doubt = PF_ANY(follow_neighbours(&job));
    }
    if (!doubt) {
        PF_PHASE(add_up_shares(&sums, &job));
        PF_PHASE(add_up_segments(&sums, &job));
        doubt = PF_ANY(!decode_segments(&book, &job));
    }
    PF_PHASE(set_doubt(&job, doubt));
}
