#include <criterion/criterion.h>
#include <stdlib.h>
#include <string.h>

#include "tests/support/raster_files.h"
#include "tests/workers/codec/expect.h"

#ifdef HAVE_LIBWEBP

Test(webp, every_kind_gives_its_pixels)
{
    expect_made_pixels(test_make_webp, 48);
}

Test(webp, faults_are_noticed_in_every_region)
{
    expect_faults_are_noticed(test_make_webp, 48, "WebP file is truncated");
}

Test(webp, exif_turns_it_and_broken_exif_does_not)
{
    test_blob file = test_make_webp(2, NULL);
    pf_header stored = test_job(file, (pf_probe_options){0}, NULL).header;
    splice_bytes(&file, file.size, 0,
                 BYTES("EXIF\26\0\0\0MM\0*\0\0\0\10\0\1\1\22\0\3\0\0\0\1\0\6\0\0"));
    memcpy(file.data + 4, (uint8_t[]){file.size - 8, (file.size - 8) >> 8}, 2);
    pf_header turned = test_job(file, (pf_probe_options){0}, NULL).header;
    cr_expect(turned.orientation == 6 && turned.width == stored.height);
    cr_expect_eq(outcome_of(file, 0), SOUND);

    file.data[file.size - 22] = '?';
    cr_expect_eq(test_job(file, (pf_probe_options){0}, NULL).header.orientation, 1);
    cr_expect_eq(outcome_of(file, 0), SOUND);
    free(file.data);
}

Test(webp, a_huge_canvas_is_refused)
{
    test_blob file = test_make_webp(4, NULL);
    memcpy(file.data + 24, (uint8_t[]){0xe7, 0xfd, 0, 0xe7, 0xfd, 0}, 6);
    expect_refusal(file, "65000 x 65000, over the limit");
    free(file.data);
}

#else

Test(webp, it_is_named_with_the_remedy)
{
    test_blob file = test_blob_copy(BYTES("RIFF\0\0\0\0WEBPVP8 "));
    expect_refusal(file, "a WebP image, which cannot be decoded; install libwebp");
    free(file.data);
}

#endif
