/* A photo's bytes depend on the data, the recipe, the seed, the epoch and its position alone. */
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tests/lib/expect.h"
#include "tests/lib/loading.h"
#include "tests/support/photos.h"
#include "workers/base/simd.h"
#include "workers/base/size.h"
#include "workers/store/reader.h"

TestSuite(photos, .timeout = 300);

enum { COUNT = 30, EPOCHS = 3 };

static const pinfeed_config training = {
    .size = sizeof(pinfeed_config),
    .batch_size = 8,
    .seed = 5,
    .shuffle = true,
    .transform = TRAINING_RECIPE,
    .threads = 1,
    .seek_cache = PINFEED_OFF,
    .simd = "scalar",
    .io = "pread",
};

static bool has_uring(void)
{
    pf_reader reader;
    bool has = pf_reader_init(&reader, PF_IO_URING, NULL);
    pf_reader_destroy(&reader);
    return has;
}

/* Large enough for seek tables, and for some crops to be shrunk while they are decoded. */
static const char *varied_folder(void)
{
    return test_folder("photos", COUNT, 3, 40, 300);
}

Test(photos, bytes_are_the_same_for_any_threads_batch_and_simd)
{
    pinfeed_source *source = must_open_folder(varied_folder());
    uint64_t expected = digest_run(source, &training, EPOCHS);
    static const int threads[] = {1, 2, 7};
    static const int64_t batches[] = {1, 7, 64};
    for (int level = 0; level < PF_SIMD_COUNT; level++) {
        for (int i = 0; i < 3 && pf_simd_supported((pf_simd)level); i++) {
            pinfeed_config config = training;
            config.simd = pf_simd_name((pf_simd)level);
            config.threads = threads[i];
            config.batch_size = batches[(i + level) % 3];
            config.micro_batch = level == PF_SIMD_SCALAR ? 3 : 0;
            cr_expect_eq(digest_run(source, &config, EPOCHS), expected, "%s on %d threads",
                         config.simd, config.threads);
        }
    }
    pinfeed_config reseeded = training;
    reseeded.seed++;
    cr_expect_neq(digest_run(source, &reseeded, EPOCHS), expected);
    pinfeed_source_close(source);
}

Test(photos, bytes_are_the_same_through_io_uring)
{
    if (!has_uring())
        cr_skip_test("io_uring is not available");
    pinfeed_source *source = must_open_folder(varied_folder());
    uint64_t expected = digest_run(source, &training, EPOCHS);
    pinfeed_config config = training;
    config.io = "uring";
    for (config.threads = 1; config.threads <= 7; config.threads += 6)
        cr_expect_eq(digest_run(source, &config, EPOCHS), expected);
    pinfeed_source_close(source);
}

static pinfeed_stats compare_epochs(pinfeed_source *source, const pinfeed_config *config,
                                    const uint64_t *expected)
{
    pinfeed_loader *loader = must_open(source, config);
    for (int epoch = 0; epoch < EPOCHS; epoch++)
        cr_expect_eq(digest_epoch(loader), expected[epoch], "epoch %d", epoch);
    pinfeed_stats stats = must_get_stats(loader);
    pinfeed_close(loader);
    return stats;
}

Test(photos, bytes_are_the_same_with_caches_cold_warm_too_small_and_indexed)
{
    const char *folder = varied_folder();
    pinfeed_source *source = must_open_folder(folder);
    uint64_t expected[EPOCHS];
    pinfeed_loader *plain = must_open(source, &training);
    for (int epoch = 0; epoch < EPOCHS; epoch++)
        expected[epoch] = digest_epoch(plain);
    cr_expect_eq(must_get_stats(plain).seek_hits, 0);
    pinfeed_close(plain);

    pinfeed_config config = training;
    config.simd = config.io = NULL;
    config.threads = 3;
    config.slots = 2;
    config.seek_cache = 0;
    cr_expect_gt(compare_epochs(source, &config, expected).seek_hits, 0);

    config.cache = 64 * PF_MIB;
    pinfeed_stats roomy = compare_epochs(source, &config, expected);
    config.cache = 256 * PF_KIB;
    pinfeed_stats tight = compare_epochs(source, &config, expected);
    cr_expect(tight.cache_hits > 0 && tight.cache_hits < roomy.cache_hits);
    cr_expect_leq(tight.cache_bytes, 256 * PF_KIB);

    pinfeed_source_options options = {sizeof options, .index_file = test_path("index")};
    cr_assert_eq(pinfeed_index_write(source, options.index_file, NULL, NULL, NULL), PINFEED_OK);
    pinfeed_source *indexed = pinfeed_source_folder(folder, &options, NULL);
    config.cache = 0;
    config.seek_cache = PINFEED_OFF;
    cr_expect_gt(compare_epochs(indexed, &config, expected).seek_hits, 0);
    pinfeed_source_close(indexed);
    pinfeed_source_close(source);
}

static void write_blob(const char *path, test_blob blob, size_t size)
{
    test_write(path, blob.data, size ? size : blob.size);
    free(blob.data);
}

Test(photos, bytes_are_the_same_when_the_seek_cache_fills_up)
{
    test_blob photo = test_jpeg(640, 480, 1);
    for (int i = 0; i < 60; i++)
        test_write(test_path("many/a/%d.jpg", i), photo.data, photo.size);
    free(photo.data);
    pinfeed_source *source = must_open_folder(test_path("many"));
    pinfeed_config config = *CONFIG(.transform = TRAINING_RECIPE, .seek_cache = PINFEED_OFF,
                                    .batch_size = 4, .slots = 2);
    uint64_t expected[EPOCHS];
    pinfeed_loader *plain = must_open(source, &config);
    for (int epoch = 0; epoch < EPOCHS; epoch++)
        expected[epoch] = digest_epoch(plain);
    pinfeed_close(plain);

    config.seek_cache = 64 * PF_KIB;
    pinfeed_stats stats = compare_epochs(source, &config, expected);
    cr_expect(stats.seek_hits > 0 && stats.seek_hits < 100, "%ld hits", stats.seek_hits);
    cr_expect_leq(stats.seek_cache_bytes, 64 * PF_KIB);
    pinfeed_source_close(source);
}

Test(photos, a_replaced_file_does_not_get_its_old_seek_table)
{
    const char *path = test_path("one/a/photo.jpg");
    write_blob(path, test_jpeg(400, 300, 1), 0);
    pinfeed_source *source = must_open_folder(test_path("one"));
    pinfeed_loader *loader = must_open(source, CONFIG(.transform = TRAINING_RECIPE, .slots = 1));
    digest_epoch(loader);
    pinfeed_batch *only_slot = must_get(loader); /* while it is held, nothing is being read */
    cr_assert_eq(must_get_stats(loader).seek_hits, 1);
    write_blob(path, test_jpeg(400, 300, 2), 0);
    pinfeed_set_epoch(loader, 9, NULL);
    pinfeed_release(only_slot, NULL);

    pinfeed_loader *fresh = must_open(source, CONFIG(.transform = TRAINING_RECIPE, .epoch = 9));
    for (int epoch = 0; epoch < 2; epoch++)
        cr_expect_eq(digest_epoch(loader), digest_epoch(fresh));
    pinfeed_close(fresh);
    pinfeed_close(loader);
    pinfeed_source_close(source);
}

/* The least budget leaves no room to read these ahead, and scratch for one thread at a time. */
Test(photos, bytes_are_the_same_under_the_least_budget)
{
    pinfeed_source *source = must_open_folder(test_folder("large", 10, 2, 700, 900));
    pinfeed_config config = *CONFIG(.transform = TRAINING_RECIPE, .threads = 4, .exact = true);
    uint64_t expected = digest_run(source, &config, 2);

    config.memory = 1;
    pinfeed_error err;
    cr_assert_null(pinfeed_open(source, &config, &err));
    config.memory = strtoll(strstr(err.message, "works is ") + strlen("works is "), NULL, 10);
    cr_expect_eq(digest_run(source, &config, 2), expected);

    pinfeed_loader *loader = must_open(source, &config);
    digest_epoch(loader);
    cr_expect_leq(must_get_stats(loader).peak_host_bytes, (uint64_t)config.memory);
    pinfeed_close(loader);
    pinfeed_source_close(source);
}

Test(photos, an_image_beyond_the_budget_names_the_option_to_raise)
{
    write_blob(test_path("big/a/big.jpg"), test_jpeg(3000, 2000, 1), 0);
    pinfeed_source *source = must_open_folder(test_path("big"));
    pinfeed_loader *loader = must_open(source, CONFIG(.transform = "Resize((8, 8))", .exact = true,
                                                      .threads = 1, .memory = 12 * PF_MIB));
    pinfeed_batch *batch;
    pinfeed_error err;
    pinfeed_next(loader, NULL, &batch, &err);
    expect_error(&err, PINFEED_ERROR_MEMORY, "big.jpg");
    expect_error(&err, PINFEED_ERROR_MEMORY, "set memory to ");
    pinfeed_close(loader);
    pinfeed_source_close(source);
}

Test(photos, bad_files_are_named_with_their_cause)
{
    static const struct {
        pinfeed_status status;
        const char *words;
    } expected[] = {
        {PINFEED_ERROR_IO, "1.jpg: cannot open: No such file"},
        {PINFEED_ERROR_IO, "2.jpg: not a regular file"},
        {PINFEED_ERROR_DATA, "3.jpg: "},
        {PINFEED_ERROR_DATA, "4.jpg: "},
        {PINFEED_ERROR_DATA, "5.jpg: comes out at 70 x 60 pixels, but the first image at 64 x 48"},
        {PINFEED_ERROR_DATA, "max_pixels"},
    };
    for (int i = 0; i < 8; i++)
        write_blob(test_path("bad/a/%d.jpg", i), test_jpeg(64, 48, 1), 0);
    pinfeed_source *source = must_open_folder(test_path("bad"));
    unlink(test_path("bad/a/1.jpg"));
    unlink(test_path("bad/a/2.jpg"));
    mkfifo(test_path("bad/a/2.jpg"), 0600);
    test_write(test_path("bad/a/3.jpg"), "", 0);
    write_blob(test_path("bad/a/4.jpg"), test_jpeg(64, 48, 1), 1000);
    write_blob(test_path("bad/a/5.jpg"), test_jpeg(70, 60, 1), 0);
    write_blob(test_path("bad/a/6.jpg"), test_jpeg(100, 100, 1), 0);

    for (int pass = 0; pass < 2; pass++) {
        pinfeed_loader *loader = must_open(
            source, CONFIG(.batch_size = 1, .max_pixels = 9999, .io = pass ? "pread" : NULL));
        pinfeed_release(must_get(loader), NULL);
        for (size_t i = 0; i < PF_COUNT(expected); i++) {
            pinfeed_batch *batch;
            pinfeed_error err = {0};
            pinfeed_next(loader, NULL, &batch, &err);
            expect_error(&err, expected[i].status, expected[i].words);
            cr_expect_eq(err.index, (int64_t)i + 1);
        }
        pinfeed_release(must_get(loader), NULL);
        pinfeed_close(loader);
    }
    pinfeed_source_close(source);
}

Test(photos, read_ahead_stays_within_a_low_limit_on_open_files)
{
    pinfeed_source *source = must_open_folder(test_folder("small", 200, 2, 16, 16));
    uint64_t expected = digest_run(source, NULL, 1);
    struct rlimit limit;
    getrlimit(RLIMIT_NOFILE, &limit);
    struct rlimit low = {40, limit.rlim_max};
    setrlimit(RLIMIT_NOFILE, &low);
    cr_expect_eq(digest_run(source, CONFIG(.threads = 4), 1), expected);
    setrlimit(RLIMIT_NOFILE, &limit);
    pinfeed_source_close(source);
}
