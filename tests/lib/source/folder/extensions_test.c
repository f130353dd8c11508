#include "lib/source/corrections.h"
#include "tests/lib/source/trees.h"

#define OPTIONS(...) (&(pinfeed_source_options){sizeof(pinfeed_source_options), __VA_ARGS__})

/* Returns whether the source differs from release 0.1.0's. */
static bool assert_lists(const char *root, const pinfeed_source_options *options,
                         const char *const *listed, const char *warning)
{
    pinfeed_error err;
    pinfeed_source *source = pinfeed_source_open(root, options, &err);
    cr_assert_not_null(source, "%s", err.message);
    assert_samples(source, listed);
    if (warning)
        assert_mentions(pinfeed_source_warning(source, 0), warning);
    cr_assert_null(pinfeed_source_warning(source, warning != NULL));
    cr_assert_eq(pinfeed_index_write(source, test_path("index"), NULL, NULL, NULL), PINFEED_OK);
    bool is_corrected = source->corrections & PF_CORRECTED_EXTENSIONS;
    pinfeed_source_close(source);
    return is_corrected;
}

Test(extensions, every_format_is_listed_unless_some_are_named)
{
    const char *const *all =
        NAMES("c/a.JFIF", "c/b.jpe", "c/c.jpg", "c/d.pbm", "c/e.pnm", "c/f.btf");
    const char *root = make_tree("set", all);
    cr_assert(assert_lists(root, NULL, all, NULL));
    cr_assert_not(assert_lists(root, OPTIONS(.extensions = "imagefolder"), NAMES("c/c.jpg"), NULL));
    assert_lists(root, OPTIONS(.extensions = " .jfif, *.PBM,"), NAMES("c/a.JFIF", "c/d.pbm"), NULL);
    assert_lists(root, OPTIONS(.extensions = "imagefolder,jpe"), NAMES("c/b.jpe", "c/c.jpg"), NULL);
    assert_not_opened(root, OPTIONS(.extensions = "png"), PINFEED_ERROR_DATA, "one of .png");

    for (const char *const *wrong = NAMES("jpg,pgn", "", ".", "jpegjpeg"); *wrong; wrong++) {
        pinfeed_error err;
        cr_assert_null(pinfeed_source_open(root, OPTIONS(.extensions = *wrong), &err));
        cr_assert_eq(err.status, PINFEED_ERROR_USAGE);
        assert_mentions(err.message, "is not an image's; give imagefolder, or some of .jpg");
    }
}

Test(extensions, an_image_that_cannot_be_read_does_not_vanish)
{
    const char *root = make_tree("set", NAMES("c/a.jpg", "c/d.heic/b.jpg", "c/e/IMG.HEIC"));
    assert_not_opened(root, NULL, PINFEED_ERROR_DATA, "c/e/IMG.HEIC: pinfeed cannot read .heic");
    assert_not_opened(root, NULL, PINFEED_ERROR_DATA, "--extensions jpg,png");
    assert_lists(root, OPTIONS(.extensions = "jpg,png"), NAMES("c/a.jpg", "c/d.heic/b.jpg"), NULL);
    /* Phones give JPEGs that name too. */
    assert_lists(root, OPTIONS(.extensions = "heic"), NAMES("c/e/IMG.HEIC"), NULL);
    assert_lists(root, OPTIONS(.extensions = "heic", .index_file = test_path("index")),
                 NAMES("c/e/IMG.HEIC"), NULL);
}

Test(extensions, an_index_of_other_extensions_hides_no_file)
{
    const char *const *all = NAMES("c/a.jfif", "c/b.jpg");
    const char *root = make_tree("set", all);
    let_times_settle();
    assert_lists(root, OPTIONS(.extensions = "imagefolder"), NAMES("c/b.jpg"), NULL);
    const pinfeed_source_options *indexed = OPTIONS(.index_file = test_path("index"));
    assert_lists(root, indexed, all, "1 added");
    cr_assert(assert_lists(root, indexed, all, NULL));
}

Test(extensions, arrays_are_samples_only_where_there_are_no_images)
{
    const char *const *arrays = NAMES("a/1.npy", "b/1.npy");
    const char *root = make_tree("set", arrays);
    assert_lists(root, NULL, arrays, NULL);
    assert_lists(make_tree("flat", NAMES("1.npy", "2.npy")), NULL, NAMES("1.npy", "2.npy"), NULL);

    const char *const *images = NAMES("a/1.png", "b/1.png");
    make_tree("set", images);
    assert_lists(root, NULL, images, "its .npy files are not samples");
    assert_lists(root, OPTIONS(.extensions = "npy"), arrays, NULL);
}
