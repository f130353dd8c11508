/* A loader's insides. Its only lasting state is `delivered`: whatever was prefetched beyond that
 * can be dropped at any time, and made again. */
#pragma once

#include <sys/types.h>

#include "lib/order/sampler.h"
#include "lib/plan/plan.h"
#include "lib/ring/ring.h"
#include "lib/sample/caches.h"

struct pinfeed_loader {
    pf_client client; /* first, so that a slot leads to its loader */

    /* Constant once open */
    pinfeed_source *source; /* the pipeline's, and a reference to it */
    pinfeed_pool *pool;
    pf_ring *ring; /* the pool's */
    pf_pipeline pipeline;
    pinfeed_loader_info info;
    pf_warnings warnings;
    pid_t process;
    int64_t opened_at;

    pf_caches caches;

    /* The caller's thread only */
    int64_t timeout_ms;

    /* Under the ring's lock */
    pf_epoch_cursor delivered; /* at the epoch's end until PINFEED_END has been given */
    int64_t bad_in_epoch;      /* skipped or replaced, and */
    pinfeed_error last_bad;    /* the last of them */
    bool batch_begun;          /* a micro-batch of the current batch has been delivered */
    int held;                  /* parts that the caller holds */
    bool cancelled, closed;

    struct {
        int64_t samples, batches, asked, ready_when_asked;
        int64_t failed, skipped, replaced;
        int64_t wait_time;
        uint64_t bytes_delivered;
    } totals;
};

static inline pinfeed_loader *pf_loader_of(const pf_slot *slot)
{
    return (pinfeed_loader *)slot->client;
}

/* False in a child of fork(), which has none of the loader's threads or memory. */
bool pf_loader_check_process(const pinfeed_loader *loader, pinfeed_error *err);

/* Frees a loader that is closed and whose batches are all released. */
void pf_loader_destroy(pinfeed_loader *loader);

/* The steps of opening that wait for the pool: sizing everything once it is known which steps the
 * GPUs do, and telling what was settled on. */
bool pf_loader_plan(pinfeed_loader *loader, pinfeed_error *err);
void pf_loader_describe(pinfeed_loader *loader, const pinfeed_pool *pool);
