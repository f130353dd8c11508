#include "lib/ring/tasks.h"

#include "workers/base/clock.h"

/* Slots are started one at a time, as the last one runs out of tasks. */
static pf_slot *slot_with_tasks(pf_ring *ring)
{
    pf_slot *slot = ring->tail;
    return slot && slot->next_row < slot->span.count ? slot : pf_ring_start_slot(ring);
}

/* Before its first call the caller is busy with other things, and no batch is late. */
static bool is_behind(const pf_ring *ring, const pf_client *client)
{
    bool in_use = client->waiting || client->timed_out_at || client->slots_out > client->queued;
    return in_use && !pf_slot_is_filled(pf_ring_first_of(ring, client));
}

static pf_task cut_task(const pf_ring *ring, pf_slot *slot)
{
    const pf_plan *plan = &slot->pipeline->plan;
    pinfeed_batch *part = slot->parts;
    while (slot->next_row >= part->first_row + part->count)
        part++;
    int64_t rows_left = part->first_row + part->count - slot->next_row;
    pf_task task = {slot,
                    part,
                    slot->next_row,
                    PF_MIN(rows_left, plan->task_rows),
                    slot->next_slice,
                    .place = slot->next_row - part->first_row};
    task.urgent =
        slot->pipeline->settings.decoder == PF_EITHER_DECODES && is_behind(ring, slot->client);

    slot->next_slice = (slot->next_slice + 1) % plan->row_slices;
    if (slot->next_slice == 0)
        slot->next_row += task.count;
    return task;
}

static pf_task cut_doubted_row(pinfeed_batch *part)
{
    pf_slot *slot = part->slot;
    int64_t place = part->next_doubt, row = part->first_row + place;
    pf_part_find_doubt(part, place + 1);
    return (pf_task){
        slot,          part, pf_slot_skipped(slot) ? slot->origins[row] : row, 1, .doubted = true,
        .place = place};
}

static pinfeed_batch *part_with_doubts(pf_ring *ring)
{
    for (pf_slot *slot = ring->has_doubts ? ring->head : NULL; slot; slot = slot->next) {
        for (pinfeed_batch *part = slot->parts; part < slot->parts + slot->part_count; part++) {
            if (part->copy == PF_COPY_DOUBTED && part->next_doubt < part->count && !slot->failed)
                return part;
        }
    }
    ring->has_doubts = false;
    return NULL;
}

static bool find_task(pf_ring *ring, pf_task *task)
{
    pinfeed_batch *doubted = part_with_doubts(ring);
    pf_slot *slot = doubted ? doubted->slot : slot_with_tasks(ring);
    if (!slot)
        return false;
    *task = doubted ? cut_doubted_row(doubted) : cut_task(ring, slot);
    slot->tasks++;
    slot->holds++;
    return true;
}

bool pf_task_claim(pf_ring *ring, bool wait, pf_task *task)
{
    bool found = false;
    pf_ring_lock(ring);
    while (!ring->stop_workers && !(found = find_task(ring, task)) && wait) {
        ring->idle_workers++;
        pthread_cond_wait(&ring->work, &ring->lock);
        ring->idle_workers--;
    }
    bool more = found && ring->idle_workers &&
                (task->slot->next_row < task->slot->span.count || ring->free || task->doubted);
    pf_ring_unlock(ring);
    /* Each worker that finds work wakes the next, so only as many wake as there are tasks. */
    if (more)
        pthread_cond_signal(&ring->work);
    return found;
}

/* Of several errors in a batch the first row's is kept, so timing does not choose. */
static void note_failure(const pf_task *task, const pinfeed_error *failure)
{
    pf_slot *slot = task->slot;
    bool earlier = task->row < slot->failed_row ||
                   (task->row == slot->failed_row && task->slice < slot->failed_slice);
    if (slot->failed && !earlier)
        return;
    slot->failed = true;
    slot->failed_row = task->row;
    slot->failed_slice = task->slice;
    slot->error = *failure;
}

/* Called with the lock held, which it lets go of while it works. */
static void finish_slot(pf_ring *ring, const pf_task *last)
{
    pf_slot *slot = last->slot;
    if (!slot->client->finish || slot->failed || atomic_load(&slot->dropped))
        return;
    pf_ring_unlock(ring);
    int64_t start = pf_now();
    pinfeed_error err;
    bool ok = slot->client->finish(slot, &err);
    int64_t taken = pf_now() - start;
    pf_ring_lock(ring);
    slot->client->work.transform_time += taken;
    if (!ok)
        note_failure(last, &err);
}

void pf_task_finish(pf_ring *ring, const pf_task *task, const pf_counts *counts,
                    const pinfeed_error *failure)
{
    pf_slot *slot = task->slot;
    pf_ring_lock(ring);
    pf_counts_add(&slot->client->work, counts);
    if (failure)
        note_failure(task, failure);
    slot->bad_rows += counts->bad_rows;
    /* The slot's last task finishes it, and counts as running until it has. */
    if (slot->tasks == 1 && slot->next_row == slot->span.count && !task->doubted)
        finish_slot(ring, task);
    slot->tasks--;
    if (pf_slot_is_filled(slot)) {
        pf_ring_wake_copiers(ring);
        pf_ring_announce(ring, slot);
    }
    pf_ring_drop_hold(ring, slot);
    pf_ring_unlock(ring);
}

int64_t *pf_task_indices(const pf_task *task)
{
    int64_t *column = (int64_t *)pf_part_column(task->part, task->slot->pipeline->layout.index);
    return column + task->place;
}

pf_run pf_task_begin(const pf_task *task, int64_t *own_index, pf_arena source_scratch)
{
    const pf_pipeline *pipeline = task->slot->pipeline;
    const pf_batching *batching = &pipeline->batching;
    const pf_span *span = &task->slot->span;
    pf_run run = {
        .columns = task->part->columns,
        .first_row = task->place,
        .count = task->count,
        .slice = task->slice,
        .slices = pipeline->plan.row_slices,
        .epoch = span->start.epoch,
        .first_position = pf_span_position(batching, span, task->row),
        .position_step = batching->position_step,
        .simd = pipeline->settings.simd,
        .cold = pipeline->plan.cold,
        .scratch = source_scratch,
        .dropped = &task->slot->dropped,
    };
    /* The slices of a row run at the same time, so only the first may touch the field. A doubted
     * row keeps its sample, which may be a replacement. */
    int64_t *indices = task->slice == 0 && !task->doubted ? pf_task_indices(task) : own_index;
    run.epoch_key = pf_sampler_fill(&pipeline->sampler, run.epoch, run.first_position,
                                    run.position_step, run.count, indices);
    run.indices = task->doubted ? pf_task_indices(task) : indices;
    return run;
}
