/* The workers' side of the ring. A task is a run of rows within one part of a slot, or a slice of
 * one row. Until it is finished it keeps its slot, and so its client, alive. */
#pragma once

#include "lib/ring/ring.h"

typedef struct pf_task {
    pf_slot *slot;
    pinfeed_batch *part;
    int64_t row, count; /* in the slot */
    int slice;
    bool urgent;   /* the caller's next batch is not filled yet */
    bool doubted;  /* its one row is to be written again, without a payload */
    int64_t place; /* of its first row in the part; a doubted one may have moved up since */
} pf_task;

/* False if there is no task: at once, or with `wait`, when the workers are told to stop. */
bool pf_task_claim(pf_ring *ring, bool wait, pf_task *task);

/* `failure` is NULL if all went well. */
void pf_task_finish(pf_ring *ring, const pf_task *task, const pf_counts *counts,
                    const pinfeed_error *failure);

/* Its rows of the output `index`. */
int64_t *pf_task_indices(const pf_task *task);

/* Writes the task's `index` field, and describes its rows to the source. */
pf_run pf_task_begin(const pf_task *task, int64_t *own_index, pf_arena source_scratch);
