/* Files for tests. These abort if they fail. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* A blob from malloc, with zeroed padding after its end. */
typedef struct test_blob {
    uint8_t *data;
    size_t size;
} test_blob;

/* A path in this process's own folder, which is removed at exit, with its parent folders made. The
 * string lasts until then. */
__attribute__((format(printf, 1, 2))) const char *test_path(const char *format, ...);

void test_write(const char *path, const void *data, size_t size);
test_blob test_read(const char *path);
test_blob test_blob_copy(const void *data, size_t size);

/* A path under $PINFEED_TEST_DATA, or NULL if that is unset and the test must skip. */
const char *test_data(const char *relative);
