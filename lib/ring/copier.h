/* A thread for each GPU. It enqueues the copies in the queue's order, and it alone waits on the
 * host for a copy to complete, which is what frees a pinned slot, and for the doubts of device
 * steps. */
#pragma once

#include "lib/ring/ring.h"

typedef struct pf_copier {
    pf_ring *ring; /* NULL unless it runs */
    int lane;
    pthread_t thread;
} pf_copier;

bool pf_copier_start(pf_copier *copier, pf_ring *ring, int lane, pinfeed_error *err);

/* Stops all of a ring's copiers, which must have nothing left to drain. */
void pf_copiers_stop(pf_copier *copiers, pf_ring *ring);
