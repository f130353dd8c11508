#include <criterion/criterion.h>
#include <stdlib.h>

#include "tests/support/tiff_files.h"
#include "tests/workers/codec/expect.h"

#ifdef HAVE_LIBTIFF

Test(tiff, every_kind_gives_its_pixels)
{
    expect_made_pixels(test_make_tiff, 132);
}

static void fail_if_heard(const char *module, const char *format, va_list arguments)
{
    (void)arguments;
    cr_assert_fail("the process's handler heard %s: %s", module, format);
}

Test(tiff, faults_are_noticed_in_every_region_and_in_silence)
{
    TIFFSetErrorHandler(fail_if_heard);
    TIFFSetWarningHandler(fail_if_heard);
    expect_faults_are_noticed(test_make_tiff, 132, "TIFF file is truncated or damaged");
    cr_expect_eq(TIFFSetErrorHandler(NULL), fail_if_heard);
    cr_expect_eq(TIFFSetWarningHandler(NULL), fail_if_heard);
}

Test(tiff, other_kinds_are_refused_with_their_cause)
{
    static const struct {
        test_tiff_kind kind;
        int side, format;
        const char *cause;
    } files[] = {
        {{PHOTOMETRIC_RGB, 3, 8}, 65000, SAMPLEFORMAT_UINT, "65000 x 65000, over the limit"},
        {{PHOTOMETRIC_RGB, 3, 8}, 9, SAMPLEFORMAT_UINT, "truncated or damaged"},
        {{PHOTOMETRIC_RGB, 3, 32}, 9, SAMPLEFORMAT_IEEEFP, "f32 values, which have no scale"},
        {{PHOTOMETRIC_RGB, 2, 8}, 9, SAMPLEFORMAT_UINT, "band count of 2"},
        {{PHOTOMETRIC_MINISBLACK, 13, 16}, 9, SAMPLEFORMAT_UINT, "has 13 bands"},
        {{PHOTOMETRIC_MINISBLACK, 1, 64}, 9, SAMPLEFORMAT_COMPLEXIEEEFP, "complex"},
        {{PHOTOMETRIC_MINISBLACK, 1, 24}, 9, SAMPLEFORMAT_UINT, "depth of 24"},
        {{PHOTOMETRIC_MINISBLACK, 64, 16},
         9000,
         SAMPLEFORMAT_UINT,
         "with 64 bands, over the limit"},
        {{PHOTOMETRIC_CIELAB, 3, 8}, 9, SAMPLEFORMAT_UINT, "Lab"},
    };
    for (size_t i = 0; i < PF_COUNT(files); i++) {
        test_blob file = test_make_hollow_tiff(files[i].kind, files[i].side, TIFFTAG_SAMPLEFORMAT,
                                               files[i].format);
        expect_refusal(file, files[i].cause);
        free(file.data);
    }
}

Test(tiff, its_orientation_is_read)
{
    test_tiff_kind bilevel = {PHOTOMETRIC_MINISWHITE, 1, 1};
    test_blob file = test_make_hollow_tiff(bilevel, 9, TIFFTAG_ORIENTATION, ORIENTATION_RIGHTTOP);
    cr_expect_eq(test_job(file, (pf_probe_options){0}, NULL).header.orientation, 6);
    free(file.data);
}

#else

Test(tiff, it_is_named_with_the_remedy)
{
    test_blob file = test_blob_copy(BYTES("II*\0\10"));
    expect_refusal(file, "a TIFF image, which cannot be decoded; install libtiff");
    free(file.data);
}

#endif
