#include <criterion/criterion.h>
#include <stdlib.h>
#include <string.h>

#include "tests/support/raster_files.h"
#include "tests/workers/codec/expect.h"

#ifdef HAVE_GIFLIB

Test(gif, every_kind_gives_its_pixels)
{
    expect_made_pixels(test_make_gif, 64);
}

Test(gif, faults_are_noticed_in_every_region)
{
    expect_faults_are_noticed(test_make_gif, 32, "GIF file is truncated");
}

Test(gif, stray_bytes_between_records_are_harmless)
{
    enum { SCREEN_END = 13 }; /* of a file whose only palette is its frame's */
    test_blob file = test_make_gif(1, NULL), clean = test_make_gif(1, NULL);
    splice_bytes(&file, SCREEN_END, 0, BYTES("\0\0"));
    expect_same_image(file, clean);
    free(file.data);
    free(clean.data);
}

Test(gif, the_limit_on_pixels_holds)
{
    test_blob file = test_make_gif(0, NULL);
    memset(file.data + 6, 0xff, 4);
    expect_refusal(file, "65535 x 65535, over the limit");
    free(file.data);
}

#else

Test(gif, it_is_named_with_the_remedy)
{
    test_blob file = test_blob_copy(BYTES("GIF89a"));
    expect_refusal(file, "a GIF image, which cannot be decoded; install giflib");
    free(file.data);
}

#endif
