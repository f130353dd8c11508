/* What `pinfeed bench` measured, and how it is shown. */
#pragma once

#include "bottleneck.h"

typedef struct epoch_result {
    int64_t number;
    int64_t samples;
    double seconds;
} epoch_result;

typedef struct bench_result {
    const pinfeed_loader_info *info;
    epoch_result *epochs;
    int64_t epoch_count;
    int64_t samples, batches;
    double open_seconds;
    double seconds; /* opening included */
    uint64_t peak_resident_bytes;
    pinfeed_stats stats;
    bench_setup setup;
} bench_result;

/* The text comes in three pieces, so that each epoch shows as it ends. */
void print_bench_heading(const bench_result *result);
void print_bench_epoch(const bench_result *result, const epoch_result *epoch);
void print_bench_summary(const bench_result *result);

void print_bench_json(const bench_result *result);
