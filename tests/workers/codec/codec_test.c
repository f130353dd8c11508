#include <criterion/criterion.h>
#include <glob.h>
#include <stdlib.h>
#include <string.h>

#include "tests/support/image_files.h"
#include "tests/workers/codec/expect.h"

static test_blob make_turned(bool png, int width, int height, int orientation, uint64_t seed)
{
    test_png_kind png_kind = {width, height, 2, 8, .orientation = orientation};
    test_jpeg_kind jpeg_kind = {width, height, .sampling_x = 2, .orientation = orientation};
    return png ? test_make_png(png_kind, seed, NULL) : test_make_jpeg(jpeg_kind, seed);
}

static void decode_whole(pf_decode_job *job, int shrink)
{
    job->shrink = shrink;
    job->region.width = pf_shrunk(job->header.width, shrink);
    job->region.height = pf_shrunk(job->header.height, shrink);
    test_decode(job, pf_simd_best());
    cr_assert(job->ok);
}

/* EXIF names the sides where the first stored row and column belong. */
static void assert_upright(pf_image upright, pf_image stored, int orientation)
{
    int right = upright.width - 1;
    int bottom = upright.height - 1;
    for (int row = 0; row < stored.height; row++) {
        for (int column = 0; column < stored.width; column++) {
            const int places[][2] = {
                {column, row},
                {right - column, row},
                {right - column, bottom - row},
                {column, bottom - row},
                {row, column},
                {right - row, column},
                {right - row, bottom - column},
                {row, bottom - column},
            };
            const int *place = places[orientation - 1];
            if (memcmp(upright.data + place[1] * upright.row_stride + 3 * place[0],
                       stored.data + row * stored.row_stride + 3 * column, 3) != 0)
                cr_assert_fail("orientation %d, row %d, column %d", orientation, row, column);
        }
    }
}

Test(codec, all_orientations_come_upright)
{
    for (int seed = 0; seed < 32; seed++) {
        int orientation = 1 + seed / 4;
        test_blob file = make_turned(seed & 2, 72, 136, orientation, seed);
        pf_decode_job upright = test_job(file, (pf_probe_options){0}, NULL);
        pf_decode_job stored = test_job(file, (pf_probe_options){.ignore_exif = true}, NULL);
        cr_assert(upright.header.orientation == orientation && stored.header.orientation == 1);
        cr_assert_eq(upright.header.width, orientation >= 5 ? 136 : 72);
        for (int shrink = 1; shrink <= stored.header.max_shrink; shrink *= 2) {
            decode_whole(&upright, shrink);
            decode_whole(&stored, shrink);
            assert_upright(upright.pixels, stored.pixels, orientation);
            test_release(&upright);
            test_release(&stored);
        }
        free(file.data);
    }
}

Test(codec, a_mirrored_side_shrinks_only_by_its_divisors)
{
    static const int expected[] = {8, 4, 1, 1, 8, 1, 1, 4};
    for (int orientation = 1; orientation <= 8; orientation++) {
        test_blob file = make_turned(false, 20, 17, orientation, 0);
        cr_expect_eq(test_job(file, (pf_probe_options){0}, NULL).header.max_shrink,
                     expected[orientation - 1]);
        free(file.data);
    }
}

static bool decodes_within(pf_decode_job job, size_t size)
{
    test_reserve(&job, size);
    pf_decode(&job, pf_simd_best());
    test_release(&job);
    cr_assert(job.ok || job.err->status == PINFEED_ERROR_MEMORY, "%s", job.err->message);
    return job.ok;
}

Test(codec, the_libraries_live_in_the_scratch_and_need_most_of_it)
{
    test_blob files[] = {
        test_make_jpeg((test_jpeg_kind){700, 500, .scans = TEST_PROGRESSIVE, .sampling_x = 4}, 0),
        test_make_jpeg((test_jpeg_kind){9000, 40, TEST_YCCK, .sampling_x = 2, .sampling_y = 2}, 0),
        test_make_png((test_png_kind){20000, 9, 6, 16, .interlaced = true}, 0, NULL),
    };
    for (size_t i = 0; i < PF_COUNT(files); i++) {
        pinfeed_error err;
        pf_decode_job job = test_job(files[i], (pf_probe_options){0}, &err);
        size_t bound = pf_decode_scratch(&job);
        cr_expect(decodes_within(job, bound));
        cr_expect_not(decodes_within(job, bound / 4 * 3), "file %zu", i);
        for (size_t size = 0; size < 64 * PF_KIB; size += 1500)
            cr_expect_not(decodes_within(job, size));
        free(files[i].data);
    }
}

Test(codec, other_files_are_named)
{
    static const struct {
        const char *start;
        size_t size;
        const char *name;
    } files[] = {
        {BYTES(""), "empty"},
        {BYTES("\xef\xbb\xbf\r\n<!DOCTYPE HTML PUBLIC"), "HTML page"},
        {BYTES("version https://git-lfs.github.com/spec/v1\n"), "git lfs pull"},
        {BYTES("GIF89a"), "GIF"},
        {BYTES("BM6\0"), "BMP"},
        {BYTES("RIFF\0\0\0\0WEBPVP8 "), "WebP"},
        {BYTES("II*\0\10"), "TIFF"},
        {BYTES("P6\n1 1\n255\n"), "PPM"},
        {BYTES("P7\nWIDTH 1\n"), "PAM"},
        {BYTES("\0\0\0\30ftypheic"), "HEIC"},
        {BYTES("\0\0\0\30ftypavif"), "AVIF"},
        {BYTES("\0\0\0\14JXL \r\n\x87\n"), "JPEG XL"},
        {BYTES("\xff\x0a"), "JPEG XL"},
        {BYTES("\x89PNG\n\x1a\n\0"), "damaged signature"},
        {BYTES("\xff\xd8"), "starts with ff d8"},
        {BYTES("\0\1\2\3\4\5\6\7\10"), "starts with 00 01 02 03 04 05 06 07"},
    };
    for (size_t i = 0; i < PF_COUNT(files); i++) {
        test_blob file = test_blob_copy(files[i].start, files[i].size);
        expect_refusal(file, files[i].name);
        free(file.data);
    }
}

/* Of the conformance images, only those that are named for a fault or a kind may be refused. */
static bool may_be_refused(const char *path)
{
    static const char *const words[] = {"/lossless_", "/ls/",    "x12_", "_dnl",
                                        "pngsuite/x", "tm3n3p02" /* it is all in its alpha */};
    for (size_t i = 0; i < PF_COUNT(words); i++)
        if (strstr(path, words[i]))
            return true;
    return false;
}

static void check_shared(const char *pattern)
{
    if (!test_data(pattern))
        cr_skip_test("PINFEED_TEST_DATA is not set");
    glob_t found;
    cr_assert_eq(glob(test_data(pattern), GLOB_BRACE, NULL, &found), 0);
    for (size_t i = 0; i < found.gl_pathc; i++) {
        const char *path = found.gl_pathv[i];
        test_blob file = test_read(path);
        pinfeed_error err;
        pf_decode_job job = test_job(file, (pf_probe_options){0}, &err);
        cr_assert(job.ok || may_be_refused(path), "%s: %s", path, err.message);
        const char *broken = job.ok ? test_check_regions(&job, i, 2) : NULL;
        if (job.ok && !broken && job.header.format == PF_FORMAT_PNG)
            broken = test_check_png_paths(&job, i, &(bool){false});
        cr_assert_null(broken, "%s: %s", path, broken);
        if (job.ok) {
            job.region = (pf_rect){0};
            test_decode(&job, pf_simd_best());
            test_release(&job);
            cr_assert(job.ok || may_be_refused(path), "%s: %s", path, err.message);
        }
        free(file.data);
    }
    globfree(&found);
}

Test(codec, conformance_images)
{
    check_shared("formats/{*,*/*}/*.{jpg,png,bmp}");
}

Test(codec, imagenet_photos)
{
    check_shared("imagenet/*/*.JPEG");
}

Test(codec, flower_photos)
{
    check_shared("flowers/*/*.jpg");
}
