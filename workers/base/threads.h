/* Starting threads, and knowing how many to start. */
#pragma once

#include <pthread.h>

#include "workers/base/error.h"

/* What a thread's stack is expected to keep resident; it may grow further, as any stack may. */
enum { PF_THREAD_STACK_BYTES = 256 << 10 };

/* cpu_set_t in an affinity mask: room for 16,384 CPUs. Reading fails if the kernel knows more. */
enum { PF_CPU_SETS = 16 };

/* Starts a thread that takes no asynchronous signal, so that the program's handlers run on its own
 * threads. `name`, for debuggers, has at most 15 characters. */
bool pf_thread_start(pthread_t *thread, const char *name, void *(*run)(void *), void *argument,
                     pinfeed_error *err);

/* The cores that this process may keep busy, by its affinity mask and its cgroup's quota. */
int pf_usable_cores(void);

/* The tightest CPU quota, in whole cores, of the cgroups that `membership` (as /proc/self/cgroup)
 * lists under `mount` (as /sys/fs/cgroup), and of their parents. 0 if there is none. */
int pf_cgroup_cores(const char *membership, const char *mount);
