/* How a kernel becomes known to the double. The PTX is read only for its header and its entries:
 * what runs is the kernel's source, compiled as C. */
#pragma once

#include "tests/double/threads.h"
#include "tests/double/world.h"

/* A launch that is being checked. */
typedef struct launch {
    work work; /* its `arguments` are the kernel's job */
    const context *context;
    bool refused;
} launch;

/* These say that the job's member at `pointer` is the address of `size` bytes of device memory.
 * They check that, and put in its place the address that the host can use. A size of 0 gives NULL.
 */
void kernel_reads(launch *call, void *pointer, size_t size, size_t alignment);
void kernel_writes(launch *call, void *pointer, size_t size, size_t alignment);

typedef struct known_kernel {
    struct known_kernel *next;
    const char *name;
    size_t job_size;
    void (*declare)(launch *call, void *job); /* calls the two above for each of its pointers */
    void (*run)(const work *job);
} known_kernel;

void add_kernel(known_kernel *kernel);

#define DOUBLE_KERNEL(entry, job_type, declare)                                                    \
    static void block_of_##entry(const void *job)                                                  \
    {                                                                                              \
        entry(*(const job_type *)job);                                                             \
    }                                                                                              \
    static void run_##entry(const work *job)                                                       \
    {                                                                                              \
        run_grid(block_of_##entry, job->arguments, (dim3){job->blocks_x, job->blocks_y, 1},        \
                 job->threads, pf_subkey(world.settings.seed, job->number));                       \
    }                                                                                              \
    __attribute__((constructor)) static void add_##entry(void)                                     \
    {                                                                                              \
        static known_kernel kernel = {NULL, #entry, sizeof(job_type), declare, run_##entry};       \
        add_kernel(&kernel);                                                                       \
    }                                                                                              \
    _Static_assert(sizeof(job_type) <= MOST_ARGUMENT_BYTES, "the job must fit")
