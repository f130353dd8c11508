/* The plan: how large everything is. A pure function of the source and the settings. */
#pragma once

#include "lib/plan/needs.h"
#include "lib/plan/output.h"

typedef struct pf_plan {
    pf_needs pool;
    size_t seek_cache, image_cache;

    int64_t slot_rows;
    int64_t task_rows; /* samples in a task, or else */
    int row_slices;    /* tasks for a sample */
    int most_reads;    /* files that a thread may take on at once; 1 if it reads none */
    bool cold;         /* the ring outgrows the CPU's caches */
} pf_plan;

/* Shrinks what may shrink to fit the budgets. If that is not enough, the error gives the least
 * budget and the largest batch that would do. */
bool pf_plan_make(pf_plan *plan, const pf_pipeline *pipeline, pinfeed_error *err);

/* The least `memory` with which one image could have that much scratch. */
size_t pf_plan_memory_for(const pf_pipeline *pipeline, size_t scratch);
