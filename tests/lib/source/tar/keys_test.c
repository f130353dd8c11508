#include <stdio.h>

#include "lib/index/shards.h"
#include "tests/lib/source/tar/tars.h"
#include "workers/base/size.h"

static void assert_gives_with(const pinfeed_source_options *options, const char *expected)
{
    assert_holds(open_tars(test_path("a.tar"), options), expected);
}

Test(keys, several_images_of_one_key_are_an_error_until_one_is_named)
{
    assert_members_refused(
        NAMES("k.input.jpg=A", "k.output.jpg=B", "l.input.png=C", "l.output.jpg=D"),
        "k.input.jpg and k.output.jpg are images of one sample; name the one to "
        "load with image_member (--image-member input.jpg)");
    assert_gives_with(OPTIONS(.image_member = "output.jpg"), "k.output.jpg=B:-1 l.output.jpg=D:-1");
    assert_gives_with(OPTIONS(.image_member = ".Input"), "k.input.jpg=A:-1 l.input.png=C:-1");
    assert_gives_with(OPTIONS(.image_member = "each"),
                      "k.input.jpg=A:-1 k.output.jpg=B:-1 l.input.png=C:-1 l.output.jpg=D:-1");
    assert_refused(test_path("a.tar"), OPTIONS(.image_member = "input.jpg"),
                   "has no member \"input.jpg\"");

    assert_members_refused(NAMES("k.left.jpg=L", "k.right.jpg=R", "k.cls=3"), "--image-member");
    assert_gives_with(OPTIONS(.image_member = "right.jpg"), "k.right.jpg=R:3");
    assert_gives_with(OPTIONS(.image_member = "each"), "k.left.jpg=L:3 k.right.jpg=R:3");

    assert_members_refused(NAMES("k.jpg=J", "k.png=P", "k.cls=1"), "(--image-member jpg)");
    assert_gives_with(OPTIONS(.image_member = "jpg"), "k.jpg=J:1");
    assert_members_refused(NAMES("a.jpg", "b.jpg", "b.mask.png", "c.jpg"), "b.jpg and b.mask.png");

    assert_members_refused(NAMES("p/k.0.jpg=A", "p/k.1.jpg=B", "q/l.0.jpg=C", "q/l.1.jpg=D"),
                           "p/k.0.jpg and p/k.1.jpg");
    assert_gives_with(OPTIONS(.image_member = "1.jpg"), "p/k.1.jpg=B:-1 q/l.1.jpg=D:-1");
}

Test(keys, dots_in_the_names_of_photos_make_no_keys)
{
    assert_gives(NAMES("cat.0.jpg", "cat.1.jpg", "cat.2.jpg", "dog.0.jpg", "dog.1.jpg"),
                 "cat.0.jpg=:-1 cat.1.jpg=:-1 cat.2.jpg=:-1 dog.0.jpg=:-1 dog.1.jpg=:-1");
    assert_gives(
        NAMES("a/x_jpg.rf.01.jpg", "a/x_jpg.rf.02.jpg", "b/y_jpg.rf.03.jpg", "b/y_jpg.rf.04.jpg"),
        "a/x_jpg.rf.01.jpg=:0 a/x_jpg.rf.02.jpg=:0 b/y_jpg.rf.03.jpg=:1 b/y_jpg.rf.04.jpg=:1");
    assert_gives(NAMES("a/1.jpg", "a/1.png", "a/2.jpg", "a/2.txt", "b/3.jpg"),
                 "a/1.jpg=:0 a/1.png=:0 a/2.jpg=:0 b/3.jpg=:1");
    assert_gives(NAMES("a/1.jpg", "a/1.xml", "b/2.jpg", "b/2.xml"), "a/1.jpg=:0 b/2.jpg=:1");
}

Test(keys, the_folders_of_samples_with_further_members_are_no_labels)
{
    assert_gives(NAMES("q/k.jpg=A", "q/k.json={}", "p/l.jpg=B", "p/l.json={}"),
                 "q/k.jpg=A:-1 p/l.jpg=B:-1");
    assert_gives_with(OPTIONS(.classes = "own"), "q/k.jpg=A:-1 p/l.jpg=B:-1");
    assert_gives_with(OPTIONS(.label_member = "@folder"), "p/l.jpg=B:0 q/k.jpg=A:1");
    assert_holds(open_tars(test_path("a.tar:."), NULL), "p/l.jpg=B:-1 q/k.jpg=A:-1");
    test_write(test_path("list"), "q\np\n", 4);
    assert_gives_with(OPTIONS(.classes = test_path("list")), "p/l.jpg=B:1 q/k.jpg=A:0");

    pinfeed_source *source =
        open_tars(make_tar("a.tar", NAMES("p/", "p/k.jpg", "p/k.txt", "q/l.jpg", "q/l.txt")), NULL);
    cr_expect(source->field_count == 1 && source->class_count == 0);
    assert_mentions(pinfeed_source_warning(source, 0), "@folder");
    pinfeed_source_close(source);
    source =
        open_tars(make_tar("a.tar", NAMES("p/", "p/k.jpg", "p/k.txt", "p/l.jpg", "p/l.txt")), NULL);
    cr_expect_null(pinfeed_source_warning(source, 0));
    pinfeed_source_close(source);
}

Test(keys, labels_may_have_any_of_webdataset_s_names)
{
    assert_gives(NAMES("p/k.jpg", "p/k.class=5", "q/l.jpg", "q/l.class=3"),
                 "p/k.jpg=:5 q/l.jpg=:3");
    assert_gives(NAMES("k.jpg", "k.cls2=7"), "k.jpg=:7");
    assert_gives(NAMES("k.class=cat", "k.cls2=7", "k.jpg", "k.cls=1", "k.id=9"), "k.jpg=:1");
    assert_gives_with(OPTIONS(.label_member = "cls2"), "k.jpg=:7");
    assert_gives_with(OPTIONS(.label_member = "id"), "k.jpg=:9");
    assert_gives(NAMES("k.in.jpg=A", "k.out.cls=1", "l.in.jpg=B", "l.out.cls=2", "k.in.jpg=C",
                       "k.out.cls=3"),
                 "k.in.jpg=A:1 l.in.jpg=B:2 k.in.jpg=C:3");

    assert_members_refused(NAMES("p/k.jpg", "p/k.class=cat", "q/l.jpg"), "label_member to none");
    assert_gives_with(OPTIONS(.label_member = "none"), "p/k.jpg=:-1 q/l.jpg=:-1");
    assert_refused(test_path("a.tar"), OPTIONS(.label_member = "json"), "no member \"json\"");
}

Test(keys, an_index_serves_only_the_options_that_it_was_written_with)
{
    const char *path = make_tar("a.tar", NAMES("p/k.a.jpg=A", "p/k.b.jpg=B", "p/k.json",
                                               "q/l.a.jpg=C", "q/l.b.jpg=D", "q/l.json"));
    const char *index = test_path("index");
    let_times_settle();
    pinfeed_source *source = open_tars(path, OPTIONS(.image_member = "each"));
    cr_assert_eq(pinfeed_index_write(source, index, NULL, NULL, NULL), PINFEED_OK);
    pinfeed_source_close(source);
    assert_gives_with(OPTIONS(.index_file = index, .image_member = "each"),
                      "p/k.a.jpg=A:-1 p/k.b.jpg=B:-1 q/l.a.jpg=C:-1 q/l.b.jpg=D:-1");
    assert_gives_with(OPTIONS(.index_file = index, .image_member = "b"),
                      "p/k.b.jpg=B:-1 q/l.b.jpg=D:-1");
    assert_refused(path, OPTIONS(.index_file = index), "--image-member");
}

/* As release 0.1.0 wrote it: with the file's own stamp, and this label for its one image. */
static const char *write_released_index(const char *path, int32_t label)
{
    let_times_settle();
    pf_file file = {0};
    cr_assert(pf_file_open(&file, NULL, path, NULL));
    uint64_t stamp = pf_store_stamp(NULL, &file);
    pf_file_close(&file);
    if (!stamp)
        cr_skip_test("this file system's times are coarse, or not trusted");
    pinfeed_source *source = open_tars(path, NULL);
    source->shards->shards[0].stamp = stamp;
    source->shards->shards[0].members[0].label = label;
    cr_assert_eq(pinfeed_index_write(source, test_path("index"), NULL, NULL, NULL), PINFEED_OK);
    pinfeed_source_close(source);
    return test_path("index");
}

Test(keys, a_released_index_is_believed_only_where_it_saw_labels)
{
    const char *index = write_released_index(make_tar("a.tar", NAMES("k.jpg", "k.cls=1")), 9);
    const pinfeed_source_options *as_released =
        OPTIONS(.index_file = index, .extensions = "imagefolder");
    assert_gives_with(as_released, "k.jpg=:9");
    assert_gives_with(OPTIONS(.index_file = index), "k.jpg=:1"); /* it saw no other extensions */
    write_released_index(make_tar("a.tar", NAMES("k.jpg", "k.class=1")), PF_NO_LABEL_FILE);
    assert_gives_with(as_released, "k.jpg=:1");
}
