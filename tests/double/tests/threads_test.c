/* The shuffled threads give a sound kernel's result, and expose a missing barrier. */
#include <criterion/criterion.h>

#include "tests/double/threads.h"
#include "workers/kernels/device/kernel.h"

enum { THREADS = 64, BLOCKS = 6, SEEDS = 100 };

typedef struct line {
    unsigned values[THREADS];
} line;

typedef struct rotation {
    line *out;
    bool forgets_barrier;
} rotation;

PF_DEVICE void put(line *common)
{
    common->values[threadIdx.x] = blockIdx.x + threadIdx.x;
}

PF_DEVICE void take(const line *common, line *out)
{
    out[blockIdx.x].values[threadIdx.x] = common->values[(threadIdx.x + THREADS - 1) % THREADS];
}

PF_KERNEL(THREADS) rotate(rotation job)
{
    PF_BLOCK_MEMORY(line, common);
    if (job.forgets_barrier) {
        PF_PHASE(put(&common), take(&common, job.out));
    } else {
        PF_PHASE(put(&common));
        PF_PHASE(take(&common, job.out));
    }
}

static void run_block(const void *job)
{
    rotate(*(const rotation *)job);
}

/* Thread 0 is left out: in rising order, it alone would go wrong. */
static bool rotates_rightly(bool forgets_barrier, uint64_t seed)
{
    line out[BLOCKS] = {0};
    run_grid(run_block, &(rotation){out, forgets_barrier}, (dim3){BLOCKS, 1, 1}, THREADS, seed);
    for (unsigned i = 0; i < BLOCKS * THREADS; i++) {
        if (i % THREADS > 0 &&
            out[i / THREADS].values[i % THREADS] != i / THREADS + i % THREADS - 1)
            return false;
    }
    return true;
}

Test(double_threads, a_missing_barrier_fails_under_every_seed)
{
    for (int seed = 0; seed < SEEDS; seed++) {
        cr_assert(rotates_rightly(false, seed), "seed %d", seed);
        cr_assert_not(rotates_rightly(true, seed), "seed %d", seed);
    }
}
