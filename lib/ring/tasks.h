/* The workers' side of the ring. A task is a run of rows within one part of a slot, or a slice of
 * one row. Until it is finished it keeps its slot, and so its loader, alive. */
#pragma once

#include "lib/ring/ring.h"

typedef struct pf_task {
    pf_slot *slot;
    pinfeed_batch *part;
    int64_t row, count; /* in the slot */
    int slice;
} pf_task;

/* False if there is no task: at once, or with `wait`, when the workers are told to stop. */
bool pf_task_claim(pf_ring *ring, bool wait, pf_task *task);

/* `failure` is NULL if all went well. */
void pf_task_finish(pf_ring *ring, const pf_task *task, const pf_tally *tally,
                    const pinfeed_error *failure);

/* Whether nobody wants the task's result any more. It must still be finished. */
static inline bool pf_task_is_dropped(const pf_task *task)
{
    return atomic_load_explicit(&task->slot->dropped, memory_order_relaxed);
}

/* Writes the task's `index` field, and describes its rows to the source. */
pf_run pf_task_begin(const pf_task *task, int64_t *own_index, pf_arena source_scratch);

/* Where the recipe writes one of the task's samples. The worker fences after the last. */
pf_destination pf_task_destination(const pf_task *task, int64_t sample);
