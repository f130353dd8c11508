#include <criterion/criterion.h>
#include <string.h>

#include "tools/dump/npy.h"

static void expect_header(const pinfeed_tensor *field, int64_t rows, long size, const char *words)
{
    char written[1024];
    FILE *file = fmemopen(written, sizeof written, "w");
    cr_assert_not_null(file);
    npy_write_header(file, field, rows);
    cr_expect_eq(ftell(file), size);
    fclose(file);
    cr_expect_arr_eq(written, "\x93NUMPY\1\0", 8);
    cr_expect_eq((uint8_t)written[8] | written[9] << 8, size - 10);
    cr_expect(strstr(written + 10, words), "no \"%s\" in %s", words, written + 10);
    cr_expect_eq(written[size - 1], '\n');
}

Test(npy, headers_keep_their_size)
{
    pinfeed_tensor images = {.dtype = PINFEED_BF16, .ndim = 4, .shape = {64, 3, 224, 224}};
    expect_header(&images, 0, 128,
                  "{'descr': '<u2', 'fortran_order': False, 'shape': (0, 3, 224, 224), } ");
    expect_header(&images, INT64_MAX, 128, "(9223372036854775807, 3, 224, 224)");
    expect_header(&(pinfeed_tensor){.dtype = PINFEED_I64, .ndim = 1}, 5, 128, "(5,)");
    expect_header(&(pinfeed_tensor){.dtype = PINFEED_BOOL, .ndim = 1}, 5, 128, "'|b1'");

    pinfeed_tensor widest = {.dtype = PINFEED_F64, .ndim = PINFEED_MAX_DIMS};
    for (int axis = 0; axis < PINFEED_MAX_DIMS; axis++)
        widest.shape[axis] = INT64_MAX;
    expect_header(&widest, 1, 256, "807), }");
}
