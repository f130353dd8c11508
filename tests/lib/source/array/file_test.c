#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "lib/source/source.h"
#include "tests/lib/source/array/arrays.h"
#include "workers/formats/cifar.h"

static pinfeed_error err;

static pinfeed_source *open_with(const char *path, pinfeed_source_options options)
{
    options.size = sizeof options;
    return pinfeed_source_open(path, &options, &err);
}

static pinfeed_source *must_open(const char *path, pinfeed_source_options options)
{
    pinfeed_source *source = open_with(path, options);
    cr_assert(source, "%s", err.message);
    return source;
}

static void expect_values(const char *path, pinfeed_source_options options, const char *field,
                          const void *expected, size_t size)
{
    pinfeed_source *source = must_open(path, options);
    test_blob actual = delivered(source, (pinfeed_config){.threads = 1}, field);
    cr_assert_eq(actual.size, size, "%s: %zu bytes of %s", path, actual.size, field);
    cr_expect_arr_eq(actual.data, expected, size, "%s: %s", path, field);
    free(actual.data);
    pinfeed_source_close(source);
}

static void expect_refusal(const char *path, const char *words)
{
    cr_assert_null(pinfeed_source_open(path, NULL, &err), "%s", words);
    expect_error(&err, PINFEED_ERROR_DATA, path, words, NULL);
}

static const pinfeed_source_options plain;
static const float counted[] = {0, 1, 2, 3, 4, 5};

Test(array_files, windows_take_their_targets_from_a_file_or_from_the_series)
{
    const char *path = saved("x.npy", counting_npy("2, 3", 6));
    pinfeed_source_options options = {.window = 2, .time_axis = 1};
    expect_values(path, options, "x", (float[]){0, 1, 3, 4}, 4 * sizeof(float));
    expect_values(path, options, "y", (float[]){2, 5}, 2 * sizeof(float));
    options.targets = saved_text("y.csv", "10\n11\n12\n");
    expect_values(path, options, "y", (float[]){12}, sizeof(float));
}

Test(array_files, whole_numbers_are_class_labels)
{
    const char *path = saved("x.npy", counting_npy("2,", 2));
    const char *column = "{'descr': '|u1', 'fortran_order': False, 'shape': (2, 1)}";
    pinfeed_source_options options = {.labels = saved("y.npy", test_npy(1, column, "\3\1", 2))};
    expect_values(path, options, "y", (int64_t[]){3, 1}, 2 * sizeof(int64_t));
    pinfeed_source *source = must_open(path, options);
    cr_expect_eq(source->fields[1].shape.ndim, 0);
    pinfeed_source_close(source);

    saved_text("y.csv", "class,price\n3,0.5\n1,2\n");
    options.labels = test_path("y.csv:class");
    expect_values(path, options, "y", (int64_t[]){3, 1}, 2 * sizeof(int64_t));
    options.labels = test_path("y.csv:price");
    expect_values(path, options, "y", (float[]){0.5F, 2}, 2 * sizeof(float));
}

Test(array_files, shapes_that_disagree_name_both_files)
{
    const char *x = saved("x.npy", counting_npy("3, 2", 6)),
               *y = saved("y.npy", counting_npy("4,", 4));
    cr_assert_null(open_with(x, (pinfeed_source_options){.labels = y}));
    expect_error(&err, PINFEED_ERROR_DATA, x, y, "has 4 ", "has 3 ", NULL);
    cr_assert_null(open_with(x, (pinfeed_source_options){.window = 60}));
    expect_error(&err, PINFEED_ERROR_DATA, x, "needs 61 steps", "has 3", NULL);
}

Test(array_files, npz_of_every_kind)
{
    for (int kind = 0; kind < 4; kind++) {
        const test_zip_member members[] = {{"x_test.npy", counting_npy("1,", 1)},
                                           {"y_train.npy", counting_npy("3,", 3)},
                                           {"notes.txt", test_blob_copy("-", 1)},
                                           {"X_train.npy", counting_npy("3, 2", 6)},
                                           {0}};
        const char *path = saved("a:b.npz", test_zip(members, kind & 1, kind & 2));
        expect_values(path, plain, "x", counted, 6 * sizeof(float));
        expect_values(path, plain, "y", counted, 3 * sizeof(float));
        expect_values(test_path("a:b.npz:x_test"), plain, "x", counted, sizeof(float));
        expect_refusal(test_path("a:b.npz:z"), "x_test, y_train, X_train");

        pinfeed_array *array = pf_array_read((pf_array_request){path, .load_limit = 0}, &err);
        cr_assert(array && array->bytes.in_file == !(kind & 1));
        double last;
        cr_assert(
            pf_storage_read(&array->bytes, (uint64_t)array->view.origin + 40, &last, 8, &err));
        cr_expect(last == 5 && strstr(array->warnings.text[0], "chosen from"));
        pinfeed_array_close(array);
    }
}

Test(array_files, idx_plain_or_gzipped)
{
    const uint8_t big_endian[] = {0x01, 0x02, 0xff, 0xfe};
    const int16_t values[] = {0x0102, -2};
    test_blob file = test_idx(0x0b, 1, (uint32_t[]){2}, big_endian, 4);
    test_blob joined = test_gzip(test_blob_copy(file.data, 5));
    test_blob rest = test_gzip(test_blob_copy(file.data + 5, file.size - 5));
    test_append(&joined, rest.data, rest.size);
    free(rest.data);
    expect_values(saved("plain", file), plain, "x", values, sizeof values);
    expect_values(saved("two members", joined), plain, "x", values, sizeof values);
}

Test(array_files, a_folder_of_mnist_counts_what_it_unpacked)
{
    static uint8_t pixels[200][28][28];
    static const uint8_t labels[200] = {[199] = 9};
    pixels[199][27][27] = 1;
    saved("m/train-images-idx3-ubyte.gz",
          test_gzip(test_idx(8, 3, (uint32_t[]){200, 28, 28}, pixels, sizeof pixels)));
    saved("m/train-labels-idx1-ubyte.gz",
          test_gzip(test_idx(8, 1, (uint32_t[]){200}, labels, sizeof labels)));
    expect_values(test_path("m"), plain, "x", pixels, sizeof pixels);
    pinfeed_source *source = must_open(test_path("m"), plain);
    cr_expect_eq(source->resident_bytes, 16 + sizeof pixels + 8 + sizeof labels);
    cr_expect_eq(pinfeed_source_class_count(source), 10);
    pinfeed_source_close(source);
}

static void save_idx_pair(const char *start, uint8_t value)
{
    char name[100];
    sprintf(name, "%s-images-idx3-ubyte", start);
    saved(name, test_idx(8, 3, (uint32_t[]){1, 1, 1}, &value, 1));
    sprintf(name, "%s-labels-idx1-ubyte.gz", start);
    saved(name, test_gzip(test_idx(8, 1, (uint32_t[]){1}, &(uint8_t){value / 10}, 1)));
}

Test(array_files, a_folder_of_mnist_may_have_a_prefix)
{
    save_idx_pair("e/set-a-test", 10);
    save_idx_pair("e/set-a-train", 20);
    saved_text("e/set-a-train-images-idx3-ubyte.gz", "the download, left beside its contents");
    saved_text("e/._set-a-train-images-idx3-ubyte", "left by macOS");
    saved_text("e/set-a-mapping.txt", "0 48");
    expect_values(test_path("e"), plain, "x", (uint8_t[]){20}, 1);
    expect_values(test_path("e"), plain, "y", (int64_t[]){2}, sizeof(int64_t));

    save_idx_pair("e/set-b-train", 30);
    expect_refusal(test_path("e"), "several datasets");
    expect_error(&err, PINFEED_ERROR_DATA, "set-a-*", "set-b-*", "-train-labels-idx1-ubyte.gz",
                 NULL);
    pinfeed_source_options named = {.labels = test_path("e/set-b-train-labels-idx1-ubyte.gz")};
    expect_values(test_path("e/set-b-train-images-idx3-ubyte"), named, "y", (int64_t[]){3},
                  sizeof(int64_t));

    saved_text("e/cats/1.jpg", "");
    cr_expect_not(pf_array_is_at(test_path("e")), "it is now a folder of images");
}

static test_blob cifar_record(const char *labels, int shade)
{
    uint8_t pixels[PF_CIFAR_IMAGE_BYTES];
    test_blob record = {0};
    test_append(&record, labels, strlen(labels));
    test_append(&record, memset(pixels, shade, sizeof pixels), sizeof pixels);
    return record;
}

Test(array_files, cifar_10)
{
    static uint8_t pixels[5][PF_CIFAR_IMAGE_BYTES];
    for (int n = 0; n < 5; n++) {
        char name[32];
        sprintf(name, "c/data_batch_%d.bin", n + 1);
        saved(name, cifar_record((char[]){(char)(9 - n), 0}, 'a' + n));
        memset(pixels[n], 'a' + n, sizeof pixels[n]);
    }
    saved_text("c/batches.meta.txt", "a\nb\nc\nd\ne\nf\ng\nh\ni\ntruck\n\n");
    expect_values(test_path("c"), plain, "x", pixels, sizeof pixels);
    expect_values(test_path("c"), plain, "y", (int64_t[]){9, 8, 7, 6, 5}, 5 * sizeof(int64_t));
    pinfeed_source *source = must_open(test_path("c/data_batch_2.bin"), plain);
    cr_expect_str_eq(pinfeed_source_class_name(source, 9), "truck");
    cr_expect(source->fields[0].kind == PF_FIELD_PIXELS && source->fields[0].channels == 3);
    pinfeed_source_close(source);

    cr_assert_eq(truncate(test_path("c/data_batch_4.bin"), 3000), 0);
    expect_refusal(test_path("c"), "data_batch_4.bin: truncated, or not a CIFAR batch: 3000 bytes");
    expect_refusal(saved("class.bin", cifar_record("\x0c", 0)), "has class 12, of only 10");
}

Test(array_files, cifar_100)
{
    saved("c/train.bin", cifar_record("\x13\x63", 0));
    expect_values(test_path("c"), plain, "y", (int64_t[]){99}, sizeof(int64_t));
    expect_values(test_path("c"), (pinfeed_source_options){.labels = test_path("c:coarse")}, "y",
                  (int64_t[]){19}, sizeof(int64_t));
}

Test(array_files, pickles_are_refused_with_the_remedy)
{
    expect_refusal(saved_text("cifar-10-batches-py/data_batch_1", "\x80\x02}q\x01(U"),
                   "never runs");
    expect_refusal(test_path("cifar-10-batches-py"), "cifar-10-binary.tar.gz");
}

Test(array_files, bad_npy_headers)
{
    static const char *const cases[][3] = {
        {"'<f8'", "(3,)", "truncated: the header says f64 [3], which is 24 bytes, but 16 follow"},
        {"'<f4'", "(3,)", "which is 12 bytes, but 16 follow"},
        {"'|O'", "(2,)", "Python objects"},
        {"'<U2'", "(2,)", "strings ('<U2')"},
        {"[('a', '<f8')]", "(2,)", "named fields"},
        {"'<f8'", "(4294967296, 4294967296)", "f64 [4294967296, 4294967296] overflows"},
        {"'<f8'", "(99999999999999999999,)", "99999999999999999999 overflows"},
        {"'<f8'", "(0, 2)", "[0, 2] has no elements"},
        {"'<f8'", "()", "a single number"},
        {"'<f8'", "(-2,)", "expected a length"},
        {"'<f8'", "(1,1,1,1,1,1,1,1,2)", "9 axes, and the limit is 8"},
    };
    for (size_t n = 0; n < PF_COUNT(cases); n++) {
        char header[200];
        sprintf(header, "{'descr': %s, 'fortran_order': False, 'shape': %s}", cases[n][0],
                cases[n][1]);
        expect_refusal(saved("bad.npy", test_npy(2, header, counted, 16)), cases[n][2]);
    }
    expect_refusal(saved("bad.npy", test_npy(4, "{}", counted, 16)), "version 4");
    expect_refusal(saved("bad.npy", test_npy(1, "{'descr': '<f8'}", counted, 16)), "damaged");
}

Test(array_files, every_truncation_is_an_error)
{
    test_blob files[] = {
        counting_npy("2,", 2),
        test_idx(8, 2, (uint32_t[]){2, 3}, counted, 6),
        test_gzip(counting_npy("2,", 2)),
        test_zip((test_zip_member[]){{"x.npy", counting_npy("2,", 2)}, {0}}, true, true),
    };
    for (size_t n = 0; n < PF_COUNT(files); n++) {
        for (size_t size = 0; size < files[n].size; size++)
            expect_refusal(saved("cut", test_blob_copy(files[n].data, size)), "");
        free(files[n].data);
    }
}

Test(array_files, a_changed_byte_fails_the_checksum)
{
    test_blob file =
        test_zip((test_zip_member[]){{"x.npy", counting_npy("20,", 20)}, {0}}, false, false);
    file.data[200] ^= 1;
    expect_refusal(saved("x.npz", file), "checksum");
}

Test(array_files, what_is_no_file)
{
    cr_assert_null(pinfeed_source_open(test_path("absent.npy"), NULL, &err));
    expect_error(&err, PINFEED_ERROR_IO, "absent.npy", "No such file", NULL);
    cr_assert_eq(mkfifo(test_path("pipe"), 0600), 0);
    cr_assert_null(pinfeed_source_open(test_path("pipe"), NULL, &err));
    expect_error(&err, PINFEED_ERROR_IO, "not a regular file", NULL);
    cr_assert_null(pinfeed_source_open(NULL, NULL, &err));
    cr_assert_null(pinfeed_array_open(NULL, &err));
}

Test(array_files, a_large_file_takes_no_memory_and_may_shrink)
{
    const char *path = saved("large.npy", counting_npy("1000000, 1000", 0));
    struct stat header;
    cr_assert(stat(path, &header) == 0 && truncate(path, header.st_size + 8000000000) == 0);
    pinfeed_source *source = must_open(path, plain);
    cr_expect(source->resident_bytes == 0 && source->scratch_bytes <= PF_MIB);
    cr_assert_eq(truncate(path, 4096), 0);

    pinfeed_loader *loader = pinfeed_open(source, NULL, &err);
    pinfeed_batch *batch;
    cr_assert(loader && pinfeed_next(loader, NULL, &batch, &err) == PINFEED_ERROR_IO);
    expect_error(&err, PINFEED_ERROR_IO, path, "shrank from 80000000", "to 4096 bytes", NULL);
    pinfeed_close(loader);
    pinfeed_source_close(source);
}
