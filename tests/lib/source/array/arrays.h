/* What the tests of array sources share. */
#pragma once

#include <criterion/criterion.h>

#include "lib/source/array/array.h"
#include "tests/support/array_files.h"

/* Writes the file under the test's folder, frees it, and gives its path. */
const char *saved(const char *name, test_blob file);
const char *saved_text(const char *name, const char *text);

/* An .npy of `count` doubles that count up from 0; `shape` is the inside of its tuple. */
test_blob counting_npy(const char *shape, size_t count);

/* One field of a whole epoch, in order. Fails the test on any error. */
test_blob delivered(pinfeed_source *source, pinfeed_config config, const char *field);

/* Asserts the status, and that the message holds each of the NULL-ended texts. */
__attribute__((sentinel)) void expect_error(const pinfeed_error *err, pinfeed_status status, ...);
