#include "workers/base/scratch.h"

#include <stdatomic.h>

#include "tests/lib/expect.h"
#include "workers/base/random.h"

enum { THREADS = 5, LIMIT = 10 * PF_PAGE };

static pf_budget budget;
static atomic_size_t in_use, overdrawn;

static void *reserve_often(void *seed)
{
    pf_random random = {*(uint64_t *)seed};
    pf_scratch scratch;
    pf_scratch_init(&scratch, &budget, PF_PAGE, NULL);
    for (int i = 0; i < 300; i++) {
        size_t size = 1 + pf_random_below(&random, LIMIT);
        size_t loan = size > PF_PAGE ? size : 0;
        pf_arena arena;
        if (!pf_scratch_reserve(&scratch, size, &arena, NULL) || arena.left < size)
            abort();
        overdrawn += atomic_fetch_add(&in_use, loan) + loan > LIMIT;
        arena.next[size - 1] = 1;
        sched_yield();
        in_use -= loan;
        pf_scratch_finish(&scratch);
    }
    pf_scratch_destroy(&scratch);
    return NULL;
}

Test(scratch, threads_wait_their_turn_and_never_exceed_the_budget, .timeout = 300)
{
    pf_budget_init(&budget);
    budget.limit = LIMIT;
    pthread_t threads[THREADS];
    uint64_t seeds[THREADS] = {1, 2, 3, 4, 5};
    for (int i = 0; i < THREADS; i++)
        pthread_create(&threads[i], NULL, reserve_often, &seeds[i]);
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    cr_expect_eq(overdrawn, 0);
    cr_expect_eq(budget.lent, 0);
    cr_expect_eq(budget.peak, LIMIT);
}
