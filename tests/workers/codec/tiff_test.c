#include <criterion/criterion.h>
#include <stdlib.h>

#include "tests/support/tiff_files.h"
#include "tests/workers/codec/expect.h"
#include "workers/codec/values.h"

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

Test(tiff, a_volume_does_not_pass_for_its_first_slice)
{
    test_tiff_kind grey = {PHOTOMETRIC_MINISBLACK, 1, 8};
    test_blob file = test_make_hollow_tiff(grey, 9, TIFFTAG_IMAGEDEPTH, 5);
    expect_refusal(file, "slices are not pages");
    free(file.data);
}

Test(tiff, its_orientation_is_read)
{
    test_tiff_kind bilevel = {PHOTOMETRIC_MINISWHITE, 1, 1};
    test_blob file = test_make_hollow_tiff(bilevel, 9, TIFFTAG_ORIENTATION, ORIENTATION_RIGHTTOP);
    cr_expect_eq(test_job(file, (pf_probe_options){0}, NULL).header.orientation, 6);
    free(file.data);
}

static pf_decode_job deep_job(test_blob file, pinfeed_error *err)
{
    pf_decode_job job = test_job(file, (pf_probe_options){0}, err);
    cr_assert(job.ok);
    job.channels = job.header.channels;
    job.deep = true;
    return job;
}

Test(tiff, bands_and_pages_give_their_stored_values)
{
    for (int seed = 0; seed < 56; seed++) {
        test_banded_kind kind = test_draw_banded_kind(seed);
        test_blob file = test_make_banded_tiff(kind);
        pinfeed_error err;
        pf_decode_job job = deep_job(file, &err);
        cr_assert_eq(job.channels, kind.samples * kind.pages);
        const char *broken = test_check_regions(&job, seed, 2);
        cr_assert_null(broken, "seed %d: %s", seed, broken);

        test_decode(&job, pf_simd_best());
        cr_assert(job.ok, "seed %d: %s", seed, err.message);
        pf_image pixels = job.pixels;
        int wrong = 0;
        for (int i = 0; i < pixels.width * pixels.height * job.channels; i++) {
            int band = i % job.channels, x = i / job.channels % pixels.width;
            int y = i / job.channels / pixels.width;
            const uint8_t *pixel = pf_image_crop(pixels, (pf_rect){x, y, 1, 1}).data;
            wrong += pf_value_at(pixel + band * pixels.channel_stride, pixels.dtype) !=
                     (float)test_banded_value(kind, x, y, band);
        }
        cr_assert_eq(wrong, 0, "seed %d", seed);
        test_release(&job);
        free(file.data);
    }
}

Test(tiff, a_stack_loses_no_page)
{
    test_blob file =
        test_make_banded_tiff((test_banded_kind){SAMPLEFORMAT_UINT, 8, 1, 5, COMPRESSION_NONE});
    expect_refusal(
        file,
        "has 5 pages, which cannot be delivered as 3 channels; set channels to 5 (--channels 5)");
    file.size = file.size * 7 / 10;
    expect_refusal(file, "truncated or damaged");
    free(file.data);
}

Test(tiff, a_table_vouches_only_for_the_bytes_that_it_saw)
{
    test_blob file = test_make_banded_tiff(
        (test_banded_kind){SAMPLEFORMAT_UINT, 16, 2, 1, COMPRESSION_ADOBE_DEFLATE, .tiled = true});
    pinfeed_error err;
    pf_decode_job job = deep_job(file, &err);
    cr_assert(job.header.seekable);
    job.region = (pf_rect){1, 1, 2, 2};
    job.record = true;
    test_decode(&job, pf_simd_best());
    cr_assert(job.ok && !job.used_table && job.new_table.size);
    test_blob table = test_blob_copy(job.new_table.data, job.new_table.size);
    job.table = (pf_bytes){table.data, table.size};
    pf_decode(&job, pf_simd_best());
    cr_assert(job.ok && job.used_table && !job.new_table.size);

    file.data[file.size / 2] ^= 0x55; /* in a tile outside the region */
    pf_decode(&job, pf_simd_best());
    cr_assert(!job.ok && !job.used_table);
    test_release(&job);
    free(table.data);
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
