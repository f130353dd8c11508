/* Small TIFF files, written by libtiff. */
#pragma once

#include "tests/support/files.h"

#ifdef HAVE_LIBTIFF
#include <tiffio.h>

typedef struct test_tiff_kind {
    int photometric, samples, bits;
} test_tiff_kind;

/* The seed chooses the kind, the compression and the layout. `rgb`, unless NULL, gets the pixels.
 */
test_blob test_make_tiff(uint64_t seed, test_blob *rgb);

/* A square image with one more tag, and one strip of a few bytes. */
test_blob test_make_hollow_tiff(test_tiff_kind kind, int side, uint32_t tag, int value);
#endif
