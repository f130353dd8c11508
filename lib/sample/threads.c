#include "lib/sample/threads.h"

#include <stdlib.h>
#include <sys/resource.h>

#include "workers/base/threads.h"

enum { DESCRIPTOR_DIVISOR = 4 }; /* read-ahead leaves most file descriptors to the program */

void pf_threads_init(pf_threads *self, pf_ring *ring)
{
    *self = (pf_threads){.ring = ring};
    pf_budget_init(&self->budget);
}

void pf_threads_destroy(pf_threads *self)
{
    pf_budget_destroy(&self->budget);
}

static int open_files_per_thread(const pf_worker_needs *size)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) != 0)
        return 1;
    rlim_t most = size->requests ? (rlim_t)size->requests : PF_MAX_READS;
    return (int)PF_CLAMP(limit.rlim_cur / DESCRIPTOR_DIVISOR / (rlim_t)size->threads, 1, most);
}

static bool prepare(pf_threads *self, const pf_worker_needs *size, pf_io io, pinfeed_error *err)
{
    pf_worker *worker = &self->workers[self->prepared++];
    worker->ring = self->ring;
    if (!pf_pages_map(&worker->source_scratch, size->source_scratch, err))
        return false;
    pf_pages_touch(&worker->source_scratch);
    return pf_scratch_init(&worker->scratch, &self->budget, size->scratch, err) &&
           pf_read_ahead_init(&worker->ahead, size->read_ahead, open_files_per_thread(size), io,
                              err);
}

bool pf_threads_start(pf_threads *self, const pf_worker_needs *size, pf_io io, pinfeed_error *err)
{
    if (size->threads == 0)
        return true;
    self->budget.limit = size->shared_scratch;
    self->workers = calloc((size_t)size->threads, sizeof(pf_worker));
    if (!self->workers)
        return pf_fail_memory(err);
    while (self->running < size->threads) {
        pf_worker *worker = &self->workers[self->running];
        if (!prepare(self, size, io, err) ||
            !pf_thread_start(&worker->thread, "pinfeed-work", pf_worker_run, worker, err))
            return false;
        if (size->threads <= self->placement.most_threads)
            pthread_setaffinity_np(worker->thread, sizeof(pf_cpus), self->placement.cpus.sets);
        self->running++;
    }
    return true;
}

static void set_stop(pf_ring *ring, bool stop)
{
    pf_ring_lock(ring);
    ring->stop_workers = stop;
    pthread_cond_broadcast(&ring->work);
    pf_ring_unlock(ring);
}

void pf_threads_stop(pf_threads *self)
{
    set_stop(self->ring, true);
    for (int i = 0; i < self->running; i++)
        pthread_join(self->workers[i].thread, NULL);
    set_stop(self->ring, false);
    for (int i = 0; i < self->prepared; i++) {
        pf_worker *worker = &self->workers[i];
        pf_read_ahead_destroy(&worker->ahead);
        pf_scratch_destroy(&worker->scratch);
        pf_pages_unmap(&worker->source_scratch);
    }
    free(self->workers);
    self->workers = NULL;
    self->prepared = self->running = 0;
}

pf_io pf_threads_io(const pf_threads *self)
{
    return pf_reader_io(&self->workers[0].ahead.reader);
}
