#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "lib/index/listing.h"
#include "tests/lib/source/trees.h"

static void assert_lists(const char *const *made, const char *const *listed)
{
    pinfeed_source *source = open_tree(make_tree("set", made), NULL);
    assert_samples(source, listed);
    cr_assert_null(pinfeed_source_warning(source, 0));
    pinfeed_source_close(source);
}

/* The next two orders are the ones that torchvision 0.28 gives. */

Test(folder, nested_folders_sort_by_whole_path)
{
    const char *const *order =
        NAMES("10/a.jpg", "2/a.jpg", "B/a.jpg", "c/Z.jpg", "c/z.jpg", "c/a/b.jpg", "c/a b/1.jpg",
              "c/a-b/1.jpg", "c/a-b-c/1.jpg", "c/a-b-c/d/1.jpg", "c/a-b/c/1.jpg", "c/a/b/1.jpg",
              "c/a0/1.jpg", "c/x.jpg/y.png", "c-d/1.jpg", "c-d/e/1.jpg");
    assert_lists(order, order);
}

Test(folder, names_sort_by_code_point_even_if_invalid)
{
    const char *const *order =
        NAMES("c/\n.jpg", "c/z.jpg", "c/\xc3\xa9.jpg", "c/\xe4\xb8\xad.jpg", "c/\x80.jpg",
              "c/\xc0\x80.jpg", "c/\xc3.jpg", "c/\xe4\xb8.jpg", "c/\xed\xa0\x80.jpg", "c/\xff.jpg",
              "c/\xee\x80\x80.jpg", "c/\xf0\x9f\x98\x80.jpg", "\xc3\xa9/a.jpg", "\xc3/a.jpg",
              "\xc3/b/a.jpg", "\xc3-/a.jpg");
    assert_lists(order, order);
}

static void grow_tree(const char *path, int depth, pf_random *random, size_t *folders)
{
    static const char *const pieces[] = {"a", "a", "a", "-", " ", "0", "\xc3", "\xa9"};
    if (depth > 0)
        test_write(test_path("%s/1.jpg", path), "", 0);
    for (int i = 0; i < 5 && depth < 3; i++) {
        char child[256];
        char *end = stpcpy(stpcpy(child, path), "/a");
        for (uint64_t n = pf_random_below(random, 3); n > 0; n--)
            end = stpcpy(end, pieces[pf_random_below(random, PF_COUNT(pieces))]);
        *folders += access(test_path("%s", child), F_OK) != 0;
        grow_tree(child, depth + 1, random, folders);
    }
}

Test(folder, a_walk_meets_folders_in_the_order_that_lookups_assume)
{
    for (uint64_t seed = 0; seed < 8; seed++) {
        char root[32];
        size_t folders = 0;
        snprintf(root, sizeof root, "set%d", (int)seed);
        grow_tree(root, 0, &(pf_random){seed}, &folders);
        pinfeed_source *source = open_tree(test_path("%s", root), NULL);
        const pf_listing *listing = source->listing;
        cr_assert_eq(listing->paths.count, folders);
        for (size_t i = 0; i < folders; i++)
            cr_assert_eq(pf_listing_find(listing, pf_names_at(&listing->paths, i)),
                         &listing->folders[i]);
        pinfeed_source_close(source);
    }
}

Test(folder, only_visible_images_in_classes_count)
{
    assert_lists(NAMES(".git/a.jpg", "__MACOSX/c/._a.jpg", "c/._a.jpg", "c/.x/a.jpg",
                       "c/__MACOSX/a.jpg", "c/Thumbs.db", "c/jpg", "c/a.jpgs", "c/a.jpg.txt",
                       "c/a.", "c/a.JPEG", "c/a.Png", "c/a.TIF", "c/a.bmp", "c/a.pgm", "c/a.ppm",
                       "c/a.tiff", "c/a.webp"),
                 NAMES("c/a.JPEG", "c/a.Png", "c/a.TIF", "c/a.bmp", "c/a.pgm", "c/a.ppm",
                       "c/a.tiff", "c/a.webp"));
}

Test(folder, links_are_followed)
{
    make_tree("elsewhere", NAMES("x.jpg"));
    assert_lists(
        NAMES("a/file.jpg>../../elsewhere/x.jpg", "a/folder.jpg>../../elsewhere", "b>../elsewhere"),
        NAMES("a/file.jpg", "a/folder.jpg/x.jpg", "b/x.jpg"));
}

/* Opens it without an index, and then with one. */
static void assert_warns(const char *root, const char *const *listed, const char *warning)
{
    let_times_settle();
    for (const char *index = NULL;; index = test_path("index")) {
        pinfeed_source *source = open_tree(root, index);
        assert_samples(source, listed);
        if (warning)
            assert_mentions(pinfeed_source_warning(source, 0), warning);
        cr_assert_null(pinfeed_source_warning(source, warning != NULL));
        cr_assert_eq(pinfeed_index_write(source, test_path("index"), NULL, NULL, NULL), PINFEED_OK);
        pinfeed_source_close(source);
        if (index)
            return;
    }
}

Test(folder, what_is_not_a_file_is_left_out_with_a_warning)
{
    const char *root = make_tree("set", NAMES("a/1.jpg", "b/2.jpg"));
    const char *const *files = NAMES("a/1.jpg", "b/2.jpg");
    cr_assert_eq(mkfifo(test_path("set/b/pipe.jpg"), 0600), 0);
    assert_warns(root, files, "left out b/pipe.jpg (a FIFO)");
    make_tree("set", NAMES("a/dangling.jpg>nothing", "a/loop.jpg>loop.jpg"));
    assert_warns(root, files, "a/dangling.jpg (a link that leads nowhere)");
    assert_warns(root, files, "a/loop.jpg (a link that is a loop)");
    make_tree("set", NAMES("b/to-pipe.jpg>pipe.jpg", "c.txt>gone"));
    assert_warns(root, files, "and 2 more");
}

Test(folder, what_would_be_lost_is_an_error_until_the_classes_are_stated)
{
    const char *roots[] = {make_tree("loose", NAMES("1.jpg", "2.jpg", "c/3.jpg")),
                           make_tree("unmounted", NAMES("b>gone", "c/3.jpg"))};
    const char *const *causes = NAMES("2 images are beside", "b is a link that leads nowhere");
    test_write(test_path("list"), "b\nc\n", 4);
    for (size_t i = 0; i < PF_COUNT(roots); i++) {
        assert_not_opened(roots[i], NULL, PINFEED_ERROR_DATA, causes[i]);
        for (int is_listed = 0; is_listed < 2; is_listed++) {
            pinfeed_source_options options = {sizeof options,
                                              .classes = is_listed ? test_path("list") : "own"};
            pinfeed_source *source = pinfeed_source_folder(roots[i], &options, NULL);
            assert_samples(source, NAMES("c/3.jpg"));
            cr_expect_eq(pinfeed_source_sample_label(source, 0), is_listed);
            assert_mentions(pinfeed_source_warning(source, is_listed), causes[i]);
            pinfeed_source_close(source);
        }
    }
}

Test(folder, a_listing_keeps_to_the_budget)
{
    const char *root = make_tree("set", NAMES("c/a.jpg"));
    for (int i = 0; i < 100; i++)
        test_write(test_path("set/c/%0100d.jpg", i), "", 0);
    pinfeed_source_options options = {sizeof options, .memory = 10000};
    assert_not_opened(root, &options, PINFEED_ERROR_MEMORY, "memory");
    options.memory *= 2;
    pinfeed_source *source = pinfeed_source_folder(root, &options, NULL);
    cr_assert(source);
    pinfeed_source_close(source);
}

Test(folder, a_flat_folder_has_no_labels)
{
    const char *root = make_tree("set", NAMES("2.jpg", "10.PNG", "._2.jpg", "notes.txt"));
    assert_warns(root, NAMES("10.PNG", "2.jpg"), NULL);
    make_tree("set", NAMES("boxes/2.xml"));
    assert_warns(root, NAMES("10.PNG", "2.jpg"), NULL);

    pinfeed_source *source = open_tree(root, test_path("index"));
    cr_assert(source->field_count == 1 && pinfeed_source_class_count(source) == 0);
    pinfeed_source_close(source);

    /* The root's own times do not show this. */
    make_tree("set", NAMES("boxes/3.jpg"));
    pinfeed_source_options indexed = {sizeof indexed, .index_file = test_path("index")};
    assert_not_opened(root, &indexed, PINFEED_ERROR_DATA, "2 images are beside the class folders");
}

Test(folder, depth_has_a_limit)
{
    char path[256] = "c/";
    for (int depth = 0; depth < 64; depth++)
        memcpy(strchr(path, '\0'), "d/", sizeof "d/");
    memcpy(strchr(path, '\0'), "a.jpg", sizeof "a.jpg");
    assert_lists(NAMES(path), NAMES(path));
    memcpy(strrchr(path, '/'), "/d/", sizeof "/d/");
    const char *root = make_tree("set", NAMES(path));
    assert_not_opened(root, NULL, PINFEED_ERROR_DATA, "65 deep in its class, over the limit of 64");

    pinfeed_source_options options = {sizeof options, .max_depth = PINFEED_OFF};
    assert_not_opened(root, &options, PINFEED_ERROR_DATA, "set/c/d: ");
    options.max_depth = 65;
    pinfeed_source *source = pinfeed_source_folder(root, &options, NULL);
    cr_assert(source);
    pinfeed_source_close(source);
}

Test(folder, loops_are_skipped_with_a_warning)
{
    static const char *const links[] = {"a/b/link>.", "a/b/link>..",       "a/b/link>../..",
                                        "link>.",     "a/b/link>../../..", "a/link>link"};
    make_tree("beside", NAMES("stray.jpg"));
    for (size_t i = 0; i < PF_COUNT(links); i++) {
        const char *root = make_tree("set", NAMES("a/b/1.jpg", "z/2.jpg", links[i]));
        const char *link = test_path("set/%.*s", (int)strcspn(links[i], ">"), links[i]);
        pinfeed_source *source = open_tree(root, NULL);
        assert_samples(source, NAMES("a/b/1.jpg", "z/2.jpg"));
        cr_assert_eq(pinfeed_source_class_count(source), 2);
        assert_mentions(pinfeed_source_warning(source, 0), link + strlen(root) + 1);
        assert_mentions(pinfeed_source_warning(source, 0), "loop");
        pinfeed_source_close(source);
        unlink(link);
    }
}

Test(folder, paths_keep_the_root_as_given_and_survive_chdir)
{
    static const char *const cases[][2] = {
        {"set", "set/c/a.jpg"}, {"set/", "set/c/a.jpg"}, {"./set//", "./set//c/a.jpg"}};
    make_tree("set", NAMES("c/a.jpg"));
    for (size_t i = 0; i < PF_COUNT(cases); i++) {
        cr_assert_eq(chdir(test_path(".")), 0);
        pinfeed_source *source = open_tree(cases[i][0], NULL);
        cr_assert_eq(chdir("/"), 0);
        char path[32];
        cr_assert_eq(pinfeed_source_sample_path(source, 0, NULL, 0), strlen(cases[i][1]));
        pinfeed_source_sample_path(source, 0, path, sizeof path);
        cr_assert_str_eq(path, cases[i][1]);
        pf_location location;
        cr_assert(pf_source_locate(source, 0, &location));
        cr_assert_eq(pf_store_stat(location.store, location.path).type, PF_FILE_REGULAR);
        pinfeed_source_close(source);
    }
}

Test(folder, an_empty_class_fails_unless_allowed)
{
    const char *root = make_tree("set", NAMES("a/", "b/deep/1.jpg", "c/x.txt", "d/1.jpg", "e/f/"));
    assert_not_opened(root, NULL, PINFEED_ERROR_DATA, "set/a: a class with no images");
    assert_not_opened(root, NULL, PINFEED_ERROR_DATA, "one of 3");
    pinfeed_source *source = open_tree(root, NULL);
    cr_assert_eq(pinfeed_source_class_count(source), 5);
    cr_assert_str_eq(pinfeed_source_class_name(source, 3), "d");
    assert_samples(source, NAMES("b/deep/1.jpg", "d/1.jpg"));
    pinfeed_source_close(source);
}

Test(folder, what_is_not_a_dataset_is_named_for_what_it_is)
{
    make_tree(".", NAMES("empty/", "flat/a.jpg", "texts/c/a.txt", "unmounted/c/a.jpg>gone"));
    assert_not_opened(test_path("missing"), NULL, PINFEED_ERROR_IO, "no such folder");
    assert_not_opened(test_path("flat/a.jpg"), NULL, PINFEED_ERROR_IO, "not a folder");
    assert_not_opened(test_path("empty"), NULL, PINFEED_ERROR_DATA,
                      "no images and no class folders");
    assert_not_opened(test_path("unmounted"), NULL, PINFEED_ERROR_DATA,
                      "c/a.jpg (a link that leads");
    assert_not_opened(test_path("texts"), NULL, PINFEED_ERROR_DATA, ".jpeg");
    assert_not_opened("", NULL, PINFEED_ERROR_USAGE, "no folder was named");
    cr_assert_null(pinfeed_source_folder(NULL, NULL, NULL));
}

Test(folder, options_for_arrays_are_refused)
{
    const char *root = make_tree("set", NAMES("c/a.jpg"));
    const size_t size = sizeof(pinfeed_source_options);
    const pinfeed_source_options options[] = {
        {size, .labels = "y"}, {size, .targets = "y"}, {size, .window = 3},
        {size, .horizon = 2},  {size, .time_axis = 1},
    };
    const char *const *names =
        NAMES("`labels`", "`targets`", "`window`", "`horizon`", "`time_axis`");
    for (size_t i = 0; i < PF_COUNT(options); i++)
        assert_not_opened(root, &options[i], PINFEED_ERROR_USAGE, names[i]);
}

Test(folder, an_unreadable_folder_is_an_error)
{
    enum { NOBODY = 65534 };
    const char *root = make_tree("set", NAMES("c/a.jpg", "c/locked/b.jpg"));
    const char *locked = test_path("set/c/locked");
    uid_t user = geteuid();
    cr_assert_eq(chmod(test_path("."), 0755) | chmod(root, 0755) | chmod(locked, 0), 0);
    bool is_bound = user != 0 || seteuid(NOBODY) == 0; /* root may read anything */
    bool can_test = is_bound && faccessat(AT_FDCWD, root, R_OK, AT_EACCESS) == 0;
    if (can_test) {
        assert_not_opened(root, NULL, PINFEED_ERROR_IO, "c/locked: no permission");
        assert_not_opened(locked, NULL, PINFEED_ERROR_IO, "no permission");
    }
    cr_assert_eq(seteuid(user) | chmod(locked, 0755), 0);
    if (!can_test)
        cr_skip_test("there is no user here whom permissions bind");
}

Test(folder, a_file_takes_its_name_and_nine_bytes)
{
    enum { FILES = 500 };
    const char *root = make_tree("set", NAMES("c/a.jpg"));
    pinfeed_source *small = open_tree(root, NULL);
    for (int i = 0; i < FILES; i++)
        test_write(test_path("set/c/%04d.jpg", i), "", 0);
    pinfeed_source *large = open_tree(root, NULL);
    cr_assert_eq(large->resident_bytes - small->resident_bytes, FILES * (strlen("0000.jpg") + 9));
    pinfeed_source_close(small);
    pinfeed_source_close(large);
}
