/* Array files, made in memory. Each result is the caller's to free. */
#pragma once

#include <stdbool.h>

#include "tests/support/files.h"

/* `header` is the dictionary's text. */
test_blob test_npy(int version, const char *header, const void *data, size_t size);

test_blob test_idx(uint8_t type, int ndim, const uint32_t *shape, const void *data, size_t size);

/* Frees `contents`. */
test_blob test_gzip(test_blob contents);

typedef struct test_zip_member {
    const char *name; /* NULL ends a list */
    test_blob contents;
} test_zip_member;

/* Frees the members' contents. */
test_blob test_zip(const test_zip_member *members, bool deflated, bool zip64);

/* Adds to the end of a blob, which may start zeroed. */
void test_append(test_blob *blob, const void *data, size_t size);
