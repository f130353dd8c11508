#include "lib/ring/tasks.h"

#include "lib/sample/bad_samples.h"
#include "workers/base/clock.h"

/* Slots are started one at a time, as the last one runs out of tasks. */
static pf_slot *slot_with_tasks(pf_ring *ring)
{
    pf_slot *slot = ring->tail;
    return slot && slot->next_row < slot->span.count ? slot : pf_ring_start_slot(ring);
}

static pf_task cut_task(pf_slot *slot)
{
    const pf_plan *plan = &slot->loader->plan;
    pinfeed_batch *part = slot->parts;
    while (slot->next_row >= part->first_row + part->count)
        part++;
    int64_t rows_left = part->first_row + part->count - slot->next_row;
    pf_task task = {slot, part, slot->next_row, PF_MIN(rows_left, plan->task_rows),
                    slot->next_slice};

    slot->next_slice = (slot->next_slice + 1) % plan->row_slices;
    if (slot->next_slice == 0)
        slot->next_row += task.count;
    slot->tasks++;
    slot->holds++;
    return task;
}

bool pf_task_claim(pf_ring *ring, bool wait, pf_task *task)
{
    pf_slot *slot = NULL;
    pf_ring_lock(ring);
    while (!ring->stop_workers && !(slot = slot_with_tasks(ring)) && wait) {
        ring->idle_workers++;
        pthread_cond_wait(&ring->work, &ring->lock);
        ring->idle_workers--;
    }
    bool more = false;
    if (slot) {
        *task = cut_task(slot);
        more = ring->idle_workers && (slot->next_row < slot->span.count || ring->free);
    }
    pf_ring_unlock(ring);
    /* Each worker that finds work wakes the next, so only as many wake as there are tasks. */
    if (more)
        pthread_cond_signal(&ring->work);
    return slot != NULL;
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
    bool has_gaps = pf_slot_skipped(slot) > 0;
    bool mixes = slot->loader->layout.mix.own && !slot->failed && !pf_task_is_dropped(last);
    if (!has_gaps && !mixes)
        return;
    pf_ring_unlock(ring);
    int64_t start = pf_now();
    if (has_gaps)
        pf_close_gaps(slot);
    pinfeed_error err;
    bool ok = !mixes || pf_mix_slot(slot, &err);
    int64_t taken = pf_now() - start;
    pf_ring_lock(ring);
    slot->loader->totals.work.transform_time += taken;
    if (!ok)
        note_failure(last, &err);
}

void pf_task_finish(pf_ring *ring, const pf_task *task, const pf_tally *tally,
                    const pinfeed_error *failure)
{
    pf_slot *slot = task->slot;
    pf_ring_lock(ring);
    pf_tally_add(&slot->loader->totals.work, tally);
    if (failure)
        note_failure(task, failure);
    slot->bad_rows += tally->bad_rows;
    /* The slot's last task finishes it, and counts as running until it has. */
    if (slot->tasks == 1 && slot->next_row == slot->span.count)
        finish_slot(ring, task);
    slot->tasks--;
    if (pf_slot_is_filled(slot)) {
        pf_ring_wake_copiers(ring);
        pf_ring_announce(ring, slot);
    }
    pf_ring_drop_hold(ring, slot);
    pf_ring_unlock(ring);
}

pf_run pf_task_begin(const pf_task *task, int64_t *own_index, pf_arena source_scratch)
{
    const pinfeed_loader *loader = task->slot->loader;
    const pf_batching *batching = &loader->settings.batching;
    const pf_span *span = &task->slot->span;
    pf_run run = {
        .columns = task->part->columns,
        .first_row = task->row - task->part->first_row,
        .count = task->count,
        .slice = task->slice,
        .slices = loader->plan.row_slices,
        .epoch = span->start.epoch,
        .first_position = pf_span_position(batching, span, task->row),
        .position_step = batching->world,
        .simd = loader->settings.simd,
        .cold = loader->plan.cold,
        .scratch = source_scratch,
    };
    /* The slices of a row run at the same time, so only the first may touch the field. */
    int index_field = loader->layout.field_count - 1;
    int64_t *indices = task->slice == 0 ? pf_run_target(&run, index_field, 0) : own_index;
    run.epoch_key = pf_sampler_fill(&loader->sampler, run.epoch, run.first_position,
                                    run.position_step, run.count, indices);
    run.indices = indices;
    return run;
}

pf_destination pf_task_destination(const pf_task *task, int64_t sample)
{
    const pinfeed_loader *loader = task->slot->loader;
    const pf_place *image = &loader->layout.fields[0];
    size_t row = (size_t)(task->row - task->part->first_row + sample);
    return (pf_destination){
        .data = task->part->host + image->staged_offset + row * image->staged_sample_bytes,
        .before_map = loader->layout.device_converts,
        .cold = loader->plan.cold,
        .unfenced = true,
    };
}
