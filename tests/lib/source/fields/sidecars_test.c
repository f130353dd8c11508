/* Fields from the files beside images, and from a shard's members. */
#include <stdio.h>
#include <stdlib.h>

#include "tests/lib/source/fields/showing.h"
#include "tests/support/tar_files.h"

TestSuite(sidecars, .timeout = 300);

static const char *write_tar(const char *name, const char *const *members)
{
    test_tar tar = {TEST_PAX};
    test_tar_add_all(&tar, members);
    return test_tar_save(&tar, name);
}

/* As a folder and as a tar. */
static void expect_both(const char *const *files, const pinfeed_source_options *options,
                        const char *expected)
{
    static int number;
    char name[20];
    snprintf(name, sizeof name, "%d", number++);
    const char *folder = write_files(name, files);
    for (const char *const *path = LIST(folder, write_tar("all.tar", files)); *path; path++) {
        pinfeed_source *source = open_with(*path, options);
        expect_field(source, "v", expected);
        pinfeed_source_close(source);
    }
}

#define A "a.pgm=" PIXEL
#define B "b.pgm=" PIXEL

Test(sidecars, give_their_text_however_it_was_saved)
{
    expect_both(LIST(A,
                     "a.txt=\xef\xbb\xbf"
                     "a cat\r\non a mat\r\n",
                     "b.txt=", B),
                WITH(FIELDS("v=txt")), "text a cat\non a mat|");
    expect_both(LIST(A, "a.txt=\xff\xfe\x2d\x4e", B, "b.txt=caf\xe9"),
                WITH(FIELDS("v=.txt"), .encoding = "cp1252"), "text 中|café");
    expect_both(LIST(A, "a.pgm.txt=1", B, "b.pgm.txt=2"), WITH(FIELDS("v=txt")), "i64 1|2");
    expect_both(LIST(A, "a.txt=x, y", B), WITH(FIELDS("v=txt:tags")), "f32[2] 1 1|0 0");
    expect_refusal(write_files("latin", LIST(A, "a.txt=caf\xe9")), WITH(FIELDS("v=txt")),
                   LIST("latin/a.txt", "set encoding"));
}

Test(sidecars, give_a_key_of_their_json)
{
    const char *const *files =
        LIST(A, "a.json={\"n\": 5, \"s\": \"12\", \"in\": {\"l\": [1, 2]}, \"a.b\": NaN}", B,
             "b.json={\"s\": \"3\",\n\"in\": {\"l\": [3, 4.5], \"x\": 1}, \"a.b\": 2, \"n\": 3}");
    expect_both(files, WITH(FIELDS("v=json.n")), "i64 5|3");
    expect_both(files, WITH(FIELDS("v=json.s")), "text 12|3");
    expect_both(files, WITH(FIELDS("v=json.in.l")), "f32[2] 1 2|3 4.5");
    expect_both(files, WITH(FIELDS("v=json.a.b:f32")), "f32 nan|2");
    expect_both(files, WITH(FIELDS("v=json.in.x:f32")), "f32 nan|1");
    const char *folder = write_files("set", files);
    expect_refusal(folder, WITH(FIELDS("v=json.m")),
                   LIST("no key \"m\" in", "a.json", "check the name"));
    expect_refusal(write_files("set", LIST("b.json={\"n\": ")), WITH(FIELDS("v=json.n")),
                   LIST("b.json", "JSON"));
}

Test(sidecars, that_are_missing_are_an_error_unless_the_type_is_stated)
{
    const char *const *files = LIST(A, "a.txt=cat", B);
    const char *folder = write_files("set", files);
    expect_refusal(folder, WITH(FIELDS("v=txt")), LIST("set/b.pgm", "set/b.txt", "such as :text"));
    expect_refusal(write_tar("1.tar", files), WITH(FIELDS("v=txt")),
                   LIST("1.tar:b.pgm", "no member \"txt\""));
    expect_refusal(folder, WITH(FIELDS("v=text:text")), LIST("no sample has one"));
    pinfeed_source *source = open_with(folder, WITH(FIELDS("v=txt:text")));
    expect_field(source, "v", "text cat|");
    cr_expect(strstr(pinfeed_source_warning(source, 0), "is empty in 1 of 2 samples"));
    pinfeed_source_close(source);
}

Test(sidecars, may_have_a_folder_of_their_own_and_go_with_a_manifest)
{
    char field[500];
    snprintf(field, sizeof field, "v=%s/*_en.txt",
             write_files("words", LIST("a_en.txt=x", "b_en.txt=y")));
    write_files("set", LIST("a.txt=p", "b.txt=q"));
    pinfeed_source *source =
        open_with(write_manifest("m.csv", "path\nb.pgm\na.pgm\n"), WITH(FIELDS(field, "w=.txt")));
    expect_field(source, "v", "text y|x");
    expect_field(source, "w", "text q|p");
    pinfeed_source_close(source);
}

Test(sidecars, keep_their_order_when_many_threads_read_them)
{
    enum { COUNT = 200 };
    for (int i = 0; i < COUNT; i++) {
        char image[32], text[32];
        snprintf(image, sizeof image, "%03d.pgm", i);
        snprintf(text, sizeof text, "%03d.txt=%d", i, i);
        write_files("set", LIST(image, text));
    }
    pinfeed_source *source = open_with(test_path("set"), WITH(FIELDS("label=txt")));
    cr_expect_eq(pinfeed_source_class_count(source), COUNT);
    for (int i = 0; i < COUNT; i++)
        cr_expect_eq(pinfeed_source_sample_label(source, i), i);
    pinfeed_source_close(source);
    expect_refusal(test_path("set"), WITH(FIELDS("v=txt:text"), .memory = 12000), LIST("memory"));
}

Test(sidecars, in_a_tar_go_by_turns_where_a_key_repeats)
{
    pinfeed_source *source =
        open_with(write_tar("1.tar", LIST(A, "a.txt=1", A, "a.txt=2", B, "b.txt>a.txt")),
                  WITH(FIELDS("v=txt")));
    expect_field(source, "v", "i64 1|2|2");
    pinfeed_source_close(source);
    expect_refusal(write_tar("2.tar", LIST(A, A, "a.txt=1")), WITH(FIELDS("v=txt")),
                   LIST("a.pgm comes 2 times"));
}

Test(sidecars, name_the_label_of_shards_alike_in_every_split)
{
    write_tar("train.tar", LIST(A, "a.json={\"c\": \"cat\"}", B, "b.json={\"c\": \"dog\"}"));
    const char *val = write_tar("val.tar", LIST("p/" A, "p/a.json={\"c\": \"dog\"}"));
    pinfeed_source *source = open_with(val, WITH(.label_member = "json.c"));
    expect_field(source, "label", "i64 1");
    cr_expect_str_eq(pinfeed_source_class_name(source, 0), "cat");
    pinfeed_source_close(source);
}

Test(sidecars, of_the_shared_inputs_give_their_right_results)
{
    const char *labels = test_data("inputs/json_labels.tar");
    if (!labels)
        cr_skip_test("PINFEED_TEST_DATA is not set");
    pinfeed_source *source = open_with(labels, WITH(FIELDS("label=json.label")));
    expect_field(source, "label", "i64 5|3|5|3");
    pinfeed_source_close(source);

    const char *views = test_data("inputs/two_views.tar");
    expect_refusal(views, NULL, LIST("--pair second=right.jpg"));
    source = open_with(views, WITH(PAIRS("second=right.jpg")));
    expect_field(source, "label", "i64 0|1");
    pinfeed_source_close(source);
}

/* ---- Arrays ---- */

static void write_npy(const char *name, const char *form, const char *shape, const char *values)
{
    char file[200];
    int length = snprintf(file + 10, sizeof file - 10, "{'descr': %s, 'shape': %s}\n", form, shape);
    memcpy(file, "\x93NUMPY\1", sizeof "\x93NUMPY\1");
    memcpy(file + 8, &(uint16_t){(uint16_t)length}, 2);
    test_write(test_path("set/%s", name), file,
               (size_t)(stpcpy(file + 10 + length, values) - file));
}

Test(sidecars, that_are_arrays_are_read_with_their_samples)
{
    const char *path = write_manifest("m.csv", "path,e\na.pgm,b.npy\nb.pgm,a.npy\n");
    write_npy("a.npy", "'|u1', 'fortran_order': False", "(2, 2)", "\1\2\3\4");
    write_npy("b.npy", "'|u1', 'fortran_order': True", "(2, 2)", "\5\6\7\10");
    write_npy("c.npy", "'|u1', 'fortran_order': False", "(4,)", "\1\2\3\4");
    pinfeed_source *source = open_with(path, WITH(FIELDS("e:f32", "v=.npy")));
    expect_field(source, "e", "f32[2][2] 5 7 6 8|1 2 3 4");
    expect_field(source, "v", "u8[2][2] 1 2 3 4|5 7 6 8");
    pinfeed_source_close(source);

    source = open_with(test_path("set"), WITH(FIELDS("v=npy")));
    pinfeed_loader *loader = must_open(source, CONFIG());
    pinfeed_batch *batch;
    pinfeed_error err;
    cr_expect_neq(pinfeed_next(loader, NULL, &batch, &err), PINFEED_OK);
    expect_error(&err, PINFEED_ERROR_DATA,
                 "c.npy: it is u8 [4], but the first sample's array is u8 [2, 2]");
    pinfeed_close(loader);
    loader = must_open(source, CONFIG(.on_error = PINFEED_SKIP));
    batch = must_get(loader);
    cr_expect_eq(pinfeed_describe_batch(batch)->count, 2);
    pinfeed_release(batch, NULL);
    pinfeed_close(loader);
    pinfeed_source_close(source);
}
