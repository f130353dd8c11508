/* Tars for tests, made header by header. */
#pragma once

#include "tests/support/files.h"

typedef enum test_tar_format { TEST_USTAR, TEST_GNU, TEST_PAX, TEST_TAR_FORMATS } test_tar_format;

/* Starts zeroed, but for its format. GNU's sizes are in base 256, and PAX's only in its records. */
typedef struct test_tar {
    test_tar_format format;
    test_blob blob;
} test_tar;

/* `type` is the header's flag. A link's `data` is its target. */
void test_tar_add(test_tar *tar, char type, const char *name, const void *data, size_t size);

/* Adds members up to a NULL: "name", "name=text", "folder/", "hard>target" or "symbolic@target". */
void test_tar_add_all(test_tar *tar, const char *const *members);

/* Adds the end mark, and hands over the bytes. */
test_blob test_tar_finish(test_tar *tar);

/* The same, into test_path(name), which it returns. */
const char *test_tar_save(test_tar *tar, const char *name);

/* Gives the 512 bytes the checksum that makes them a header. */
void test_tar_seal(uint8_t *block);
