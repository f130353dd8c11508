/* The threads and memory that a loader needs of a pool, and so what the pool provides. */
#pragma once

#include <stdbool.h>

#include "workers/base/size.h"

#define PF_LEAST_SHARED_SCRATCH (8 * PF_MIB) /* under any budget, an ordinary photo fits */

/* The most that these records take. Their files check it. */
enum { PF_WORKER_BYTES = 200 << 10, PF_SLOT_RECORD_BYTES = 1280, PF_PART_RECORD_BYTES = 256 };

typedef struct pf_worker_needs {
    int threads;
    size_t read_ahead, scratch, source_scratch; /* for each thread */
    size_t shared_scratch;                      /* a cap, for what is too large for the above */
    int requests;                               /* to servers, in flight for each thread; or 0 */
} pf_worker_needs;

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
    size_t device_scratch;       /* one for each GPU; it gives way to a budget, */
    size_t least_device_scratch; /* down to this */
} pf_ring_size;

typedef struct pf_needs {
    pf_worker_needs workers;
    pf_ring_size ring;
} pf_needs;

/* What one slot takes: its pages, and its records. */
size_t pf_slot_bytes(const pf_ring_size *size);
size_t pf_slot_record_bytes(const pf_ring_size *size);

/* What is taken on each GPU. */
size_t pf_bytes_per_device(const pf_ring_size *size);

/* Cuts the device scratch to what the slots leave of `budget`. False if that is too little; the
 * least is then left. */
bool pf_fit_device_scratch(pf_ring_size *size, size_t budget);

/* Enough for both. */
pf_needs pf_needs_cover(const pf_needs *a, const pf_needs *b);

bool pf_same_workers(const pf_worker_needs *a, const pf_worker_needs *b);
bool pf_same_ring(const pf_ring_size *a, const pf_ring_size *b);

/* The bytes that a budget option allows. SIZE_MAX is an overflow, and never fits. */
static inline size_t pf_budget_cap(int64_t option)
{
    return option > 0 ? (size_t)option : SIZE_MAX - 1;
}
