#include "lib/sample/worker.h"

#include "lib/sample/bad_samples.h"
#include "lib/sample/sample.h"
#include "lib/source/runs.h"
#include "workers/base/clock.h"
#include "workers/base/trace.h"

enum { ATTEMPTS_IN_BUCKET = 16 };

_Static_assert(sizeof(pf_worker) + (PF_MAX_READS + PF_SPARE_DEPTH) * (size_t)PF_BYTES_PER_DEPTH <=
                   PF_WORKER_BYTES,
               "the plan counts too little");

static bool claim(pf_worker *worker, pf_task *task)
{
    if (pf_task_claim(worker->ring, false, task))
        return true;
    if (worker->ahead.job_count > 0)
        return false;
    pf_scratch_repay(&worker->scratch);
    return pf_task_claim(worker->ring, true, task);
}

/* False when the worker has nothing left to do and is told to stop. */
static bool top_up(pf_worker *worker)
{
    pf_arena source_scratch = {worker->source_scratch.base, worker->source_scratch.size};
    pf_task task;
    for (bool again = false;
         pf_read_ahead_wants_more(&worker->ahead, again) && claim(worker, &task); again = true)
        pf_read_ahead_push(&worker->ahead, &task, source_scratch);
    return worker->ahead.job_count > 0;
}

static bool fill(pf_worker *worker, pf_job *job, pinfeed_error *err)
{
    PF_TRACE("read");
    int64_t start = pf_now();
    pf_read_ahead_advance(&worker->ahead);
    bool filled =
        job->task.doubted || pf_source_fill(job->task.slot->pipeline->source, &job->run, err);
    job->counts.read_time += pf_now() - start;
    return filled;
}

static bool run_job(pf_worker *worker, pf_job *job, pinfeed_error *err)
{
    const pf_pipeline *pipeline = job->task.slot->pipeline;
    if (pf_run_is_dropped(&job->run))
        return true;
    if (!pipeline->layout.image)
        pf_scratch_repay(&worker->scratch);
    return fill(worker, job, err) &&
           (!pipeline->layout.image || pf_samples_write(worker, job, err));
}

/* Writes another sample in the place of a job's one bad row. */
static bool replace_row(pf_worker *worker, pf_job *job, pinfeed_error *err)
{
    const pf_pipeline *pipeline = job->task.slot->pipeline;
    int64_t *index = pf_task_indices(&job->task);
    pinfeed_error cause = *err;
    pf_sampler sampler = pipeline->sampler;
    for (int attempt = 0; (*index = pf_replacement(&job->run, &sampler, attempt)) >= 0; attempt++) {
        if (attempt == ATTEMPTS_IN_BUCKET) /* it may have no good sample */
            sampler.buckets = NULL;
        pf_read_ahead_close_all(&worker->ahead);
        if (run_job(worker, job, err))
            return true;
        if (!pf_is_bad_sample(err))
            return false;
    }
    *err = cause;
    err->status = PINFEED_ERROR_TOO_MANY;
    return pf_fail_in(err, "no good sample could be found to replace this one");
}

/* After a job of one row has failed with `err`. True if the policy has dealt with that. */
static bool tolerate_row(pf_worker *worker, pf_job *job, pinfeed_error *err)
{
    if (!pf_is_bad_sample(err))
        return false;
    pf_slot *slot = job->task.slot;
    pf_note_bad_row(slot, job->task.row, err);
    job->counts.bad_rows++;
    return slot->pipeline->settings.config.on_error == PINFEED_SKIP ||
           replace_row(worker, job, err);
}

/* A run stops at its first bad row, so it is done again row by row. A doubted row was good when it
 * was first read, and its batch is past changing. */
static bool tolerate(pf_worker *worker, pf_job *job, pinfeed_error *err)
{
    const pf_task whole = job->task;
    if (whole.slot->pipeline->settings.config.on_error == PINFEED_FAIL || whole.doubted)
        return false;
    if (whole.count == 1)
        return tolerate_row(worker, job, err);
    bool ok = true;
    job->task.count = 1;
    for (; ok && job->task.row < whole.row + whole.count; job->task.row++, job->task.place++) {
        job->run = pf_task_begin(&job->task, &job->own_index, job->run.scratch);
        ok = run_job(worker, job, err) || tolerate_row(worker, job, err);
    }
    job->task = whole;
    return ok;
}

/* The image has been counted, as the device's. */
static void count_as_doubted(pf_counts *counts)
{
    counts->images_decoded = counts->seek_hits = counts->cache_hits = 0;
    counts->device_decoded = -1;
}

void *pf_worker_run(void *argument)
{
    pf_worker *worker = argument;
    while (top_up(worker)) {
        pf_job *job = pf_read_ahead_oldest(&worker->ahead);
        pinfeed_error err;
        bool ok = run_job(worker, job, &err) || tolerate(worker, job, &err);
        if (job->task.doubted)
            count_as_doubted(&job->counts);
        pf_scratch_finish(&worker->scratch);
        pf_read_ahead_pop(&worker->ahead); /* the job stays as it is until the next is pushed */
        pf_task_finish(worker->ring, &job->task, &job->counts, ok ? NULL : &err);
    }
    return NULL;
}
