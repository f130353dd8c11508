/* Masks for tests, and the mask decoder's promises as a check. */
#pragma once

#include "tests/support/files.h"
#include "workers/codec/mask/file.h"

/* A binary PGM, or with 3 channels a PPM, of any maxval. */
test_blob test_make_mask(int width, int height, int channels, int maxval, const uint16_t *samples);

/* Writes a PGM of blocks whose values are below `classes`, of a pattern that `seed` chooses. */
void test_write_mask(const char *path, int width, int height, int classes, uint64_t seed);

/* Decodes in just the scratch that the job asks for, and gives the classes row by row, from malloc;
 * or NULL if the file is refused. */
int32_t *test_decode_mask(pf_mask_job *job, pinfeed_error *err);

/* NULL, or the promise that was broken: every class fits the type, and unless the file holds
 * indices or deep values, it is the class of the colour that the image decoder gives. */
const char *test_check_mask(test_blob file, const pf_mask_map *map, pinfeed_dtype dtype);
