/* The threads and memory that a loader needs of a pool, and so what the pool provides. */
#pragma once

#include <stdbool.h>

#include "workers/base/size.h"

#define PF_LEAST_SHARED_SCRATCH (8 * PF_MIB) /* under any budget, an ordinary photo fits */

typedef struct pf_crew_size {
    int threads;
    size_t read_ahead, scratch, source_scratch; /* for each thread */
    size_t shared_scratch;                      /* a cap, for what is too large for the above */
} pf_crew_size;

typedef struct pf_ring_size {
    int slots;
    int chosen_slots; /* the same, if the caller chose the number; or else 0 */
    int parts;
    size_t part_bytes;
    int field_count;
    int64_t image_rows;    /* samples whose geometry a slot keeps */
    int64_t tolerant_rows; /* samples that it can note as bad */
    int device_slots;      /* on each GPU */
    size_t device_bytes;
} pf_ring_size;

typedef struct pf_footprint {
    pf_crew_size crew;
    pf_ring_size ring;
} pf_footprint;

/* Enough for both. */
pf_footprint pf_footprint_cover(const pf_footprint *a, const pf_footprint *b);

bool pf_same_crew(const pf_crew_size *a, const pf_crew_size *b);
bool pf_same_ring(const pf_ring_size *a, const pf_ring_size *b);

/* The bytes that a budget option allows. SIZE_MAX is an overflow, and never fits. */
static inline size_t pf_budget_cap(int64_t option)
{
    return option > 0 ? (size_t)option : SIZE_MAX - 1;
}
