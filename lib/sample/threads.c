#include "lib/sample/threads.h"

#include <stdlib.h>
#include <sys/resource.h>

#include "workers/base/threads.h"

enum { DESCRIPTOR_DIVISOR = 4 }; /* read-ahead leaves most file descriptors to the program */

void pf_crew_init(pf_crew *crew, pf_ring *ring)
{
    *crew = (pf_crew){.ring = ring};
    pf_budget_init(&crew->budget);
}

void pf_crew_destroy(pf_crew *crew)
{
    pf_budget_destroy(&crew->budget);
}

static int open_files_per_thread(int threads)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) != 0)
        return 1;
    return (int)PF_CLAMP(limit.rlim_cur / DESCRIPTOR_DIVISOR / (rlim_t)threads, 1, PF_MAX_READS);
}

static bool prepare(pf_crew *crew, const pf_crew_size *size, pf_io io, pinfeed_error *err)
{
    pf_worker *worker = &crew->workers[crew->prepared++];
    worker->ring = crew->ring;
    if (!pf_pages_map(&worker->source_scratch, size->source_scratch, err))
        return false;
    pf_pages_touch(&worker->source_scratch);
    return pf_scratch_init(&worker->scratch, &crew->budget, size->scratch, err) &&
           pf_backlog_init(&worker->backlog, size->read_ahead, open_files_per_thread(size->threads),
                           io, err);
}

bool pf_crew_start(pf_crew *crew, const pf_crew_size *size, pf_io io, pinfeed_error *err)
{
    if (size->threads == 0)
        return true;
    crew->budget.limit = size->shared_scratch;
    crew->workers = calloc((size_t)size->threads, sizeof(pf_worker));
    if (!crew->workers)
        return pf_fail_memory(err);
    while (crew->running < size->threads) {
        pf_worker *worker = &crew->workers[crew->running];
        if (!prepare(crew, size, io, err) ||
            !pf_thread_start(&worker->thread, "pinfeed-work", pf_worker_run, worker, err))
            return false;
        crew->running++;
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

void pf_crew_stop(pf_crew *crew)
{
    set_stop(crew->ring, true);
    for (int i = 0; i < crew->running; i++)
        pthread_join(crew->workers[i].thread, NULL);
    set_stop(crew->ring, false);
    for (int i = 0; i < crew->prepared; i++) {
        pf_worker *worker = &crew->workers[i];
        pf_backlog_destroy(&worker->backlog);
        pf_scratch_destroy(&worker->scratch);
        pf_pages_unmap(&worker->source_scratch);
    }
    free(crew->workers);
    crew->workers = NULL;
    crew->prepared = crew->running = 0;
}

pf_io pf_crew_io(const pf_crew *crew)
{
    return crew->workers[0].backlog.reader.uring ? PF_IO_URING : PF_IO_PREAD;
}
