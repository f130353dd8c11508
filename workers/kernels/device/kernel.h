/* The words in which a kernel is written, so that one source serves a GPU and the driver's double.
 * These are their meanings on a GPU; tests/double/threads.h has those on the host.
 *
 * A kernel is a series of phases. Every thread of the block runs a phase, which ends in a barrier.
 * The double runs a kernel's own body once for each block, and each phase once for each thread, in
 * shuffled order. So the body only names phases and decides between them: it does not look at
 * threadIdx, touch memory that a phase writes, or let a phase change its local variables. */
#pragma once

#ifdef __CUDACC__

/* Takes one struct by value, and is launched with blocks of `threads`. The 1 keeps ptxas from
 * spilling registers to fit more blocks. */
#define PF_KERNEL(threads) extern "C" __global__ void __launch_bounds__(threads, 1)

#define PF_DEVICE static __device__ __forceinline__
#define PF_DEVICE_TABLE static __device__ const
#define PF_UNROLL _Pragma("unroll")
#define PF_FROM_BIG_ENDIAN(word) __byte_perm(word, 0, 0x0123)

/* Declares, in a kernel's body, memory that a block's threads have in common. It starts dirty. */
#define PF_BLOCK_MEMORY(type, name) __shared__ type name

#define PF_PHASE(...)                                                                              \
    do {                                                                                           \
        __VA_ARGS__;                                                                               \
        __syncthreads();                                                                           \
    } while (0)

/* A phase with a result: whether the condition held in any thread. */
#define PF_ANY(condition) __syncthreads_or(condition)

#endif

/* Within a phase, these spread `count` items over the block's threads, and over those of all the
 * blocks along the grid's x. */
// NOLINTBEGIN(bugprone-macro-parentheses): they declare `i`
#define PF_ACROSS_BLOCK(i, count)                                                                  \
    for (int i = (int)threadIdx.x; (i) < (count); (i) += (int)blockDim.x)
#define PF_ACROSS_GRID(i, count)                                                                   \
    for (int i = (int)(blockIdx.x * blockDim.x + threadIdx.x); (i) < (count);                      \
         (i) += (int)(gridDim.x * blockDim.x))
// NOLINTEND(bugprone-macro-parentheses)
