/* Small BMP, PNM, WebP, GIF and AVIF files, of a kind that the seed chooses. `rgb`, unless NULL,
 * gets the pixels that a file stands for. */
#pragma once

#include "tests/support/files.h"

test_blob test_make_bmp(uint64_t seed, test_blob *rgb);
test_blob test_make_pnm(uint64_t seed, test_blob *rgb);

#ifdef HAVE_LIBWEBP
/* Lossy or lossless, with alpha or without; plain, extended, or a frame on a larger canvas. */
test_blob test_make_webp(uint64_t seed, test_blob *rgb);
#endif

#ifdef HAVE_GIFLIB
/* Interlaced or not, with a transparent index or without, on a canvas that it may not fill. */
test_blob test_make_gif(uint64_t seed, test_blob *rgb);
#endif

#ifdef HAVE_LIBAVIF
/* Lossless, of 8, 10 or 12 bits, with alpha or without. */
test_blob test_make_avif(uint64_t seed, test_blob *rgb);
#endif
