/* What a task adds to its client's statistics. Times are in nanoseconds. */
#pragma once

#include <stdint.h>

typedef struct pf_counts {
    int64_t read_time, decode_time, transform_time, scratch_wait_time;
    uint64_t bytes_read;
    int64_t images_decoded, device_decoded, seek_hits, cache_hits;
    int64_t bad_rows; /* goes to the slot: a loader counts them on delivery */
} pf_counts;

static inline void pf_counts_add(pf_counts *total, const pf_counts *more)
{
    total->read_time += more->read_time;
    total->decode_time += more->decode_time;
    total->transform_time += more->transform_time;
    total->scratch_wait_time += more->scratch_wait_time;
    total->bytes_read += more->bytes_read;
    total->images_decoded += more->images_decoded;
    total->device_decoded += more->device_decoded;
    total->seek_hits += more->seek_hits;
    total->cache_hits += more->cache_hits;
}
