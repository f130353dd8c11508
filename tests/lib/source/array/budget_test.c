/* Arrays under a memory budget, and those that stay in their files. */
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tests/lib/source/array/arrays.h"
#include "workers/formats/cifar.h"
#include "workers/formats/gzip.h"

TestSuite(array_budget, .timeout = 300);

enum { MIB = 1 << 20, ROWS = 512, ROW_BYTES = 128 * 128, ARRAY_BYTES = ROWS * ROW_BYTES };

static pinfeed_error err;

static pinfeed_source *open_within(const char *path, int64_t memory)
{
    pinfeed_source_options options = {sizeof options, .memory = memory};
    return pinfeed_source_open(path, &options, &err);
}

/* 8 MiB of grey images of one shade. */
static test_blob images_npy(int shade)
{
    static uint8_t pixels[ARRAY_BYTES];
    return test_npy(1, "{'descr': '|u1', 'fortran_order': False, 'shape': (512, 128, 128)}",
                    memset(pixels, shade, sizeof pixels), sizeof pixels);
}

static test_blob images_npz(int shade, bool deflated)
{
    return test_zip((test_zip_member[]){{"x.npy", images_npy(shade)}, {0}}, deflated, false);
}

static bool is_all(const uint8_t *bytes, size_t size, int shade)
{
    return bytes[0] == shade && memcmp(bytes, bytes + 1, size - 1) == 0;
}

/* Closes the source. */
static void expect_images(pinfeed_source *source, int64_t memory, int shade)
{
    cr_assert(source, "%s", err.message);
    pinfeed_config config = {.batch_size = 4, .threads = 1, .memory = memory};
    test_blob all = delivered(source, config, "x");
    cr_expect(all.size == ARRAY_BYTES && is_all(all.data, all.size, shade));
    free(all.data);
    pinfeed_source_close(source);
}

Test(array_budget, an_array_that_can_stream_does)
{
    const char *paths[] = {saved("x.npy", images_npy(7)), saved("x.npz", images_npz(7, false))};
    for (size_t n = 0; n < PF_COUNT(paths); n++) {
        pinfeed_source *roomy = open_within(paths[n], 64 * MIB);
        cr_expect(roomy && pinfeed_source_memory(roomy) >= ARRAY_BYTES);
        pinfeed_source_close(roomy);
        expect_images(open_within(paths[n], 4 * MIB), 4 * MIB, 7);
    }
}

Test(array_budget, a_member_that_streams_still_has_its_checksum_checked)
{
    test_blob file = images_npz(7, false);
    file.data[ARRAY_BYTES / 2] ^= 1;
    cr_assert_null(open_within(saved("x.npz", file), 4 * MIB));
    expect_error(&err, PINFEED_ERROR_DATA, "checksum", NULL);
}

Test(array_budget, what_is_compressed_is_refused_with_its_true_need)
{
    const char *paths[] = {saved("x.npz", images_npz(7, true)),
                           saved("x.npy.gz", test_gzip(images_npy(7)))};
    for (size_t n = 0; n < PF_COUNT(paths); n++) {
        cr_assert_null(open_within(paths[n], MIB));
        expect_error(&err, PINFEED_ERROR_MEMORY, paths[n], "at least 9 MiB", "`memory`", NULL);
        pinfeed_source_options options = {sizeof options, .memory = 4 * MIB};
        cr_assert_null(pinfeed_array_open_with(paths[n], &options, &err));
        expect_error(&err, PINFEED_ERROR_MEMORY, "the budget is 4 MiB", NULL);
        expect_images(open_within(paths[n], 9 * MIB), 0, 7);
    }
    cr_assert_null(open_within(paths[1], 1000), "not even the file fits");
    expect_error(&err, PINFEED_ERROR_MEMORY, "at least 9 MiB", NULL);
}

Test(array_budget, inputs_and_labels_share_it)
{
    const char *path = saved("x.npz", images_npz(7, true));
    pinfeed_source_options options = {sizeof options, .targets = path, .memory = 12 * MIB};
    cr_assert_null(pinfeed_source_open(path, &options, &err));
    expect_error(&err, PINFEED_ERROR_MEMORY, "at least 17 MiB", NULL);
}

Test(array_budget, gzip_that_understates_its_size_is_stopped_too)
{
    test_blob file = test_gzip(images_npy(7)), last = test_gzip(test_blob_copy("", 0));
    test_append(&file, last.data, last.size);
    free(last.data);
    const char *path = saved("x.npy.gz", file);
    cr_assert_null(open_within(path, 4 * MIB));
    expect_error(&err, PINFEED_ERROR_MEMORY, "at least 5 MiB", NULL);
    expect_images(open_within(path, 9 * MIB), 0, 7);
}

Test(array_budget, without_one_inflation_has_a_limit_that_a_budget_lifts)
{
    pf_storage small = {.size = 10 * PF_MIB}, large = {.size = PF_GIB};
    cr_expect(pf_inflation_fits(&small, 8 * PF_GIB, &err));
    cr_expect(pf_inflation_fits(&large, 32 * PF_GIB, &err));
    cr_expect_not(pf_inflation_fits(&large, 32 * PF_GIB + 1, &err));
    cr_assert_not(pf_inflation_fits(&small, 9 * PF_GIB, &err));
    expect_error(&err, PINFEED_ERROR_MEMORY, "9216 MiB, over the limit of 8192", "`memory`", NULL);
    small.allowance = &(pf_allowance){10 * PF_GIB};
    cr_expect(pf_inflation_fits(&small, 9 * PF_GIB, &err));
}

Test(array_budget, the_batches_of_cifar_stream_as_one)
{
    enum { RECORDS = 3 };
    static uint8_t pixels[5 * RECORDS][PF_CIFAR_IMAGE_BYTES];
    int64_t labels[5 * RECORDS];
    for (int batch = 0, n = 0; batch < 5; batch++) {
        test_blob file = {0};
        for (; n < (batch + 1) * RECORDS; n++) {
            labels[n] = n % 10;
            test_append(&file, &(uint8_t){n % 10}, 1);
            test_append(&file, memset(pixels[n], n, sizeof pixels[n]), sizeof pixels[n]);
        }
        char name[32];
        sprintf(name, "c/data_batch_%d.bin", batch + 1);
        saved(name, file);
    }
    pinfeed_source *source = open_within(test_path("c"), 10000);
    cr_assert(source && pinfeed_source_memory(source) < 10000, "%s", err.message);
    test_blob x = delivered(source, (pinfeed_config){.threads = 1}, "x");
    test_blob y = delivered(source, (pinfeed_config){.threads = 1}, "y");
    cr_expect(x.size == sizeof pixels && memcmp(x.data, pixels, x.size) == 0);
    cr_expect(y.size == sizeof labels && memcmp(y.data, labels, y.size) == 0);
    free(x.data);
    free(y.data);
    pinfeed_source_close(source);
}

/* As numpy.save does it: the same file, of the same size. No policy may pass over that. */
static void save_over_it_in_mid_run(const char *transform, bool joined)
{
    const char *path = saved("x.npy", images_npy(7));
    cr_assert_eq(utimensat(AT_FDCWD, path, (struct timespec[]){{1}, {1}}, 0), 0);
    pinfeed_source *source = open_within(path, 4 * MIB);
    if (joined) {
        pinfeed_source *parts[] = {open_within(saved("other.npy", images_npy(7)), 0), source};
        source = pinfeed_source_concat(parts, 2, &err);
        pinfeed_source_close(parts[0]);
        pinfeed_source_close(parts[1]);
    }
    pinfeed_config config = {sizeof config,
                             .batch_size = 8,
                             .shuffle = true,
                             .transform = transform,
                             .on_error = PINFEED_SKIP,
                             .max_bad_share = 1,
                             .threads = 1,
                             .slots = 2};
    pinfeed_loader *loader = source ? pinfeed_open(source, &config, &err) : NULL;
    cr_assert(loader, "%s", err.message);
    pinfeed_batch *batch;
    for (int n = 0; pinfeed_next(loader, NULL, &batch, &err) == PINFEED_OK; n++) {
        const pinfeed_tensor *x = pinfeed_field(batch, "x");
        cr_assert(x->shape[0] == 8 && is_all(x->data, x->bytes, 7), "batch %d", n);
        pinfeed_release(batch, NULL);
        if (n == 2)
            saved("x.npy", images_npy(9));
    }
    expect_error(&err, PINFEED_ERROR_IO, path, "has changed", NULL);
    cr_expect_eq(err.index, -1);
    pinfeed_close(loader);
    pinfeed_source_close(source);
    expect_images(open_within(path, 4 * MIB), 0, 9);
}

Test(array_budget, saving_over_streamed_rows_is_an_error)
{
    save_over_it_in_mid_run(NULL, false);
}

Test(array_budget, saving_over_streamed_images_is_an_error)
{
    save_over_it_in_mid_run("CenterCrop(8)", false);
}

Test(array_budget, saving_over_one_of_joined_arrays_is_an_error)
{
    save_over_it_in_mid_run(NULL, true);
}

Test(array_budget, more_arrays_stream_than_there_are_descriptors)
{
    enum { COUNT = 1100 };
    static pinfeed_source *parts[COUNT];
    struct rlimit limit;
    cr_assert_eq(getrlimit(RLIMIT_NOFILE, &limit), 0);
    cr_assert_eq(setrlimit(RLIMIT_NOFILE, &(struct rlimit){256, limit.rlim_max}), 0);
    saved("here/x.npy", counting_npy("200,", 200));
    cr_assert_eq(chdir(test_path("here")), 0);
    for (int n = 0; n < COUNT; n++) {
        parts[n] = open_within("x.npy", 2000);
        cr_assert(parts[n] && pinfeed_source_memory(parts[n]) == 0, "%d: %s", n, err.message);
    }
    cr_assert_eq(chdir("/"), 0);
    pinfeed_source *whole = pinfeed_source_concat(parts, COUNT, &err);
    cr_assert(whole, "%s", err.message);
    test_blob all = delivered(whole, (pinfeed_config){.threads = 1}, "x");
    cr_assert_eq(all.size, sizeof(float) * 200 * COUNT);
    int wrong = 0;
    for (int n = 0; n < 200 * COUNT; n++)
        wrong += ((float *)all.data)[n] != (float)(n % 200);
    cr_expect_eq(wrong, 0);
    free(all.data);
    pinfeed_source_close(whole);
    for (int n = 0; n < COUNT; n++)
        pinfeed_source_close(parts[n]);
}
