/* A loader's insides. Its only lasting state is `delivered`: whatever was prefetched beyond that
 * can be dropped at any time, and made again. */
#pragma once

#include <sys/types.h>

#include "lib/order/sampler.h"
#include "lib/plan/plan.h"
#include "lib/sample/cache.h"
#include "lib/sample/counts.h"

struct pinfeed_loader {
    /* Constant once open */
    pinfeed_source *source;
    pinfeed_pool *pool;
    struct pf_ring *ring; /* the pool's */
    pf_settings settings;
    pf_sampler sampler;
    pf_layout layout;
    pf_plan plan;
    pinfeed_loader_info info;
    pf_warnings warnings;
    pid_t process;
    int64_t opened_at;
    int number; /* in its pool, from 1 */

    pf_cache seek_tables, images;

    /* The caller's thread only */
    int64_t timeout_ms;

    /* Under the ring's lock */
    pinfeed_loader *next;      /* among the ring's */
    pf_epoch_cursor delivered; /* at the epoch's end until PINFEED_END has been given */
    pf_epoch_cursor scheduled; /* where its next slot will start */
    int64_t bad_in_epoch;      /* skipped or replaced, and */
    pinfeed_error last_bad;    /* the last of them */
    bool batch_begun;          /* a micro-batch of the current batch has been delivered */
    int queued;                /* its slots in the queue */
    int slots_out;             /* its slots that are not free */
    int held;                  /* parts that the caller holds */
    bool waiting;              /* inside pinfeed_next */
    int64_t timed_out_at;      /* if its last call did, and so it still wants that batch; or 0 */
    bool cancelled, closed;

    struct {
        pf_tally work;
        int64_t samples, batches, asked, ready_when_asked;
        int64_t failed, skipped, replaced;
        int64_t wait_time, copy_time;
        uint64_t bytes_copied, bytes_delivered;
    } totals;
};

/* False in a child of fork(), which has none of the loader's threads or memory. */
bool pf_loader_check_process(const pinfeed_loader *loader, pinfeed_error *err);

/* Frees a loader that is closed and whose batches are all released. */
void pf_loader_destroy(pinfeed_loader *loader);

/* The steps of opening that wait for the pool: sizing everything once it is known whether the GPUs
 * convert, and telling what was settled on. */
bool pf_loader_plan(pinfeed_loader *loader, pinfeed_error *err);
void pf_loader_describe(pinfeed_loader *loader, const pinfeed_pool *pool);
