/* Tells from a loader's statistics which stage sets the pace. */
#pragma once

#include "pinfeed.h"

typedef struct bottleneck {
    const char *name; /* "disk", "network", "cpu", "memory", "link", "gpu" or "trainer" */
    char sentence[256];
} bottleneck;

/* The share of the run for which each stage was busy, from 0 to 1. The first three are shares of
 * all the threads' time, so together they are at most 1. */
typedef struct stage_loads {
    double read, decode, transform, link, trainer;
    double scratch; /* the threads waiting for it, likewise */
} stage_loads;

stage_loads measure_loads(const pinfeed_stats *stats, int threads, int devices);

/* What the statistics do not tell. */
typedef struct bench_setup {
    int threads, devices;
    bool gpu_untried; /* the loader was not asked to decode on the GPU */
    bool is_remote, has_disk_cache;
} bench_setup;

bottleneck find_bottleneck(const pinfeed_stats *stats, bench_setup setup);
