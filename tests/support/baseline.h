/* The promises of our own JPEG decoders as checks, for their suite and fuzz targets alike. A check
 * returns NULL, or the promise that was broken. */
#pragma once

#include "tests/support/image_files.h"
#include "workers/codec/jpeg/frame.h"
#include "workers/codec/jpeg/visit.h"

/* A kind of file that the baseline decoder must take. */
test_jpeg_kind test_draw_ordinary(pf_random *random, int most_side);

/* The decoder that takes the file, going by its header, or NULL. */
const pf_jpeg_decoder *test_decoder_for(pf_bytes file, pf_frame *frame);

/* Runs that decoder in just the scratch that it asks for, which starts out dirty. False if the file
 * is handed over. */
bool test_visit(pf_visit *visit, pf_simd simd);
void test_visit_release(pf_visit *visit);

/* The table that a first visit records, which may be empty. */
test_blob test_baseline_table(test_blob file);

/* Makes an altered table's checksum right again. */
void test_baseline_reseal(test_blob table, test_blob file);

/* Visits the whole image and then `regions` seeded regions, with a table and without, at seeded
 * SIMD levels. Whatever is done must be what libjpeg-turbo gives, without a warning. `all_done`
 * says whether nothing was handed over. */
const char *test_check_baseline(test_blob file, int shrink, uint64_t seed, int regions,
                                bool *all_done);

/* Visits with a table that is altered, which must change nothing. Then with one that is also
 * resealed, which may give any pixels, but must return and stay within its memory. */
const char *test_check_altered_table(test_blob file, uint64_t seed);
