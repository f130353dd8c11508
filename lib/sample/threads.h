/* A pool's worker threads. */
#pragma once

#include "lib/sample/worker.h"

typedef struct pf_crew {
    pf_ring *ring;
    pf_budget budget; /* of scratch for large images */
    pf_worker *workers;
    int prepared, running;
} pf_crew;

void pf_crew_init(pf_crew *crew, pf_ring *ring);
void pf_crew_destroy(pf_crew *crew);

/* After a failure the crew must be stopped too. */
bool pf_crew_start(pf_crew *crew, const pf_crew_size *size, pf_io io, pinfeed_error *err);

/* Lets the workers finish the tasks that they have claimed, and frees their memory. */
void pf_crew_stop(pf_crew *crew);

/* How a running crew reads files. */
pf_io pf_crew_io(const pf_crew *crew);
