/* A glance gives what a probe of the whole file does, or nothing. */
#include <criterion/criterion.h>
#include <stdlib.h>

#include "lib/sample/sizes/glance.h"
#include "tests/support/image_files.h"
#include "workers/codec/upright.h"

TestSuite(glance, .timeout = 300);

/* Frees the file. */
static bool glance_agrees(test_blob file)
{
    pf_location at;
    pf_header glanced, probed;
    test_write(test_path("image"), file.data, file.size);
    cr_assert(pf_store_locate(NULL, NULL, test_path("image"), &at));
    bool found = pf_glance(&at, &glanced);
    cr_assert(pf_probe((pf_bytes){file.data, file.size}, &(pf_probe_options){0}, &probed, NULL));
    bool turned = pf_orientation_transposes(probed.orientation);
    cr_assert(!found || (glanced.orientation == probed.orientation &&
                         glanced.width == (turned ? probed.height : probed.width) &&
                         glanced.height == (turned ? probed.width : probed.height)));
    free(file.data);
    return found;
}

/* Frees the file. */
static test_blob with_inserted(test_blob file, size_t at, const void *bytes, size_t size)
{
    uint8_t *joined = malloc(file.size + size);
    memcpy(joined, file.data, at);
    memcpy(joined + at, bytes, size);
    memcpy(joined + at + size, file.data + at, file.size - at);
    test_blob result = test_blob_copy(joined, file.size + size);
    free(joined);
    free(file.data);
    return result;
}

Test(glance, at_a_jpeg_reads_on_through_long_metadata)
{
    static const uint8_t comment[2 + 0xf000] = {0xff, 0xfe, 0xf0, 0x00};
    pf_random random = {1};
    for (int i = 0; i < 24; i++) {
        test_jpeg_kind kind = test_draw_jpeg_kind(&random, 40);
        kind.orientation = 1 + i % 8;
        test_blob file = test_make_jpeg(kind, (uint64_t)i);
        for (int comments = 0; comments < i % 4; comments++)
            file = with_inserted(file, 2, comment, sizeof comment);
        cr_expect_eq(glance_agrees(file), i % 4 < 3, "case %d", i);
    }
}

Test(glance, at_a_png_leaves_one_with_exif_to_the_probe)
{
    enum { IEND_SIZE = 12 };
    static const char late_exif[] = "\0\0\0\x1a"
                                    "eXIf"
                                    "MM\0*\0\0\0\x08"
                                    "\0\x01"
                                    "\x01\x12\0\x03\0\0\0\x01\0\x06\0\0"
                                    "\0\0\0\0"
                                    "CRC";
    test_png_kind kind = {300, 200, 6, 16};
    test_blob plain = test_make_png(kind, 1, NULL);
    cr_expect(glance_agrees(test_blob_copy(plain.data, plain.size)));
    cr_expect_not(
        glance_agrees(with_inserted(plain, plain.size - IEND_SIZE, late_exif, sizeof late_exif)));
    kind.orientation = 6;
    cr_expect_not(glance_agrees(test_make_png(kind, 1, NULL)));
}
