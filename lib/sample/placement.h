/* Where a pool's workers run. */
#pragma once

#include "workers/base/numa.h"

typedef struct pf_placement {
    pf_cpus cpus;     /* those of the caller's that are next to the pool's GPUs */
    int most_threads; /* that fit there; more would be slower than they are anywhere. May be 0. */
} pf_placement;

/* `nodes` are those of the pool's GPUs. With several ranks, `all_nodes` are those of every GPU that
 * the process sees, for a rank on each will want its share of the cores. */
pf_placement pf_place_workers(const char *sys, pf_cpus allowed, const int *nodes, int count,
                              const int *all_nodes, int all_count);
