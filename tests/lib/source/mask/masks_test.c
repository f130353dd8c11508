/* Which mask each image gets. Pairing goes by names, so the files are empty. */
#include "tests/lib/source/trees.h"

#define OPTIONS(...) (&(pinfeed_source_options){sizeof(pinfeed_source_options), __VA_ARGS__})

/* `pairs` has each sample's image and then its mask, both from the test's own folder. */
static pinfeed_source *open_pairs(const char *images, const pinfeed_source_options *options,
                                  const char *const *pairs)
{
    pinfeed_error err;
    pinfeed_source *source = pinfeed_source_open(images, options, &err);
    cr_assert(source, "%s", err.message);
    int64_t index = 0;
    for (; *pairs; pairs += 2, index++) {
        char path[PATH_MAX];
        pinfeed_source_sample_path(source, index, path, sizeof path);
        cr_assert_str_eq(path, test_path("%s", pairs[0]));
        pf_source_path(source, pf_source_find(source, PF_FIELD_MASK), index, path, sizeof path);
        cr_assert_str_eq(path, test_path("%s", pairs[1]));
    }
    cr_assert_eq(source->count, index);
    return source;
}

static void assert_refused(const char *images, const pinfeed_source_options *options,
                           pinfeed_status status, const char *const *parts)
{
    pinfeed_error err;
    cr_assert_null(pinfeed_source_open(images, options, &err));
    cr_assert_eq(err.status, status, "%s", err.message);
    for (; *parts; parts++)
        assert_mentions(err.message, *parts);
    cr_assert_null(pinfeed_source_open(images, options, NULL));
}

Test(mask_pairs, go_by_path_and_stem_whatever_the_extension)
{
    const char *images = make_tree("i", NAMES("x/a.b.jpg", "x/a.jpg", "x/d.e/a.png", "y/a.JPG"));
    const char *masks = make_tree("m", NAMES("x/a.png", "x/a.xml", "x/a.b.TIF", "x/d.e/a.pbm",
                                             "x/a.bmp/", "y/a.webp", "y/spare.png", "a.png"));
    pinfeed_source *source =
        open_pairs(images, OPTIONS(.masks = masks),
                   NAMES("i/x/a.b.jpg", "m/x/a.b.TIF", "i/x/a.jpg", "m/x/a.png", "i/x/d.e/a.png",
                         "m/x/d.e/a.pbm", "i/y/a.JPG", "m/y/a.webp"));
    cr_assert_eq(pinfeed_source_sample_label(source, 3), 1);
    cr_assert_str_eq(pinfeed_source_class_name(source, 1), "y");
    cr_assert_null(pinfeed_source_warning(source, 0));
    pinfeed_source_close(source);
}

Test(mask_pairs, a_suffix_picks_among_files)
{
    const char *images = make_tree("i", NAMES("a.jpg"));
    const char *masks = make_tree("m", NAMES("a_colour.png", "a_ids.png"));
    pinfeed_source_close(open_pairs(images, OPTIONS(.masks = masks, .mask_suffix = "_ids"),
                                    NAMES("i/a.jpg", "m/a_ids.png")));
    assert_refused(images, OPTIONS(.masks = masks), PINFEED_ERROR_DATA,
                   NAMES("i/a.jpg: has no mask", "m/a.*", "set mask_suffix to \"_colour\""));
    assert_refused(images, OPTIONS(.masks = masks, .mask_suffix = "_ids.png"), PINFEED_ERROR_DATA,
                   NAMES("set mask_suffix to \"_ids\""));
}

Test(mask_pairs, masks_among_the_images_are_not_images)
{
    const char *both = make_tree("s", NAMES("a.png", "a_m.png", "b.jpg", "b_m.bmp", "lone_m.png"));
    pinfeed_source *source = open_pairs(both, OPTIONS(.masks = both, .mask_suffix = "_m"),
                                        NAMES("s/a.png", "s/a_m.png", "s/b.jpg", "s/b_m.bmp"));
    assert_mentions(pinfeed_source_warning(source, 0), "lone_m.png: left out");
    pinfeed_source_close(source);

    both = make_tree("j", NAMES("x/a.jpg", "x/a.png", "y/b.JPEG", "y/b.bmp"));
    source = open_pairs(both, OPTIONS(.masks = both),
                        NAMES("j/x/a.jpg", "j/x/a.png", "j/y/b.JPEG", "j/y/b.bmp"));
    cr_assert_null(pinfeed_source_warning(source, 0));
    pinfeed_source_close(source);

    both = make_tree("p", NAMES("a.png", "a.bmp"));
    assert_refused(both, OPTIONS(.masks = both), PINFEED_ERROR_DATA, NAMES("need a mask_suffix"));
}

Test(mask_pairs, folders_that_all_images_share_need_not_be_repeated)
{
    const char *images = make_tree("i", NAMES("photos/x/a.jpg", "photos/y/a.jpg"));
    const char *masks = make_tree("m", NAMES("x/a.png", "y/a.png"));
    pinfeed_source_close(
        open_pairs(images, OPTIONS(.masks = masks),
                   NAMES("i/photos/x/a.jpg", "m/x/a.png", "i/photos/y/a.jpg", "m/y/a.png")));
}

Test(mask_pairs, nor_need_words_that_end_every_stem)
{
    const char *images = make_tree("i", NAMES("x/x_1_left_img.png", "y/y_21_left_img.png"));
    const char *masks = make_tree("m", NAMES("x/x_1_gt_color.png", "x/x_1_gt_ids.png",
                                             "x/x_1_gt_polygons.json", "y/y_21_gt_ids.png"));
    pinfeed_source_close(open_pairs(images, OPTIONS(.masks = masks, .mask_suffix = "_gt_ids"),
                                    NAMES("i/x/x_1_left_img.png", "m/x/x_1_gt_ids.png",
                                          "i/y/y_21_left_img.png", "m/y/y_21_gt_ids.png")));
    assert_refused(images, OPTIONS(.masks = masks), PINFEED_ERROR_DATA,
                   NAMES("set mask_suffix to \"_gt_color\""));
    make_tree("i", NAMES("y/y_21_right_img.png"));
    assert_refused(images, OPTIONS(.masks = masks, .mask_suffix = "_gt_ids"), PINFEED_ERROR_DATA,
                   NAMES("has no mask", "m/x/x_1_left_img_gt_ids.*"));

    const char *both = make_tree("s", NAMES("1_m.png", "1_sat.jpg", "2_m.png", "2_sat.jpg"));
    pinfeed_source_close(open_pairs(both, OPTIONS(.masks = both, .mask_suffix = "_m"),
                                    NAMES("s/1_sat.jpg", "s/1_m.png", "s/2_sat.jpg", "s/2_m.png")));
}

Test(mask_pairs, none_or_two_is_an_error_that_names_the_files)
{
    const char *images = make_tree("i", NAMES("x/a.jpg", "y/b.jpg"));
    const char *masks = make_tree("m", NAMES("x/a.png"));
    assert_refused(images, OPTIONS(.masks = masks), PINFEED_ERROR_DATA,
                   NAMES("i/y/b.jpg: has no mask", "m/y/b.*"));
    make_tree("m", NAMES("y/b.mat"));
    assert_refused(images, OPTIONS(.masks = masks), PINFEED_ERROR_DATA,
                   NAMES("i/y/b.jpg", "m/y/b.mat", "convert it to PNG"));
    make_tree("m", NAMES("y/b.png", "y/b.tif"));
    assert_refused(images, OPTIONS(.masks = masks), PINFEED_ERROR_DATA,
                   NAMES("i/y/b.jpg: has two masks", "m/y/b.png", "m/y/b.tif"));
}

Test(mask_pairs, a_jpeg_needs_a_table)
{
    const char *images = make_tree("i", NAMES("a.png", "b.png"));
    const char *masks = make_tree("m", NAMES("a.png", "b.jpg"));
    assert_refused(images, OPTIONS(.masks = masks), PINFEED_ERROR_USAGE,
                   NAMES("m/b.jpg: is a JPEG", "mask_map"));
    pinfeed_source_close(open_pairs(images, OPTIONS(.masks = masks, .mask_map = "0-127=0, *=1"),
                                    NAMES("i/a.png", "m/a.png", "i/b.png", "m/b.jpg")));
}

Test(mask_pairs, bad_options_are_named)
{
    const char *images = make_tree("i", NAMES("a.jpg"));
    const char *masks = make_tree("m", NAMES("a.png"));
    const pinfeed_status usage = PINFEED_ERROR_USAGE;
    assert_refused(images, OPTIONS(.masks = ""), usage, NAMES("masks is empty"));
    assert_refused(images, OPTIONS(.mask_map = "0=0"), usage, NAMES("mask_map"));
    assert_refused(images, OPTIONS(.mask_suffix = "_m"), usage, NAMES("mask_suffix"));
    assert_refused(images, OPTIONS(.masks = masks, .mask_suffix = "/m"), usage, NAMES("a slash"));
    assert_refused(images, OPTIONS(.masks = masks, .mask_map = "x"), usage, NAMES("mask_map"));
    assert_refused(images, OPTIONS(.masks = test_path("none")), PINFEED_ERROR_IO,
                   NAMES("none: cannot list this folder of masks"));
}
