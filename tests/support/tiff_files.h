/* Small TIFF files, written by libtiff. */
#pragma once

#include "tests/support/files.h"

#ifdef HAVE_LIBTIFF
#include <stdbool.h>
#include <tiffio.h>

typedef struct test_tiff_kind {
    int photometric, samples, bits;
} test_tiff_kind;

/* The seed chooses the kind, the compression and the layout. `rgb`, unless NULL, gets the pixels.
 */
test_blob test_make_tiff(uint64_t seed, test_blob *rgb);

enum { TEST_TIFF_WIDTH = 37, TEST_TIFF_HEIGHT = 35 };

typedef struct test_banded_kind {
    int format, bits; /* of a sample: 8, 16 or 32 of them */
    int samples, pages, compression;
    bool big_endian, tiled, planar;
    bool has_overviews; /* one after each page */
} test_banded_kind;

test_banded_kind test_draw_banded_kind(uint64_t seed);
test_blob test_make_banded_tiff(test_banded_kind kind);
double test_banded_value(test_banded_kind kind, int x, int y, int band);

/* A square image with one more tag, and one strip of a few bytes. */
test_blob test_make_hollow_tiff(test_tiff_kind kind, int side, uint32_t tag, int value);
#endif
