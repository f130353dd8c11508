/* The policies for bad samples. */
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

#include "tests/lib/expect.h"
#include "tests/lib/loading.h"
#include "tests/support/photos.h"
#include "workers/base/size.h"

TestSuite(bad_samples, .timeout = 300);

enum { COUNT = 40 };

static bool is_bad(int64_t index)
{
    return index == 0 || (index >= 8 && index < 16) || index == 23 || index == COUNT - 1;
}

enum { BAD = 11 };

typedef struct seen {
    int64_t batches, reported, last_reported;
    bool delivered[COUNT];
    int64_t indices[COUNT], replaces[COUNT];
    uint64_t digests[COUNT];
} seen;

static void note_bad(void *user, const pinfeed_error *why)
{
    seen *epoch = user;
    cr_expect(is_bad(why->index), "%s", why->message);
    epoch->reported++;
    epoch->last_reported = why->index;
}

static seen run_epoch(pinfeed_source *source, pinfeed_config config)
{
    seen epoch = {0};
    config.on_bad_sample = note_bad;
    config.user = &epoch;
    pinfeed_loader *loader = must_open(source, &config);
    pinfeed_batch *batch;
    pinfeed_error err;
    while (pinfeed_next(loader, NULL, &batch, &err) == PINFEED_OK) {
        pinfeed_sample_info sample = {.size = sizeof sample};
        for (int64_t row = 0; pinfeed_describe_sample(batch, row, &sample); row++) {
            epoch.delivered[sample.position] = true;
            epoch.indices[sample.position] = sample.index;
            epoch.replaces[sample.position] = sample.replaces;
            epoch.digests[sample.position] = digest_row(batch, row);
        }
        if (pinfeed_field(batch, "x"))
            cr_expect(is_numbered_right(batch));
        epoch.batches++;
        pinfeed_release(batch, NULL);
    }
    cr_assert_eq(err.status, PINFEED_END, "%s", err.message);
    pinfeed_stats stats = must_get_stats(loader);
    cr_expect_eq(config.on_error == PINFEED_SKIP ? stats.skipped : stats.replaced, epoch.reported);
    cr_expect_eq(stats.samples, COUNT - stats.skipped);
    pinfeed_close(loader);
    return epoch;
}

static void check_policies(pinfeed_source *clean, pinfeed_source *spoiled, pinfeed_config config)
{
    config.batch_size = 8;
    seen whole = run_epoch(clean, config);
    config.on_error = PINFEED_REPLACE;
    seen first = run_epoch(spoiled, config);
    for (config.threads = 1; config.threads <= 7; config.threads += 6) {
        config.cache = config.threads == 7 ? 16 * PF_MIB : 0;
        config.on_error = PINFEED_SKIP;
        seen skipping = run_epoch(spoiled, config);
        config.on_error = PINFEED_REPLACE;
        seen replacing = run_epoch(spoiled, config);
        cr_expect(skipping.reported == BAD && replacing.reported == BAD);
        cr_expect_eq(replacing.batches, 5);
        if (!config.shuffle)
            cr_expect(skipping.batches == 4 && skipping.last_reported == COUNT - 1);
        for (int at = 0; at < COUNT; at++) {
            bool bad = is_bad(whole.indices[at]);
            cr_expect_eq(skipping.digests[at], bad ? 0 : whole.digests[at], "position %d", at);
            cr_expect_eq(replacing.digests[at], (bad ? &first : &whole)->digests[at]);
            cr_expect_eq(replacing.replaces[at], bad ? whole.indices[at] : -1);
            cr_expect(replacing.delivered[at] && !is_bad(replacing.indices[at]));
        }
    }
    pinfeed_source_close(clean);
    pinfeed_source_close(spoiled);
}

/* Deleted, cut short and overwritten, in turn, after the folder was listed. */
static pinfeed_source *spoiled_folder(int least_side, int most_side)
{
    pinfeed_source *source = must_open_folder(test_folder("bad", COUNT, 4, least_side, most_side));
    for (int64_t index = 0; index < COUNT; index++) {
        char path[4096];
        pinfeed_source_sample_path(source, index, path, sizeof path);
        if (is_bad(index) && index % 3 == 2)
            test_write(path, "<html>", 6);
        else if (is_bad(index))
            cr_assert_eq(index % 3 ? truncate(path, 700) : unlink(path), 0);
    }
    return source;
}

Test(bad_samples, photos_are_skipped_or_replaced_and_the_rest_keep_their_bytes)
{
    check_policies(must_open_folder(test_folder("clean", COUNT, 4, 50, 90)), spoiled_folder(50, 90),
                   *CONFIG(.transform = TRAINING_RECIPE, .shuffle = true));
}

Test(bad_samples, the_first_good_image_sets_the_size)
{
    check_policies(must_open_folder(test_folder("clean", COUNT, 4, 50, 50)), spoiled_folder(50, 50),
                   *CONFIG());
}

static bool fail_bad(pinfeed_sample *sample)
{
    return !is_bad(sample->index) || pinfeed_sample_fail(sample, "no good");
}

Test(bad_samples, rows_within_a_run_are_too)
{
    check_policies(numbered_source(COUNT, 5, NULL), numbered_source(COUNT, 5, fail_bad), *CONFIG());
}

Test(bad_samples, an_emptied_last_micro_batch_still_ends_its_batch)
{
    pinfeed_source *source = numbered_source(24, 5, fail_bad);
    pinfeed_loader *loader =
        must_open(source, CONFIG(.batch_size = 12, .micro_batch = 4, .on_error = PINFEED_SKIP));
    static const struct {
        int64_t count;
        bool last;
    } expected[] = {{3, false}, {4, false}, {0, true}, {4, false}, {3, true}};
    for (size_t i = 0; i < PF_COUNT(expected); i++) {
        pinfeed_batch *batch = must_get(loader);
        const pinfeed_batch_info *info = pinfeed_describe_batch(batch);
        cr_expect(info->count == expected[i].count && info->last == expected[i].last, "%zu", i);
        pinfeed_release(batch, NULL);
    }
    pinfeed_close(loader);
    pinfeed_source_close(source);
}

static pinfeed_error drain(pinfeed_loader *loader)
{
    pinfeed_batch *batch;
    pinfeed_error err;
    while (pinfeed_next(loader, NULL, &batch, &err) == PINFEED_OK)
        pinfeed_release(batch, NULL);
    return err;
}

Test(bad_samples, past_the_stated_share_the_epoch_stops_for_good)
{
    pinfeed_source *source = numbered_source(COUNT, 5, fail_bad);
    pinfeed_config config = *CONFIG(.batch_size = 4, .on_error = PINFEED_SKIP);
    for (int allowed = BAD - 1; allowed <= BAD; allowed++) {
        config.max_bad_share = (double)allowed / COUNT;
        pinfeed_loader *loader = must_open(source, &config);
        for (int call = 0; call < 3; call++) {
            pinfeed_error err = drain(loader);
            if (allowed == BAD)
                cr_expect_eq(err.status, PINFEED_END, "the count starts again with each epoch");
            else
                expect_error(&err, PINFEED_ERROR_TOO_MANY, "11 of the epoch's 40 samples");
        }
        pinfeed_set_epoch(loader, 7, NULL);
        pinfeed_release(must_get(loader), NULL);
        pinfeed_close(loader);
    }
    pinfeed_source_close(source);
}

static bool fail_all(pinfeed_sample *sample)
{
    return pinfeed_sample_fail(sample, "the disk is gone");
}

Test(bad_samples, a_lost_disk_does_not_pass_for_training)
{
    pinfeed_source *source = numbered_source(3, 5, fail_all);
    for (int policy = PINFEED_SKIP; policy <= PINFEED_REPLACE; policy++) {
        pinfeed_loader *loader = must_open(source, CONFIG(.on_error = (pinfeed_on_error)policy));
        pinfeed_error err = drain(loader);
        expect_error(&err, PINFEED_ERROR_TOO_MANY, "the disk is gone");
        pinfeed_close(loader);
    }
    pinfeed_source_close(source);
}

Test(bad_samples, failures_are_counted_and_reported_too)
{
    seen epoch = {0};
    pinfeed_source *source = numbered_source(COUNT, 5, fail_bad);
    pinfeed_loader *loader =
        must_open(source, CONFIG(.batch_size = 8, .on_bad_sample = note_bad, .user = &epoch));
    while (drain(loader).status != PINFEED_END)
        continue;
    cr_expect(epoch.reported == 4 && must_get_stats(loader).failed == 4);
    pinfeed_close(loader);
    pinfeed_source_close(source);
}

Test(bad_samples, a_lack_of_file_descriptors_is_an_error_under_any_policy)
{
    pinfeed_source *source = must_open_folder(test_folder("clean", COUNT, 4, 20, 20));
    pinfeed_loader *loader =
        must_open(source, CONFIG(.batch_size = 2, .slots = 1, .on_error = PINFEED_SKIP));
    pinfeed_batch *only_slot = must_get(loader);
    struct rlimit limit;
    getrlimit(RLIMIT_NOFILE, &limit);
    setrlimit(RLIMIT_NOFILE, &(struct rlimit){3, limit.rlim_max});
    pinfeed_release(only_slot, NULL);
    pinfeed_error err = drain(loader);
    setrlimit(RLIMIT_NOFILE, &limit);
    expect_error(&err, PINFEED_ERROR_IO, "Too many open files");
    pinfeed_close(loader);
    pinfeed_source_close(source);
}

Test(bad_samples, a_file_over_the_limit_is_bad)
{
    pinfeed_source *source = must_open_folder(test_folder("clean", 2, 1, 50, 50));
    pinfeed_loader *loader =
        must_open(source, CONFIG(.transform = TRAINING_RECIPE, .max_file_bytes = 100));
    pinfeed_error err = drain(loader);
    expect_error(&err, PINFEED_ERROR_DATA, "raise max_file_bytes");
    pinfeed_close(loader);
    pinfeed_source_close(source);
}
