/* Progressive JPEG files with any scans. */
#pragma once

#include <stdbool.h>

#include "tests/support/files.h"

typedef struct test_scan {
    int components; /* a bit for each */
    int first, last;
    int low_bit;
    bool refines;
} test_scan;

typedef struct test_script {
    int count; /* 0 for libjpeg's usual scans */
    test_scan scans[64];
    int restart_interval, restart_rows;
} test_script;

/* The same coefficients in other scans. Frees `file`. */
test_blob test_rescan(test_blob file, const test_script *script);

/* A file of a seeded kind, with seeded scans, that the progressive decoder must take. */
test_blob test_draw_progressive(uint64_t seed, int most_side);
