#include <criterion/criterion.h>
#include <stdlib.h>
#include <string.h>

#include "tests/support/raster_files.h"
#include "tests/workers/codec/expect.h"

#ifdef HAVE_LIBAVIF

Test(avif, every_kind_gives_its_pixels)
{
    expect_made_pixels(test_make_avif, 6);
}

Test(avif, faults_are_noticed_in_every_region)
{
    expect_faults_are_noticed(test_make_avif, 3, "AVIF file is truncated");
}

Test(avif, the_limit_on_pixels_holds)
{
    test_blob file = test_make_avif(0, NULL);
    pinfeed_error err;
    cr_expect_not(test_job(file, (pf_probe_options){.max_pixels = 1}, &err).ok);
    cr_expect(strstr(err.message, "raise max_pixels"), "%s", err.message);
    free(file.data);
}

#else

Test(avif, it_is_named_with_the_remedy)
{
    test_blob file = test_blob_copy(BYTES("\0\0\0\30ftypavif"));
    expect_refusal(file, "an AVIF image, which cannot be decoded; install libavif");
    free(file.data);
}

#endif
