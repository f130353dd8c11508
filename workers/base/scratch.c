#include "workers/base/scratch.h"

#include "workers/base/clock.h"

void pf_budget_init(pf_budget *budget)
{
    *budget = (pf_budget){.lock = PTHREAD_MUTEX_INITIALIZER, .changed = PTHREAD_COND_INITIALIZER};
}

void pf_budget_destroy(pf_budget *budget)
{
    pthread_cond_destroy(&budget->changed);
    pthread_mutex_destroy(&budget->lock);
}

void pf_budget_usage(pf_budget *budget, size_t *lent, size_t *peak)
{
    pthread_mutex_lock(&budget->lock);
    *lent = budget->lent;
    *peak = budget->peak;
    pthread_mutex_unlock(&budget->lock);
}

/* First come, first served, or a stream of small loans could starve a large one. */
static void borrow(pf_budget *budget, size_t size)
{
    pthread_mutex_lock(&budget->lock);
    uint64_t ticket = budget->next_ticket++;
    while (budget->serving != ticket || budget->limit - budget->lent < size)
        pthread_cond_wait(&budget->changed, &budget->lock);
    budget->serving++;
    budget->lent += size;
    budget->peak = PF_MAX(budget->peak, budget->lent);
    pthread_cond_broadcast(&budget->changed);
    pthread_mutex_unlock(&budget->lock);
}

static void give_back(pf_budget *budget, size_t size)
{
    pthread_mutex_lock(&budget->lock);
    budget->lent -= size;
    pthread_cond_broadcast(&budget->changed);
    pthread_mutex_unlock(&budget->lock);
}

static bool has_waiters(pf_budget *budget)
{
    pthread_mutex_lock(&budget->lock);
    bool waiters = budget->serving != budget->next_ticket;
    pthread_mutex_unlock(&budget->lock);
    return waiters;
}

bool pf_scratch_init(pf_scratch *scratch, pf_budget *budget, size_t own_size, pinfeed_error *err)
{
    *scratch = (pf_scratch){.budget = budget};
    if (!pf_pages_map(&scratch->own, own_size, err))
        return false;
    pf_pages_touch(&scratch->own);
    return true;
}

void pf_scratch_destroy(pf_scratch *scratch)
{
    pf_scratch_repay(scratch);
    pf_pages_unmap(&scratch->own);
}

size_t pf_scratch_limit(const pf_scratch *scratch)
{
    return PF_MAX(scratch->own.size, scratch->budget->limit / PF_PAGE * PF_PAGE);
}

size_t pf_scratch_guess(const pf_scratch *scratch, size_t least)
{
    return PF_MAX(least, scratch->loan.size);
}

bool pf_scratch_reserve(pf_scratch *scratch, size_t size, pf_arena *arena, pinfeed_error *err)
{
    if (size <= scratch->own.size) {
        pf_scratch_repay(scratch);
        *arena = (pf_arena){scratch->own.base, scratch->own.size};
        return true;
    }
    if (size > pf_scratch_limit(scratch))
        return pf_fail_memory(err);
    if (size > scratch->loan.size) {
        pf_scratch_repay(scratch);
        size = pf_align(size, PF_PAGE);
        int64_t start = pf_now();
        borrow(scratch->budget, size);
        scratch->waited += pf_now() - start;
        if (!pf_pages_map(&scratch->loan, size, err)) {
            give_back(scratch->budget, size);
            return false;
        }
    }
    *arena = (pf_arena){scratch->loan.base, scratch->loan.size};
    return true;
}

void pf_scratch_finish(pf_scratch *scratch)
{
    if (scratch->loan.size && has_waiters(scratch->budget))
        pf_scratch_repay(scratch);
}

void pf_scratch_repay(pf_scratch *scratch)
{
    size_t size = scratch->loan.size;
    if (size == 0)
        return;
    pf_pages_unmap(&scratch->loan);
    give_back(scratch->budget, size);
}
