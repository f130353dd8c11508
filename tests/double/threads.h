/* A GPU's threads on the host: what the words of workers/kernels/device/kernel.h mean in C. Include
 * this, and then a kernel's source.
 *
 * Blocks, and the threads of each phase, run one at a time in a shuffled order. So where a thread
 * needs what another writes with no barrier between them, it now and then finds the old bytes. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#include "workers/base/random.h"

enum { MOST_BLOCK_THREADS = 1024, DIRTY_BLOCK_MEMORY = 0xcd };

typedef struct dim3 {
    unsigned x, y, z;
} dim3;

/* Each file that includes this has its own, and runs one kernel at a time. */
__attribute__((unused)) static dim3 gridDim, blockDim, blockIdx, threadIdx;
static pf_random thread_chance;
static uint16_t thread_order[MOST_BLOCK_THREADS];

static inline void shuffle_threads(void)
{
    for (unsigned i = 0; i < blockDim.x; i++) {
        uint64_t other = pf_random_below(&thread_chance, i + 1);
        thread_order[i] = thread_order[other];
        thread_order[other] = (uint16_t)i;
    }
}

#define PF_KERNEL(threads) static void
#define PF_DEVICE static inline
#define PF_DEVICE_TABLE static const
#define PF_UNROLL
#define PF_FROM_BIG_ENDIAN(word) __builtin_bswap32(word)

#define PF_BLOCK_MEMORY(type, name)                                                                \
    type name;                                                                                     \
    memset(&(name), DIRTY_BLOCK_MEMORY, sizeof(name))

#define PF_PHASE(...)                                                                              \
    do {                                                                                           \
        shuffle_threads();                                                                         \
        for (unsigned turn = 0; turn < blockDim.x; turn++) {                                       \
            threadIdx.x = thread_order[turn];                                                      \
            __VA_ARGS__;                                                                           \
        }                                                                                          \
    } while (0)

#define PF_ANY(condition)                                                                          \
    ({                                                                                             \
        bool in_any_thread = false;                                                                \
        PF_PHASE(in_any_thread |= (condition));                                                    \
        in_any_thread;                                                                             \
    })

/* CUDA's own. Nothing interrupts a thread here. */
#define atomicAdd(address, value) __atomic_fetch_add(address, value, __ATOMIC_RELAXED)
#define atomicOr(address, value) __atomic_fetch_or(address, value, __ATOMIC_RELAXED)

/* Calls `run_block` for each block of the grid. */
static inline void run_grid(void (*run_block)(const void *job), const void *job, dim3 grid,
                            unsigned threads, uint64_t seed)
{
    const uint64_t prime = 4294967311; /* above any count of blocks, so its multiples visit all */
    uint64_t count = (uint64_t)grid.x * grid.y;
    gridDim = grid;
    blockDim = (dim3){threads, 1, 1};
    thread_chance = (pf_random){seed};
    uint64_t next = pf_random_below(&thread_chance, count);
    for (uint64_t i = 0; i < count; i++, next = (next + prime) % count) {
        blockIdx = (dim3){(unsigned)(next % grid.x), (unsigned)(next / grid.x), 0};
        run_block(job);
    }
}
