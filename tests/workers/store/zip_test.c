#include <criterion/criterion.h>
#include <libdeflate.h>
#include <string.h>

#include "tests/lib/loading.h"
#include "tests/support/array_files.h"
#include "workers/base/bytes.h"
#include "workers/base/size.h"

enum { SIDE = 40, LOCAL_HEADER = 30 };

static test_blob text(const char *words)
{
    return test_blob_copy(words, strlen(words));
}

/* A PGM whose pixels follow from `seed`. */
static test_blob image(int seed)
{
    test_blob file = {0};
    const char *header = "P5 40 40 255\n";
    test_append(&file, header, strlen(header));
    for (int i = 0; i < SIDE * SIDE; i++)
        test_append(&file, &(uint8_t){(uint8_t)(seed * 37 + i % (seed + 7))}, 1);
    return file;
}

static const char *saved(const char *name, test_blob file)
{
    const char *path = test_path("%s", name);
    test_write(path, file.data, file.size);
    free(file.data);
    return path;
}

#define MEMBERS(...) ((test_zip_member[]){__VA_ARGS__, {0}})
#define OPTIONS(...) (&(pinfeed_source_options){sizeof(pinfeed_source_options), __VA_ARGS__})

static pinfeed_source *opened(const char *path, const pinfeed_source_options *options)
{
    pinfeed_error err;
    pinfeed_source *source = pinfeed_source_open(path, options, &err);
    cr_assert_not_null(source, "%s", err.message);
    return source;
}

static uint64_t digest_of(const char *path, const pinfeed_source_options *options, const char *io)
{
    pinfeed_source *source = opened(path, options);
    uint64_t digest = digest_run(
        source, CONFIG(.batch_size = 2, .shuffle = true, .transform = TRAINING_RECIPE, .io = io),
        2);
    pinfeed_source_close(source);
    return digest;
}

static void expect_refusal(const char *path, const char *cause)
{
    pinfeed_error err;
    cr_assert_null(pinfeed_source_open(path, NULL, &err));
    cr_expect(strstr(err.message, ".zip") && strstr(err.message, cause), "%s", err.message);
}

static pinfeed_error first_error(pinfeed_source *source, const pinfeed_config *config)
{
    pinfeed_error err = {0};
    pinfeed_batch *batch;
    pinfeed_loader *loader = pinfeed_open(source, config, &err);
    while (loader && pinfeed_next(loader, NULL, &batch, &err) == PINFEED_OK)
        pinfeed_release(batch, NULL);
    pinfeed_close(loader);
    pinfeed_source_close(source);
    return err;
}

static uint64_t digest_of_folder(void)
{
    saved("folder/cat/1.pgm", image(1));
    saved("folder/cat/young/2.pgm", image(2));
    saved("folder/cat-fish/3.pgm", image(3));
    saved("folder/é/4.pgm", image(4));
    return digest_of(test_path("folder"), NULL, NULL);
}

Test(zip, gives_the_batches_of_the_folder_however_it_was_packed)
{
    uint64_t expected = digest_of_folder();
    for (int kind = 0; kind < 4; kind++) {
        const char *plain = saved(
            "plain.zip", test_zip(MEMBERS({"é/4.pgm", image(4)}, {"cat/1.pgm", image(9)},
                                          {"cat-fish/3.pgm", image(3)},
                                          {"cat/young/2.pgm", image(2)}, {"cat/1.pgm", image(1)}),
                                  kind & 1, kind & 2));
        cr_expect_eq(digest_of(plain, NULL, kind & 1 ? "pread" : NULL), expected);
    }
    const char *finder = saved(
        "Finder.ZIP", test_zip(MEMBERS({"cat/", text("")}, {"cat/cat/1.pgm", image(1)},
                                       {"cat/cat/young/2.pgm", image(2)}, {".DS_Store", text("x")},
                                       {"cat/cat-fish/3.pgm", image(3)}, {"cat/é/4.pgm", image(4)},
                                       {"__MACOSX/cat/cat/._1.pgm", text("fork")}),
                               true, false));
    cr_expect_eq(digest_of(finder, NULL, NULL), expected);
    cr_expect_eq(digest_of(test_path("Finder.ZIP/cat"), NULL, NULL), expected);

    const char *windows = saved(
        "windows.zip", test_zip(MEMBERS({"cat\\1.pgm", image(1)}, {"cat\\young\\2.pgm", image(2)},
                                        {"./cat-fish/3.pgm", image(3)}, {"\x82\\4.pgm", image(4)}),
                                true, false));
    cr_expect_eq(digest_of(windows, NULL, NULL), expected);
    pinfeed_source *source = opened(windows, NULL);
    cr_expect_str_eq(pinfeed_source_class_name(source, 2), "é");
    pinfeed_source_close(source);
}

static uint8_t *last_entry(test_blob zip)
{
    uint8_t *at = zip.data + zip.size - 4;
    while (memcmp(at, "PK\1\2", 4) != 0)
        at--;
    return at;
}

Test(zip, names_are_tidied_as_by_unpacking)
{
    uint64_t expected = digest_of_folder();
    test_blob zip = test_zip(
        MEMBERS({"../set/cat//1.pgm", image(1)}, {"/set/cat/./young/2.pgm", image(2)},
                {"set/cat-fish/3.pgm", image(3)}, {"set/é/4.pgm", image(4)}, {"set/cat", text("")}),
        false, false);
    last_entry(zip)[38] = 0x10; /* only this says that it is a folder */
    cr_expect_eq(digest_of(saved("a.zip", zip), NULL, NULL), expected);
}

Test(zip, names_in_other_code_pages_keep_their_classes_apart)
{
    /* In Shift JIS, the second byte of this letter is a backslash. */
    test_blob zip = test_zip(
        MEMBERS({"\x95\\x/1.pgm", image(1)}, {"\x95\\y/1.pgm", image(2)}, {"z/1.pgm", image(3)}),
        false, false);
    pinfeed_source *source = opened(saved("a.zip", zip), NULL);
    cr_expect_eq(pinfeed_source_class_count(source), 3);
    pinfeed_source_close(source);

    /* The end of the name is made into an extra field: its kind, size, version and checksum. */
    const char *local = "\x95\\/1.pgm";
    zip = test_zip(MEMBERS({"z/1.pgm", image(1)}, {"\x95\\/1.pgmup..1sum.表/1.pgm", image(2)}),
                   false, false);
    uint8_t *entry = last_entry(zip), *extra = entry + 46 + strlen(local);
    entry[30] = (uint8_t)(entry[28] - strlen(local));
    entry[28] = (uint8_t)strlen(local);
    uint32_t sum = libdeflate_crc32(0, local, strlen(local));
    memcpy(extra + 2, (uint8_t[]){(uint8_t)(entry[30] - 4), 0, 1}, 3);
    memcpy(extra + 5, &sum, sizeof sum);
    source = opened(saved("a.zip", zip), NULL);
    cr_expect_str_eq(pinfeed_source_class_name(source, 1), "表");
    pinfeed_source_close(source);
}

static const char *pets_beside(const char *other)
{
    return saved("a.zip", test_zip(MEMBERS({"pets/cat/1.pgm", image(1)},
                                           {"pets/dog/1.pgm", image(2)}, {other, text("x")}),
                                   true, false));
}

Test(zip, its_top_folder_is_never_taken_for_the_only_class)
{
    const char *const asides[] = {"readme[1].txt", "LICENSE", "CDLA.pdf", "._pets", ".git/config"};
    for (size_t n = 0; n < PF_COUNT(asides); n++) {
        pinfeed_source *source = opened(pets_beside(asides[n]), NULL);
        cr_expect_eq(pinfeed_source_class_count(source), 2, "%s", asides[n]);
        pinfeed_source_close(source);
    }
    expect_refusal(pets_beside("sizes.csv"), "a.zip/pets for the classes");
    pinfeed_error err;
    cr_expect_null(
        pinfeed_source_open(test_path("a.zip"), OPTIONS(.masks = test_path("a.zip")), &err));
    cr_expect(strstr(err.message, "a.zip/pets for the classes"), "%s", err.message);
    saved("b.zip", test_zip(MEMBERS({"x/y/a/1.pgm", image(1)}, {"x/y/b/1.pgm", image(1)},
                                    {"sizes.csv", text("x")}),
                            false, false));
    expect_refusal(test_path("b.zip/x"), "b.zip/x/y for the classes");
    pinfeed_source *inner = opened(test_path("a.zip/pets"), NULL);
    pinfeed_source *own = opened(test_path("a.zip"), OPTIONS(.classes = "own"));
    cr_expect(pinfeed_source_class_count(inner) == 2 && pinfeed_source_class_count(own) == 1);
    pinfeed_source_close(inner);
    pinfeed_source_close(own);
}

Test(zip, a_list_of_images_points_into_it)
{
    uint64_t digests[2];
    saved("set/1.pgm", image(1));
    saved("set.zip", test_zip(MEMBERS({"set/1.pgm", image(1)}), true, false));
    for (int n = 0; n < 2; n++) {
        const char *path = test_path(n ? "set.zip/set/1.pgm" : "set/1.pgm");
        pinfeed_source *source = pinfeed_source_images(
            &(pinfeed_image_list){sizeof(pinfeed_image_list), .count = 1, .paths = &path}, NULL);
        digests[n] = digest_run(source, CONFIG(.batch_size = 1), 1);
        pinfeed_source_close(source);
    }
    cr_expect_eq(digests[0], digests[1]);
}

Test(zip, a_manifest_points_into_it_from_within_or_without)
{
    uint64_t expected = digest_of_folder();
    const char *rows = "path,label\ncat/1.pgm,0\ncat/young/2.pgm,0\ncat-fish/3.pgm,1\né/4.pgm,2\n";
    const char *zip = saved(
        "a.zip", test_zip(MEMBERS({"set/cat/1.pgm", image(1)}, {"set/cat/young/2.pgm", image(2)},
                                  {"set/cat-fish/3.pgm", image(3)}, {"set/é/4.pgm", image(4)},
                                  {"set/list.csv", text(rows)}),
                          true, false));
    cr_expect_eq(digest_of(test_path("a.zip/set/list.csv"), NULL, NULL), expected);
    cr_expect_eq(digest_of(test_path("a.zip/list.csv"), NULL, NULL), expected);
    cr_expect_eq(digest_of(saved("list.csv", text(rows)), OPTIONS(.root = zip), NULL), expected);

    rows = "path,label\nset/cat/1.pgm,0\nset/cat/young/2.pgm,0\nset/é/../cat-fish/3.pgm,1\n"
           "set/é/4.pgm,2\n";
    cr_expect_eq(digest_of(saved("list.csv", text(rows)), OPTIONS(.root = zip), NULL), expected);

    saved("b.zip", test_zip(MEMBERS({"3.pgm", image(3)}), false, false));
    rows = "path,label\nb.zip/../a.pgm,0\n";
    expect_refusal(saved("list.csv", text(rows)), "there is no file");
    rows = "path,label\na.zip/set/cat/1.pgm,0\na.zip/cat/young/2.pgm,0\nb.zip/3.pgm,1\n"
           "folder/é/4.pgm,2\n";
    cr_expect_eq(digest_of(saved("list.csv", text(rows)), NULL, NULL), expected);
}

Test(zip, masks_come_from_one)
{
    saved("images/a.pgm", image(1));
    saved("masks/a.pgm", image(2));
    const char *masks = saved("m.zip", test_zip(MEMBERS({"masks/a.pgm", image(2)}), true, false));
    cr_expect_eq(digest_of(test_path("images"), OPTIONS(.masks = masks), NULL),
                 digest_of(test_path("images"), OPTIONS(.masks = test_path("masks")), NULL));
}

Test(zip, a_validation_split_is_numbered_as_the_training_split)
{
    saved("train.zip", test_zip(MEMBERS({"train/a/1.pgm", image(1)}, {"train/b/1.pgm", image(1)},
                                        {"train/c/1.pgm", image(1)}, {"sizes.csv", text("x")}),
                                false, false));
    saved("val.zip",
          test_zip(MEMBERS({"val/a/1.pgm", image(1)}, {"val/c/1.pgm", image(1)}), false, false));
    saved("all.zip", test_zip(MEMBERS({"train/a/1.pgm", image(1)}, {"train/b/1.pgm", image(1)},
                                      {"train/c/1.pgm", image(1)}, {"val/c/1.pgm", image(1)}),
                              false, false));
    saved("test.zip", test_zip(MEMBERS({"test/test/c/1.pgm", image(1)}), false, false));
    const char *paths[] = {test_path("val.zip"), test_path("all.zip/val"), test_path("test.zip")};
    for (size_t n = 0; n < PF_COUNT(paths); n++) {
        pinfeed_source *source = opened(paths[n], NULL);
        cr_expect_eq(pinfeed_source_sample_label(source, pinfeed_source_count(source) - 1), 2);
        pinfeed_source_close(source);
    }
    expect_refusal(test_path("all.zip"), "train");
}

Test(zip, a_folder_that_is_named_like_one_is_a_folder)
{
    saved("x.zip/a/1.pgm", image(1));
    pinfeed_source *source = opened(test_path("x.zip"), NULL);
    cr_expect_eq(pinfeed_source_class_count(source), 1);
    pinfeed_source_close(source);
}

static test_blob two_images(bool deflated)
{
    return test_zip(MEMBERS({"a/1.pgm", image(1)}, {"b/2.pgm", image(2)}), deflated, false);
}

Test(zip, one_that_cannot_be_read_is_refused_with_the_cause)
{
    test_blob zip = two_images(true);
    zip.size -= 30;
    expect_refusal(saved("cut.zip", zip), "truncated");
    expect_refusal(test_path("cut.zip/a/list.csv"), "truncated");

    last_entry(zip = two_images(true))[8] |= 1;
    expect_refusal(saved("secret.zip", zip), "b/2.pgm: it is encrypted");
    last_entry(zip = two_images(true))[10] = 14;
    expect_refusal(saved("lzma.zip", zip), "method 14");
    memset(last_entry(zip = two_images(true)) + 42, 0, 4);
    expect_refusal(saved("overlapping.zip", zip), "directory is damaged");
    last_entry(zip = two_images(true))[27] = 0x7f;
    expect_refusal(saved("liar.zip", zip), "do not give the stated");
    expect_refusal(saved("empty.zip", test_zip(&(test_zip_member){0}, false, false)), "empty");
    saved("sound.zip", two_images(true));
    expect_refusal(test_path("sound.zip/c"), "No such file");
}

Test(zip, a_damaged_member_is_a_bad_sample)
{
    for (int deflated = 0; deflated < 2; deflated++) {
        test_blob zip = two_images(deflated);
        zip.data[pf_little_endian(last_entry(zip) + 42, 4) + LOCAL_HEADER + 40] ^= 1;
        pinfeed_error err = first_error(opened(saved("a.zip", zip), NULL), CONFIG(.batch_size = 1));
        cr_expect_eq(err.index, 1);
        cr_expect(strstr(err.message, "a.zip/b/2.pgm: damaged"), "%s", err.message);
    }
}

Test(zip, a_member_over_the_limit_is_not_inflated)
{
    test_blob zeroes = {calloc(1, 1 << 20), 1 << 20};
    test_blob zip = test_zip(MEMBERS({"1.pgm", image(1)}, {"2.pgm", zeroes}), true, false);
    pinfeed_error err = first_error(opened(saved("a.zip", zip), NULL),
                                    CONFIG(.batch_size = 1, .max_file_bytes = 1 << 16));
    cr_expect(strstr(err.message, "1048576 bytes, over the limit"), "%s", err.message);
}

Test(zip, one_that_changes_while_open_is_an_error_under_every_policy)
{
    pinfeed_source *source = opened(saved("a.zip", two_images(false)), NULL);
    saved("a.zip", two_images(true));
    pinfeed_error err =
        first_error(source, CONFIG(.transform = TRAINING_RECIPE, .on_error = PINFEED_SKIP));
    cr_expect(strstr(err.message, "has changed"), "%s", err.message);
}

Test(zip, a_member_is_copied_into_a_buffer_of_its_own_size)
{
    pinfeed_source *source = opened(saved("a.zip", two_images(true)), NULL);
    test_blob expected = image(2);
    size_t size = expected.size;
    uint8_t *copy = malloc(size);
    cr_assert_eq(pinfeed_source_read_file(source, 1, copy, &size, NULL), PINFEED_OK);
    cr_expect(size == expected.size && memcmp(copy, expected.data, size) == 0);
    free(copy);
    free(expected.data);
    pinfeed_source_close(source);
}
