/* A pool's worker threads. */
#pragma once

#include "lib/sample/placement.h"
#include "lib/sample/worker.h"

typedef struct pf_threads {
    pf_ring *ring;
    pf_budget budget; /* of scratch for large images */
    pf_placement placement;
    pf_worker *workers;
    int prepared, running;
} pf_threads;

void pf_threads_init(pf_threads *self, pf_ring *ring);
void pf_threads_destroy(pf_threads *self);

/* After a failure they must be stopped too. */
bool pf_threads_start(pf_threads *self, const pf_worker_needs *size, pf_io io, pinfeed_error *err);

/* Lets the workers finish the tasks that they have claimed, and frees their memory. */
void pf_threads_stop(pf_threads *self);

/* How running threads read files. */
pf_io pf_threads_io(const pf_threads *self);
