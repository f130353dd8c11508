/* The promises of the device's decoder as checks, for the suites and the fuzz target alike. A check
 * returns NULL, or the promise that was broken. */
#pragma once

#include "tests/support/files.h"
#include "workers/kernels/device/decode/batch.h"

enum { TEST_WIRE_MOST_ROWS = 600 };

/* What the host has made of some files. Start with zeros. */
typedef struct test_wire {
    int count;
    pf_wire_row rows[TEST_WIRE_MOST_ROWS];
    uint8_t *expected[TEST_WIRE_MOST_ROWS];
    test_blob payloads;
    size_t stride, scratch_size; /* the least that will do */
    int scans, used_tables;
    const char *broken;
} test_wire;

typedef struct test_wire_request {
    test_blob file, table;
    uint64_t seed;
    const char *recipe; /* NULL for one of the seed's choosing, in RGB or grey, at any scale */
} test_wire_request;

/* Adds a row: the scan if the device takes it, and else an absent one. */
void test_wire_add(test_wire *wire, test_wire_request request);
void test_wire_free(test_wire *wire);

/* A batch in the host's memory, with no byte to spare and dirty where it is to be written. */
pf_wire_batch test_wire_batch(const test_wire *wire, size_t scratch_size);
void test_wire_release(pf_wire_batch *batch);

/* Each row has the host's bytes or is a doubted scan, and nothing else was written. */
const char *test_wire_judge(const test_wire *wire, const pf_wire_batch *batch, int *doubts);

/* Runs the kernels' source on the host, in an order that the seed gives, and judges the result. */
const char *test_check_wire(const test_wire *wire, size_t scratch_size, uint64_t seed, int *doubts);

/* Changes a few bytes of a baseline JPEG's scan, and none of its markers. */
void test_damage_scan(test_blob file, uint64_t seed);
