#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "lib/source/tar/braces.h"
#include "lib/source/tar/shard.h"
#include "lib/source/tar/tar.h"
#include "tests/lib/source/tar/tars.h"

/* ---- Shards ---- */

Test(tar, samples_come_in_the_tars_order_in_every_format)
{
    for (tar_format = 0; tar_format < TEST_TAR_FORMATS; tar_format++)
        assert_gives(NAMES("./", "./z.cls=7\n", "./z.JPG=Z", "./z.json={}", "./._a.png=junk",
                           "/a.png=A", "notes.txt", "d//b.webp=", "a.CLS=\xef\xbb\xbf 0\r\n",
                           "../d/./b.cls=2"),
                     "z.JPG=Z:7 a.png=A:0 d/b.webp=:2");
}

Test(tar, long_names_and_hard_links_work_in_every_format)
{
    for (tar_format = 0; tar_format < TEST_TAR_FORMATS; tar_format++) {
        char key[3000], image[3100], label[3100], link[3100], expected[3100];
        sprintf(key, "%0*d/%090d", tar_format == TEST_USTAR ? 150 : 2800, 1, 2);
        sprintf(image, "%s.jpg=long", key);
        sprintf(label, "%s.cls>one.txt", key);
        sprintf(link, "b.jpg>%s.jpg", key);
        sprintf(expected, "%s.jpg=long:1 b.jpg=long:3", key);
        pinfeed_source *source = open_tars(
            make_tar("a.tar",
                     NAMES("one.txt=0", "one.txt=1", ".old=long", image, label, "one.txt=2",
                           tar_format == TEST_USTAR ? "b.jpg>./.old" : link, "b.cls=3")),
            NULL);
        assert_holds(source, expected);
    }
    tar_format = TEST_GNU;
    assert_members_refused(NAMES("a.jpg>b.jpg", "b.jpg"), "a.jpg is a hard link to b.jpg");
    assert_members_refused(NAMES("b.jpg", "a.jpg@b.jpg"), "--dereference");
}

Test(tar, each_image_gets_its_own_label)
{
    assert_gives(NAMES("a.input.jpg=A", "a.output.cls=4"), "a.input.jpg=A:4");
    assert_gives(NAMES("a.depth.png=D", "a.jpg=A", "a.cls=1"), "a.jpg=A:1");
    assert_gives(NAMES("x.1.jpg=A", "x.2.cls=2", "x.2.jpg=B", "x.1.cls=1"),
                 "x.1.jpg=A:1 x.2.jpg=B:2");
    assert_gives(NAMES("0.jpg=A", "0.cls=5", "1.jpg=B", "1.cls=5", "0.jpg=C", "0.cls=3"),
                 "0.jpg=A:5 1.jpg=B:5 0.jpg=C:3");
}

Test(tar, a_label_that_is_missing_or_wrong_is_named)
{
    assert_members_refused(NAMES("a.jpg", "a.cls=1", "b.jpg"), "a.tar:b.jpg: this sample has no");
    assert_members_refused(NAMES("x.1.jpg", "x.1.cls=1", "x.2.jpg", "x.3.jpg", "x.3.cls=1"),
                           "a.tar:x.2.jpg: this sample");
    assert_members_refused(NAMES("a.jpg", "a.cls=1", "b.jpg", "b.cls=-1"), "holds -1");
    assert_members_refused(NAMES("a.jpg", "a.cls=1", "b.mp4", "b.cls=1"),
                           "b.cls is the label of no");
    assert_members_refused(NAMES("a.jpg", "a.jpg", "a.cls=1"), "more than one image");
    assert_members_refused(NAMES("a.jpg", "a.cls=cat"), "a.cls holds \"cat\"");
    assert_members_refused(NAMES("a.jpg", "a.cls=1 2"), "not a class number");
    assert_members_refused(NAMES("a.jpg", "a.cls="), "not a class number");
    assert_members_refused(NAMES("a.jpg", "a.cls=99999999999"), "run from 0");
    assert_members_refused(NAMES("a.txt", ".b/c.jpg"), "no member is an image");

    make_tar("s-0.tar", NAMES("a.jpg", "a.cls=1"));
    make_tar("s-1.tar", NAMES("b.jpg"));
    assert_refused(test_path("s-{0,1}.tar"), NULL, "s-1.tar:b.jpg: this sample has no label");
}

Test(tar, shards_without_labels_have_no_such_field)
{
    assert_gives(NAMES("d/b.jpg=B", "d/b.cls=-1", "e/a.jpg=A", "e/a.cls=-1"),
                 "d/b.jpg=B:-1 e/a.jpg=A:-1");
    pinfeed_source *source = open_tars(make_tar("a.tar", NAMES("b.jpg", "a.jpg")), NULL);
    cr_assert(source->field_count == 1 && source->class_count == 0);
    assert_holds(source, "b.jpg=:-1 a.jpg=:-1");
}

Test(tar, a_class_list_names_the_numbers)
{
    const char *path = make_tar("a.tar", NAMES("a.jpg", "a.cls=2"));
    pinfeed_source *source = open_tars(path, NULL);
    cr_assert(source->class_count == 3 && !pinfeed_source_class_name(source, 2));
    pinfeed_source_close(source);

    const char *list = test_path("classes");
    test_write(list, "w\nx\ny\nz", 7);
    source = open_tars(path, OPTIONS(.classes = list));
    cr_assert_eq(source->class_count, 4);
    cr_assert_str_eq(pinfeed_source_class_name(source, 2), "y");
    pinfeed_source_close(source);
    test_write(list, "w\nx", 3);
    assert_refused(path, OPTIONS(.classes = list), "a.jpg: its label is 2");
}

/* ---- Paths ---- */

Test(tar, braces_expand_as_in_a_shell)
{
    static const char *const cases[][2] = {
        {"s-{008..011}", "s-008 s-009 s-010 s-011 "},
        {"{9..10}{a,}", "9a 9 10a 10 "},
        {"{2..0}", "2 1 0 "},
        {"{0..01}", "00 01 "},
        {"{a,b{1..2}}/c", "a/c b1/c b2/c "},
        {"{a}{1..}{{x,y}", "{a}{1..}{x {a}{1..}{y "},
    };
    for (size_t i = 0; i < PF_COUNT(cases); i++) {
        pf_names names = {0};
        cr_assert(pf_braces_expand(cases[i][0], &names, NULL));
        char text[100];
        char *end = text;
        for (size_t j = 0; j < names.count; j++)
            end += sprintf(end, "%s ", pf_names_at(&names, j));
        cr_assert_str_eq(text, cases[i][1], "got %s", text);
        pf_names_free(&names);
    }
}

Test(tar, patterns_and_folders_find_their_shards)
{
    make_tar("{set}/s-00.tar", NAMES("a.jpg=A"));
    make_tar("{set}/s-01.tar", NAMES("notes.txt"));
    make_tar("{set}/s-02.tar", NAMES("c.jpg=C"));
    const char *folder = make_tree("{set}", NAMES("README", "._s-00.tar"));
    assert_holds(open_tars(test_path("{set}/s-{02..00}.tar"), NULL), "c.jpg=C:-1 a.jpg=A:-1");
    assert_holds(open_tars(folder, NULL), "a.jpg=A:-1 c.jpg=C:-1");
    assert_refused(test_path("{set}/s-{00..99}.tar"), NULL, "s-03.tar: this shard is missing");
    assert_refused(test_path("absent/a.tar"), NULL, "no such file");

    cr_assert_not(pf_tar_is_at(make_tree("{set}", NAMES("class/"))));
    cr_assert(pf_tar_is_at(make_tar("no-extension", NAMES("a.jpg"))));
}

Test(tar, many_shards_need_few_descriptors)
{
    for (int i = 0; i < 300; i++) {
        char name[32], label[32];
        sprintf(name, "%d.tar", i);
        sprintf(label, "a.cls=%d", i);
        make_tar(name, NAMES("a.jpg=A", label));
    }
    cr_assert_eq(setrlimit(RLIMIT_NOFILE, &(struct rlimit){100, 100}), 0);
    pinfeed_source *source = open_tars(test_path("{0..299}.tar"), NULL);
    cr_assert_eq(source->count, 300);
    for (int64_t i = 0; i < source->count; i++) {
        size_t size = 0;
        cr_assert_eq(pinfeed_source_read_file(source, i, NULL, &size, NULL), PINFEED_OK);
        cr_assert(size == 1 && pinfeed_source_sample_label(source, i) == i);
    }
    pinfeed_source_close(source);
}

/* ---- Trees ---- */

Test(tar, a_tree_gives_what_its_folder_gives)
{
    static const char *const parts[] = {"a", "a-b", "a.b", "b", "\xc3\xa9", "\xff", ".git", "10"};
    static const char *const tops[] = {"", "./", "top/", "/data/set/"};
    const pinfeed_source_options *own = OPTIONS(.classes = "own", .allow_empty_classes = true);
    pf_random random = {1};
    for (int round = 0; round < 40; round++) {
        test_tar tar = {(test_tar_format)(round % TEST_TAR_FORMATS)};
        char root[16];
        sprintf(root, "set%d", round);
        for (int file = 0; file < 20; file++) {
            char path[100];
            char *start = stpcpy(path, tops[round % PF_COUNT(tops)]);
            char *end = start;
            for (uint64_t depth = pf_random_below(&random, 4); depth > 0; depth--)
                end += sprintf(end, "%s/", parts[pf_random_below(&random, PF_COUNT(parts))]);
            if (file % 7 != 0 || end == start)
                sprintf(end, "%s.jpg", parts[pf_random_below(&random, PF_COUNT(parts))]);
            make_tree(root, NAMES(start));
            test_tar_add_all(&tar, NAMES(path));
            if ((end = strchr(start, '/'))) { /* its class has a header, as tar gives it */
                end[1] = '\0';
                test_tar_add_all(&tar, NAMES(path));
            }
        }
        pinfeed_source *folder = pinfeed_source_folder(test_path("%s", root), own, NULL);
        pinfeed_source *tree = open_tars(test_tar_save(&tar, "a.tar"), own);
        cr_assert(tree->count == folder->count && tree->class_count == folder->class_count);
        for (int64_t i = 0; i < folder->count; i++) {
            char ours[100], theirs[100];
            tree->ops->name(tree, i, ours, sizeof ours);
            folder->ops->name(folder, i, theirs, sizeof theirs);
            cr_assert_str_eq(ours, theirs);
            int64_t label = pinfeed_source_sample_label(tree, i);
            cr_assert_eq(label, pinfeed_source_sample_label(folder, i));
            cr_assert_str_eq(tree->class_names[label], folder->class_names[label]);
        }
        pinfeed_source_close(folder);
        pinfeed_source_close(tree);
    }
}

Test(tar, a_trees_root_is_found_or_named)
{
    assert_gives(NAMES("top/", "top/b.jpg=B", "top/a.jpg=old", "top/a.jpg=A"),
                 "a.jpg=A:-1 b.jpg=B:-1");
    assert_members_refused(NAMES("top/cat/a.jpg", "top/dog/"), "a.tar:top/dog: a class with no");

    const char *path = make_tar("a.tar", NAMES("set/val/dog/v.jpg=V", "set/train/dog/d.jpg=D",
                                               "set/train/cat/c.jpg=C", "README.md@../x"));
    assert_refused(path, NULL, "a.tar:set/train, or set classes to own");
    cr_assert_eq(chdir(test_path(".")), 0);
    assert_holds(open_tars("a.tar:set/train", NULL), "cat/c.jpg=C:0 dog/d.jpg=D:1");
    assert_refused("a.tar:train", NULL, "no images in this folder");
    assert_refused("a.tar::b.tar", NULL, "list them in braces");

    const char *list = test_path("classes");
    test_write(list, "cat\ndog", 7);
    assert_holds(open_tars("a.tar:./set/val/", OPTIONS(.classes = list)), "dog/v.jpg=V:1");
    assert_refused(path, OPTIONS(.classes = list), "set/train: this class is not in the class");
    assert_holds(open_tars(make_tar("a.tar", NAMES("val/dog/v.jpg=V")), OPTIONS(.classes = list)),
                 "dog/v.jpg=V:1");
}

Test(tar, a_tree_that_would_lack_images_is_an_error)
{
    const char *const *trees[] = {NAMES("a/1.jpg", "b@../elsewhere", "c/2.jpg"),
                                  NAMES("a/1.jpg", "0.jpg", "c/2.jpg")};
    const char *const *causes = NAMES("--dereference", "1 image is beside the class folders");
    for (size_t i = 0; i < PF_COUNT(trees); i++) {
        assert_members_refused(trees[i], causes[i]);
        pinfeed_source *source = open_tars(test_path("a.tar"), OPTIONS(.classes = "own"));
        assert_mentions(pinfeed_source_warning(source, 0), causes[i]);
        assert_holds(source, "a/1.jpg=:0 c/2.jpg=:1");
    }
}

/* ---- Bad archives ---- */

Test(tar, a_cut_anywhere_before_the_end_mark_is_an_error)
{
    for (tar_format = 0; tar_format < TEST_TAR_FORMATS; tar_format++) {
        const char *path = make_tar("a.tar", NAMES("a.jpg=A", "a.cls=1", "b.jpg=B", "b.cls=2"));
        struct stat status;
        cr_assert_eq(stat(path, &status), 0);
        for (off_t size = status.st_size - 512 - 128; size >= 0; size -= 128) {
            cr_assert_eq(truncate(path, size), 0);
            assert_refused(path, NULL, size ? "truncated" : "empty");
        }
    }
}

Test(tar, what_cannot_be_read_in_place_is_refused_with_the_remedy)
{
    test_write(test_path("a.tar.gz"), "\x1f\x8b\x08", 3);
    assert_refused(test_path("a.tar.gz"), NULL, "`gunzip`");
    test_write(test_path("a.tar"), "\x28\xb5\x2f\xfd", 4);
    assert_refused(test_path("a.tar"), NULL, "`unzstd`");
    cr_assert_eq(mkfifo(test_path("pipe.tar"), 0600), 0);
    assert_refused(test_path("pipe.tar"), NULL, "not a regular file");

    test_tar tar = {TEST_GNU};
    test_tar_add(&tar, 'S', "a.jpg", "", 0);
    assert_refused(test_tar_save(&tar, "a.tar"), NULL, "a.jpg is a sparse member");
    test_tar_add(&tar, 'x', "", "25 GNU.sparse.name=b.jpg\n", 25);
    test_tar_add(&tar, '0', "GNUSparseFile.1/b.jpg", "", 0);
    assert_refused(test_tar_save(&tar, "a.tar"), NULL, "b.jpg is a sparse member");
}

Test(tar, joined_tars_are_read_through_but_damage_is_not)
{
    test_tar tar = {TEST_USTAR};
    test_tar_add_all(&tar, NAMES("a.jpg=A"));
    tar.blob = test_tar_finish(&tar);
    test_tar_add_all(&tar, NAMES("b.jpg=B"));
    const char *path = test_tar_save(&tar, "a.tar");
    assert_holds(open_tars(path, NULL), "a.jpg=A:-1 b.jpg=B:-1");

    cr_assert_eq(truncate(path, 20 << 20), 0);
    assert_refused(path, NULL, "unfinished download");
    int fd = open(path, O_WRONLY);
    cr_assert_eq(pwrite(fd, "c", 1, 2048), 1);
    close(fd);
    assert_refused(path, NULL, "damaged at byte 2048");
}

Test(tar, offsets_reach_past_8_gib)
{
    test_tar tar = {TEST_GNU};
    test_tar_add_all(&tar, NAMES("huge.bin", "a.jpg=A"));
    test_blob blob = test_tar_finish(&tar);
    blob.data[124 + 7] = 3; /* its size in units of 4 GiB, which is a hole */
    test_tar_seal(blob.data);
    const char *path = test_path("a.tar");
    test_write(path, blob.data, 512);
    int fd = open(path, O_WRONLY);
    cr_assert_gt(pwrite(fd, blob.data + 512, blob.size - 512, ((off_t)3 << 32) + 512), 0);
    close(fd);
    free(blob.data);
    assert_holds(open_tars(path, NULL), "a.jpg=A:-1");
}

Test(tar, a_shard_that_changes_is_not_read)
{
    const char *path = make_tar("a.tar", NAMES("a.jpg=A"));
    cr_assert_eq(utimensat(AT_FDCWD, path, (struct timespec[]){{1}, {1}}, 0), 0);
    pinfeed_source *source = open_tars(path, NULL);
    pf_location location;
    pf_reader reader = {0};
    pf_read read;
    pf_reader_open(&reader, &read, pf_source_locate(source, 0, &location));
    make_tar("a.tar", NAMES("b.jpg=B"));

    uint8_t byte;
    pinfeed_error err;
    pf_reader_read(&reader, &read, &byte);
    pf_reader_finish(&reader, &read);
    cr_assert_not(pf_read_check(&read, &err), "it changed between the open and the read");
    pf_read_close(&read);
    cr_assert_eq(pinfeed_source_read_file(source, 0, &byte, &(size_t){1}, &err), PINFEED_ERROR_IO);
    assert_mentions(err.message, "a.tar:a.jpg: its archive has changed");
    pinfeed_source_close(source);
}

/* ---- With an index ---- */

Test(tar, an_index_stands_for_a_shard_only_while_that_is_unchanged)
{
    const char *path = make_tar("a.tar", NAMES("a.jpg=A", "a.cls=1"));
    const char *index = test_path("index");
    let_times_settle();
    pinfeed_source *source = open_tars(path, NULL);
    if (!source->shards->shards[0].stamp)
        cr_skip_test("this file system's times are coarse, or not trusted");
    source->shards->shards[0].members[0].label = 9; /* which no scan would find */
    cr_assert_eq(pinfeed_index_write(source, index, NULL, NULL, NULL), PINFEED_OK);
    pinfeed_source_close(source);
    assert_holds(open_tars(path, OPTIONS(.index_file = index)), "a.jpg=A:9");

    struct stat before;
    cr_assert_eq(stat(path, &before), 0);
    make_tar("a.tar", NAMES("b.jpg=B", "b.cls=2"));
    cr_assert_eq(utimensat(AT_FDCWD, path, (struct timespec[]){before.st_atim, before.st_mtim}, 0),
                 0);
    let_times_settle();
    source = open_tars(path, OPTIONS(.index_file = index));
    assert_mentions(pinfeed_source_warning(source, 0), "1 added, 1 removed");
    assert_holds(source, "b.jpg=B:2");
}
