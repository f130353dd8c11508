/* A pool owns the threads, the devices and the ring's blocks. It has none until a loader joins, and
 * grows when one joins that needs more. */
#pragma once

#include "lib/loader/loader.h"
#include "lib/ring/copier.h"
#include "lib/sample/threads.h"

struct pinfeed_pool {
    atomic_int references;
    pid_t process;
    pf_ring ring;

    pthread_mutex_t setup; /* for all that follows; taken before the ring's lock */
    pf_io io;
    pf_needs needs; /* written under both locks */
    pf_threads threads;
    pf_copier copiers[PINFEED_MAX_DEVICES];
};

/* Another reference to `shared`, or a new pool if that is NULL. */
pinfeed_pool *pf_pool_get(pinfeed_pool *shared, pinfeed_error *err);

/* Opens the loader's devices if it is the first, checks that its device steps run on them, plans
 * it, grows the pool to fit, and starts prefetching. On failure the pool is as good as it was. */
bool pf_pool_join(pinfeed_pool *pool, pinfeed_loader *loader, pinfeed_error *err);

/* Part of joining. Within the largest budget of the loaders, it makes the pool cover this one too.
 */
bool pf_pool_grow(pinfeed_pool *pool, const pinfeed_loader *loader, pinfeed_error *err);

/* Frees the outgrown blocks that callers have given back since. */
void pf_pool_sweep(pinfeed_pool *pool);
