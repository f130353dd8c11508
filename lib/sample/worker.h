/* A worker thread: it claims tasks, reads ahead for them, and runs the oldest. It never calls CUDA.
 */
#pragma once

#include "lib/sample/read_ahead.h"
#include "workers/base/scratch.h"

typedef struct pf_worker {
    pf_ring *ring;
    pthread_t thread;
    pf_read_ahead ahead;
    pf_scratch scratch;
    pf_pages source_scratch;
} pf_worker;

void *pf_worker_run(void *argument);
