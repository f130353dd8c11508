/* The codecs' promises as checks, for the suites and the fuzz targets alike. A check returns NULL,
 * or the promise that was broken. */
#pragma once

#include "tests/support/files.h"
#include "workers/base/random.h"
#include "workers/codec/codec.h"

/* A job for the whole image in RGB. Its `ok` says whether the file passed its probe. */
pf_decode_job test_job(test_blob file, pf_probe_options options, pinfeed_error *err);

/* Gives a job just the scratch that it asks for, full of noise, before a guard page. */
void test_reserve(pf_decode_job *job, size_t size);
void test_release(pf_decode_job *job);

/* Reserves and decodes. */
void test_decode(pf_decode_job *job, pf_simd simd);

/* Of an image of this size; small ones and those at an edge come often. */
pf_rect test_draw_region(pf_random *random, int width, int height);

bool test_same_pixels(pf_image a, pf_image b);

/* The stored image in RGB, by libjpeg's plainest use. Empty if libjpeg refuses it. */
test_blob test_plain_libjpeg(test_blob file, int shrink);

/* The whole image, at a scale of the seed's choosing, equals libjpeg's if it is a JPEG. Regions
 * equal the whole, in RGB and in grey, with a seek table and without, or all of them fail. */
const char *test_check_regions(const pf_decode_job *probed, uint64_t seed, int regions);

/* libpng finds the scanlines that the fast path for PNG takes flawless, and gives the same pixels.
 */
const char *test_check_png_paths(const pf_decode_job *probed, uint64_t seed, bool *was_fast);
