#include <criterion/criterion.h>
#include <stdlib.h>

#include "tests/support/raster_files.h"
#include "tests/workers/codec/expect.h"

Test(pnm, every_kind_gives_its_pixels)
{
    expect_made_pixels(test_make_pnm, 180);
}

Test(pnm, faults_are_noticed_in_every_region)
{
    expect_faults_are_noticed(test_make_pnm, 90, "file is truncated");
}

Test(pnm, oddities_are_read_as_pillow_reads_them)
{
    static const struct {
        const char *bytes;
        size_t size;
        uint8_t rgb[3];
    } files[] = {
        {BYTES("P6 1 1 255\n#\n "), "#\n "},
        {BYTES("P6\n#\r1 1 25#within\n5\nabc"), "abc"},
        {BYTES("P3 1 1 255 097 98 99"), "abc"},
        {BYTES("P6 1 1 6 \1\3\7"), {42, 128, 255}}, /* ties go to even, and excess is clamped */
    };
    for (size_t i = 0; i < PF_COUNT(files); i++) {
        test_blob file = test_blob_copy(files[i].bytes, files[i].size);
        expect_pixels(file, files[i].rgb, 3, i);
        free(file.data);
    }
}

Test(pnm, bad_files_are_refused_with_their_cause)
{
    static const struct {
        const char *bytes;
        size_t size;
        const char *cause;
    } files[] = {
        {BYTES("P6 65000 65000 255 abc"), "65000 x 65000, over the limit"},
        {BYTES("P5 99999999999999999999 1 255 a"), "a side must be"},
        {BYTES("P5 1 0 255 a"), "1 x 0"},
        {BYTES("P5 1 1 0 a"), "maxval is 0"},
        {BYTES("P5 1 1 65536 aa"), "maxval is 65536"},
        {BYTES("P2 2 1 9 1 10"), "sample of 10, over its maxval of 9"},
        {BYTES("P2 2 1 9 1 -1"), "byte 0x2d"},
        {BYTES("P1 2 1 12"), "sample of 2"},
        {BYTES("P4 1 1 "), "PBM file is truncated"},
    };
    for (size_t i = 0; i < PF_COUNT(files); i++) {
        test_blob file = test_blob_copy(files[i].bytes, files[i].size);
        expect_refusal(file, files[i].cause);
        free(file.data);
    }
}
