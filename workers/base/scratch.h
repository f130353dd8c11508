/* Working memory. Each thread has a block of its own, which serves ordinary images without a lock.
 * For a larger need it borrows from a budget that all threads share, waiting its turn if it must.
 * A thread never waits while it has a loan, so the budget cannot deadlock. */
#pragma once

#include <pthread.h>

#include "workers/base/arena.h"
#include "workers/base/pages.h"

typedef struct pf_budget {
    pthread_mutex_t lock; /* for all that follows */
    pthread_cond_t changed;
    size_t limit; /* changes only while no thread uses the budget */
    size_t lent, peak;
    uint64_t next_ticket, serving;
} pf_budget;

void pf_budget_init(pf_budget *budget);
void pf_budget_destroy(pf_budget *budget);
void pf_budget_usage(pf_budget *budget, size_t *lent, size_t *peak);

typedef struct pf_scratch {
    pf_budget *budget;
    pf_pages own, loan;
    int64_t waited; /* nanoseconds, in all, for its turn */
} pf_scratch;

bool pf_scratch_init(pf_scratch *scratch, pf_budget *budget, size_t own_size, pinfeed_error *err);
void pf_scratch_destroy(pf_scratch *scratch);

/* The most that pf_scratch_reserve can give. */
size_t pf_scratch_limit(const pf_scratch *scratch);

/* What to reserve when `least` is sure to be needed and more is likely: the loan that is at hand.
 */
size_t pf_scratch_guess(const pf_scratch *scratch, size_t least);

/* At least `size` bytes, in place of whatever was reserved before. */
bool pf_scratch_reserve(pf_scratch *scratch, size_t size, pf_arena *arena, pinfeed_error *err);

/* Ends the reservation. A loan is kept for the next large image, unless another thread waits. */
void pf_scratch_finish(pf_scratch *scratch);

/* Returns any loan. A thread does this before it sleeps. */
void pf_scratch_repay(pf_scratch *scratch);
