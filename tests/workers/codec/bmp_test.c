#include <criterion/criterion.h>
#include <stdlib.h>
#include <string.h>

#include "tests/support/raster_files.h"
#include "tests/workers/codec/expect.h"

Test(bmp, every_kind_gives_its_pixels)
{
    expect_made_pixels(test_make_bmp, 260);
}

Test(bmp, faults_are_noticed_in_every_region)
{
    expect_faults_are_noticed(test_make_bmp, 130, "BMP file is truncated");
}

/* 3 x 3 and bottom-up, in 8-bit run lengths, with a palette of two greys. */
static test_blob with_runs(const char *runs, size_t size)
{
    test_blob file = test_blob_copy(BYTES("BM\0\0\0\0\0\0\0\0\76\0\0\0"
                                          "\50\0\0\0\3\0\0\0\3\0\0\0\1\0\10\0\1\0\0\0"
                                          "\0\0\0\0\0\0\0\0\0\0\0\0\2\0\0\0\0\0\0\0"
                                          "aaa\0bbb\0"));
    splice_bytes(&file, file.size, 0, runs, size);
    return file;
}

Test(bmp, runs_may_jump_overflow_and_end_early)
{
    static const struct {
        const char *runs;
        size_t size;
        const char *greys;
    } files[] = {
        {BYTES("\1\1\0\2\1\2\1\1"), "aabaaabaa"},
        {BYTES("\377\1\1\0\0\0\0\0\0\5\1\0\1\1\1\0"), "babaaabbb"},
        {BYTES("\2\1\0\1"), "aaaaaabba"},
        {BYTES("\0\2\377\377"), "aaaaaaaaa"},
    };
    for (size_t i = 0; i < PF_COUNT(files); i++) {
        uint8_t rgb[27];
        for (size_t at = 0; at < sizeof rgb; at++)
            rgb[at] = files[i].greys[at / 3];
        test_blob file = with_runs(files[i].runs, files[i].size);
        expect_pixels(file, rgb, sizeof rgb, i);
        free(file.data);
    }
}

Test(bmp, bad_headers_are_refused_with_their_cause)
{
    static const struct {
        size_t at;
        const char *bytes;
        size_t size;
        const char *cause;
    } faults[] = {
        {14, BYTES("\51"), "unknown header, of 41 bytes"},
        {10, BYTES("\377"), "truncated"},
        {18, BYTES("\0"), "0 x 3"},
        {22, BYTES("\0\0\0\200"), "3 x 2147483648"},
        {18, BYTES("\350\375\0\0\350\375"), "65000 x 65000, over the limit"},
        {18, BYTES("\350\375\0\0\350\375\0\0\1\0\30\0\0"), "65000 x 65000, over the limit"},
        {28, BYTES("\7\0\0"), "compression 0 and 7 bits"},
        {28, BYTES("\40\0\3"), "bad bit field, 0x616161"},
        {30, BYTES("\4"), "wraps a JPEG"},
    };
    for (size_t i = 0; i < PF_COUNT(faults); i++) {
        test_blob file = with_runs(BYTES("\0\1\0\0"));
        memcpy(file.data + faults[i].at, faults[i].bytes, faults[i].size);
        expect_refusal(file, faults[i].cause);
        free(file.data);
    }
}
