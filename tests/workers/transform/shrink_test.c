/* Shrinking on load. */
#include <criterion/criterion.h>
#include <glob.h>
#include <stdlib.h>

#include "tests/support/decoding.h"
#include "tests/support/photos.h"
#include "tests/workers/transform/harness.h"

Test(shrink, leaves_two_times_on_both_axes_or_more_for_a_small_output)
{
    static const struct {
        const char *text;
        int width, height, max_shrink, shrink;
    } cases[] = {
        {"Resize((128, 128))", 512, 512, 8, 2},
        {"Resize((128, 128))", 4000, 511, 8, 1},
        {"Resize((128, 128))", 1023, 4000, 8, 2},
        {"Resize((128, 128), bicubic)", 1024, 1024, 8, 4},
        {"Resize(128)", 9000, 9000, 8, 8},
        {"Resize(128)", 9000, 9000, 2, 2},
        {"Resize(128)", 9000, 9000, 1, 1},
        {"Resize(100)", 799, 799, 8, 1},
        {"Resize(100)", 800, 800, 8, 2},
        {"Resize(8)", 128, 128, 8, 2},
        {"Resize(128, nearest)", 9000, 9000, 8, 1},
        {"ToTensor(), Resize(128, antialias=False)", 9000, 9000, 8, 1},
        {"CenterCrop(500), Resize(128)", 9000, 9000, 8, 1},
        {"Resize(256), CenterCrop(224)", 4000, 3000, 8, 4},
    };
    for (size_t i = 0; i < PF_COUNT(cases); i++) {
        pf_draw draw =
            draw_text(cases[i].text, 0, cases[i].width, cases[i].height, cases[i].max_shrink);
        cr_expect_eq(draw.shrink, cases[i].shrink, "case %zu gives %d", i, draw.shrink);
        cr_expect_leq(draw.region.x + draw.region.width, pf_shrunk(cases[i].width, draw.shrink));
        cr_expect_leq(draw.region.y + draw.region.height, pf_shrunk(cases[i].height, draw.shrink));
    }
}

static test_blob load(pf_decode_job job, const pf_recipe *recipe, const pf_draw *draw)
{
    job.shrink = draw->shrink;
    job.region = draw->region;
    test_decode(&job, pf_simd_best());
    cr_assert(job.ok, "%s", job.err->message);

    pf_draw decoded = *draw;
    decoded.region.x = decoded.region.y = 0;
    test_blob result = apply_guarded(recipe, &decoded, 3, &job.pixels, PACKED, (pf_destination){0});
    test_release(&job);
    return result;
}

static double psnr(test_blob a, test_blob b)
{
    double squares = 0;
    for (size_t i = 0; i < a.size; i++)
        squares += (a.data[i] - b.data[i]) * (a.data[i] - b.data[i]);
    free(a.data);
    free(b.data);
    return 10 * log10(255.0 * 255 * (double)a.size / squares);
}

/* Frees the file, and returns how many of the draws shrank it. */
static int expect_close_to_exact(test_blob file, const char *text, int draws)
{
    pinfeed_error err;
    pf_decode_job job = test_job(file, (pf_probe_options){0}, &err);
    cr_assert(job.ok, "%s", err.message);
    pf_recipe *recipe = must_parse(text, RGB_OPTIONS);
    int shrunk = 0;
    for (int key = 0; key < draws; key++) {
        const pf_header *header = &job.header;
        pf_draw quick = must_draw(recipe, key, header->width, header->height, header->max_shrink);
        pf_draw exact = must_draw(recipe, key, header->width, header->height, 1);
        if (quick.shrink == 1)
            continue;
        shrunk++;
        double decibels = psnr(load(job, recipe, &quick), load(job, recipe, &exact));
        cr_expect_geq(decibels, 42, "%s, key %d: %.1f dB", text, key, decibels);
    }
    pf_recipe_free(recipe);
    free(file.data);
    return shrunk;
}

Test(shrink, keeps_the_box_through_flips_and_odd_sizes)
{
    static const char text[] = "RandomHorizontalFlip(), RandomVerticalFlip(),"
                               "RandomResizedCrop(64), RandomHorizontalFlip(), CenterCrop(60)";
    cr_assert_gt(expect_close_to_exact(test_jpeg(1301, 1203, 1), text, 24), 12);
}

Test(shrink, is_within_42_decibels_on_the_shared_photos)
{
    const char *pattern = test_data("imagenet/*/*");
    if (!pattern)
        cr_skip_test("PINFEED_TEST_DATA is not set");
    glob_t files;
    cr_assert_eq(glob(pattern, 0, NULL, &files), 0);
    int shrunk = 0;
    for (size_t i = 0; i < files.gl_pathc; i++) {
        const char *path = files.gl_pathv[i];
        shrunk += expect_close_to_exact(test_read(path), "RandomResizedCrop(224)", 200);
        shrunk +=
            expect_close_to_exact(test_read(path), "Resize(256, bicubic), CenterCrop(224)", 1);
        shrunk += expect_close_to_exact(test_read(path), "Resize(96), CenterCrop(84)", 1);
        shrunk += expect_close_to_exact(test_read(path), "RandomResizedCrop(32)", 3);
    }
    cr_assert_gt(shrunk, 0);
    globfree(&files);
}
