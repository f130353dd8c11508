/* Seeded JPEG and PNG files of every kind. */
#pragma once

#include "tests/support/files.h"
#include "workers/base/random.h"

#include <stdbool.h>

typedef enum test_colours { TEST_YCBCR, TEST_GREY, TEST_RGB, TEST_CMYK, TEST_YCCK } test_colours;

typedef enum test_scans {
    TEST_ONE_SCAN,
    TEST_PROGRESSIVE,
    TEST_SCAN_PER_COMPONENT,
    TEST_DC_SCAN_ONLY, /* a progression that stops early */
} test_scans;

/* Zero means the usual, but for the size. */
typedef struct test_jpeg_kind {
    int width, height;
    test_colours colours;
    test_scans scans;
    int sampling_x, sampling_y; /* the first component's */
    int quality;
    int restart_interval;
    bool optimised, arithmetic;
    int orientation;
} test_jpeg_kind;

typedef struct test_png_kind {
    int width, height;
    int colour_type, depth; /* as in the file */
    bool interlaced, transparent;
    int chunk_size; /* of the image data */
    int orientation;
} test_png_kind;

test_jpeg_kind test_draw_jpeg_kind(pf_random *random, int most_side);
test_png_kind test_draw_png_kind(pf_random *random, int most_side);

test_blob test_make_jpeg(test_jpeg_kind kind, uint64_t seed);

/* Each row has a filter of its own. `rgb`, unless NULL, gets the pixels that the file stores. */
test_blob test_make_png(test_png_kind kind, uint64_t seed, test_blob *rgb);
