#include "lib/worker.h"

#include "lib/image_cache.h"
#include "lib/stages.h"
#include "workers/base/clock.h"

static bool needs_file(const pf_item *item)
{
    const pinfeed_loader *loader = item->task.slot->loader;
    return loader->source->fields[0].kind == PF_FIELD_FILES &&
           !pf_image_cache_header(&loader->images, item->run.indices[0]);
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
        if (!needs_file(item))
            continue;
        int64_t start = pf_now();
        pf_backlog_open(backlog, item);
        reading += pf_now() - start;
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
    bool filled = !source->ops->fill || source->ops->fill(source, &item->run, err);
    item->tally.read_time += pf_now() - start;
    if (!filled || !loader->layout.recipe)
        return filled;

    bool ok = source->fields[0].kind == PF_FIELD_PIXELS ? pf_stages_pixels(worker, item, err)
                                                        : pf_stages_encoded(worker, item, err);
    pf_store_fence();
    return ok;
}

void *pf_worker_run(void *argument)
{
    pf_worker *worker = argument;
    while (top_up(worker)) {
        pf_item *item = pf_backlog_oldest(&worker->backlog);
        pinfeed_error err;
        bool ok = pf_task_is_dropped(&item->task) || run_item(worker, item, &err);
        pf_scratch_finish(&worker->scratch);
        pf_task task = item->task;
        pf_tally tally = item->tally;
        pf_backlog_pop(&worker->backlog);
        pf_task_finish(worker->ring, &task, &tally, ok ? NULL : &err);
    }
    return NULL;
}
