#include "lib/sample/worker.h"

#include "lib/sample/bad_samples.h"
#include "lib/sample/image_cache.h"
#include "lib/sample/stages.h"
#include "lib/source/runs.h"
#include "workers/base/clock.h"

static bool needs_file(const pf_item *item)
{
    const pinfeed_loader *loader = item->task.slot->loader;
    if (item->is_mask)
        return !pf_image_cache_mask(&loader->images, item->run.indices[0]);
    return loader->source->fields[0].kind == PF_FIELD_FILES &&
           !pf_image_cache_header(&loader->images, item->run.indices[0]);
}

/* Returns the time that it took. A mask that would be one open file too many waits for its turn. */
static int64_t open_ahead(pf_backlog *backlog, pf_item *item)
{
    if (!needs_file(item) || backlog->count > backlog->most_depth)
        return 0;
    int64_t start = pf_now();
    pf_backlog_open(backlog, item);
    return pf_now() - start;
}

static bool claim(pf_worker *worker, pf_task *task)
{
    if (pf_task_claim(worker->ring, false, task))
        return true;
    if (worker->backlog.count > 0)
        return false;
    pf_scratch_repay(&worker->scratch);
    return pf_task_claim(worker->ring, true, task);
}

/* False when the worker has nothing left to do and is told to stop. */
static bool top_up(pf_worker *worker)
{
    pf_backlog *backlog = &worker->backlog;
    pf_arena source_scratch = {worker->source_scratch.base, worker->source_scratch.size};
    int64_t reading = 0;
    pf_task task;
    while (pf_backlog_wants_more(backlog) && claim(worker, &task)) {
        pf_item *item = pf_backlog_push(backlog, &task, source_scratch);
        reading += open_ahead(backlog, item);
        if (task.slot->loader->layout.mask.field)
            reading += open_ahead(backlog, pf_backlog_push_mask(backlog, item));
    }
    if (backlog->count == 0)
        return false;
    pf_backlog_oldest(backlog)->tally.read_time += reading;
    return true;
}

static bool run_item(pf_worker *worker, pf_item *item, pinfeed_error *err)
{
    const pinfeed_loader *loader = item->task.slot->loader;
    const pinfeed_source *source = loader->source;
    if (!loader->layout.recipe)
        pf_scratch_repay(&worker->scratch);
    int64_t start = pf_now();
    pf_backlog_advance(&worker->backlog);
    bool filled = pf_source_fill(source, &item->run, err);
    item->tally.read_time += pf_now() - start;
    if (!filled || !loader->layout.recipe)
        return filled;

    bool ok = source->fields[0].kind == PF_FIELD_PIXELS ? pf_stages_pixels(worker, item, err)
                                                        : pf_stages_encoded(worker, item, err);
    pf_store_fence();
    return ok;
}

/* Writes another sample in the place of an item's one bad row. */
static bool replace_row(pf_worker *worker, pf_item *item, pinfeed_error *err)
{
    const pinfeed_loader *loader = item->task.slot->loader;
    int64_t *index = pf_run_target(&item->run, loader->layout.field_count - 1, 0);
    pinfeed_error cause = *err;
    for (int attempt = 0; (*index = pf_replacement(&item->run, &loader->sampler, attempt)) >= 0;
         attempt++) {
        pf_backlog_close(&worker->backlog, item);
        if (item->mask)
            pf_backlog_close(&worker->backlog, item->mask);
        if (run_item(worker, item, err))
            return true;
        if (!pf_is_bad_sample(err))
            return false;
    }
    *err = cause;
    err->status = PINFEED_ERROR_TOO_MANY;
    return pf_fail_in(err, "no good sample could be found to replace this one");
}

/* After an item of one row has failed with `err`. True if the policy has dealt with that. */
static bool tolerate_row(pf_worker *worker, pf_item *item, pinfeed_error *err)
{
    if (!pf_is_bad_sample(err))
        return false;
    pf_slot *slot = item->task.slot;
    pf_note_bad_row(slot, item->task.row, err);
    item->tally.bad_rows++;
    return slot->loader->settings.config.on_error == PINFEED_SKIP || replace_row(worker, item, err);
}

/* A run stops at its first bad row, so it is done again row by row. */
static bool tolerate(pf_worker *worker, pf_item *item, pinfeed_error *err)
{
    const pf_task whole = item->task;
    if (whole.slot->loader->settings.config.on_error == PINFEED_FAIL)
        return false;
    if (whole.count == 1)
        return tolerate_row(worker, item, err);
    bool ok = true;
    item->task.count = 1;
    for (; ok && item->task.row < whole.row + whole.count; item->task.row++) {
        item->run = pf_task_begin(&item->task, &item->own_index, item->run.scratch);
        ok = run_item(worker, item, err) || tolerate_row(worker, item, err);
    }
    item->task = whole;
    return ok;
}

void *pf_worker_run(void *argument)
{
    pf_worker *worker = argument;
    while (top_up(worker)) {
        pf_item *item = pf_backlog_oldest(&worker->backlog);
        pinfeed_error err;
        bool ok = pf_task_is_dropped(&item->task) || run_item(worker, item, &err) ||
                  tolerate(worker, item, &err);
        pf_scratch_finish(&worker->scratch);
        pf_task task = item->task;
        pf_tally tally = item->tally;
        if (item->mask) {
            pf_tally_add(&tally, &item->mask->tally);
            pf_backlog_pop(&worker->backlog);
        }
        pf_backlog_pop(&worker->backlog);
        pf_task_finish(worker->ring, &task, &tally, ok ? NULL : &err);
    }
    return NULL;
}
