/* The memory that the driver sees, and the bytes that cross the link, are those promised. */
#include <stdlib.h>

#include "tests/lib/cuda/suite.h"
#include "tests/support/photos.h"
#include "workers/base/random.h"
#include "workers/base/size.h"

DOUBLE_SUITE(accounts);

static uint64_t bytes_on_devices(const double_counts *counts)
{
    uint64_t bytes = 0;
    for (int i = 0; i < DOUBLE_MAX_DEVICES; i++)
        bytes += counts->device[i].bytes;
    return bytes;
}

static pinfeed_config draw_config(pf_random *random, bool images)
{
    static const char *const devices[] = {"cuda", "cuda:2", "cuda:1,2", "cuda:2,0,1"};
    static const char *const recipes[] = {"CenterCrop(21)", "RandomResizedCrop(37), ToTensor()",
                                          "Resize((50, 9)), Normalize(imagenet)"};
    static const pinfeed_dtype types[] = {PINFEED_F32, PINFEED_F16, PINFEED_BF16};
    pinfeed_config config = {.size = sizeof config, .threads = 2};
    config.device = devices[pf_random_below(random, PF_COUNT(devices))];
    config.batch_size = 1 + (int64_t)pf_random_below(random, 20);
    config.micro_batch = (int64_t)pf_random_below(random, 2) * (1 + config.batch_size / 3);
    config.slots = (int)pf_random_below(random, 2) * (2 + (int)pf_random_below(random, 4));
    config.manual_copy = pf_random_below(random, 4) == 0;
    config.device_slots = config.manual_copy ? 0 : (int)pf_random_below(random, 4);
    config.memory = (int64_t)(pf_random_below(random, 2) * 40 * PF_MIB);
    if (images) {
        config.transform = recipes[pf_random_below(random, PF_COUNT(recipes))];
        config.dtype = config.transform == recipes[0] ? 0 : types[pf_random_below(random, 3)];
        config.layout = (pinfeed_layout)pf_random_below(random, 2);
        config.host_convert = pf_random_below(random, 4) == 0;
        config.decode = (const char *[]){"host", "device", "auto"}[pf_random_below(random, 3)];
        config.device_memory = (int64_t)(pf_random_below(random, 2) * 30 * PF_MIB);
    }
    return config;
}

Test(accounts, pinned_and_device_bytes_equal_the_plan)
{
    for (int seed = 0; seed < 60; seed++) {
        pf_random random = {seed};
        start_double((double_settings){.devices = 3});
        pinfeed_config config = draw_config(&random, seed % 2);
        pinfeed_source *source =
            seed % 2 ? photo_source(14)
                     : numbered_source(14, 1 + (int64_t)pf_random_below(&random, 90000));
        pinfeed_memory_plan plan = {.size = sizeof plan};
        cr_assert_eq(pinfeed_plan(source, &config, &plan, &run.err), PINFEED_OK, "seed %d: %s",
                     seed, run.err.message);
        cr_assert_eq(double_count().calls, 0, "a plan needs no GPU");

        open_run(source, config, 14);
        double_forbid_allocation(true);
        cr_assert_eq(feed_epoch(&run), PINFEED_END, "seed %d: %s", seed, run.err.message);
        double_counts counts = double_count();
        pinfeed_stats stats = stats_of(run.loader);
        cr_assert_eq(counts.pinned_bytes, plan.pinned_bytes, "seed %d", seed);
        /* The kernels' trials come and go before the ring, which here may be smaller. */
        size_t trial = config.decode && strcmp(config.decode, "host") != 0 ? PF_MIB : 0;
        cr_assert_leq(counts.peak_pinned_bytes, PF_MAX(plan.pinned_bytes, trial), "seed %d", seed);
        cr_assert_eq(bytes_on_devices(&counts), plan.device_bytes, "seed %d", seed);
        cr_assert_eq(stats.pinned_bytes, plan.pinned_bytes, "seed %d", seed);
        cr_assert_eq(stats.device_bytes, plan.device_bytes, "seed %d", seed);
        cr_assert_eq(stats.device_used_bytes, plan.device_bytes, "seed %d", seed);
        cr_assert_eq(feed_close(&run), 14, "seed %d", seed);
        assert_clean();
    }
}

static uint64_t planned_device_bytes(const feed *planned)
{
    pinfeed_config alone = planned->config;
    alone.pool = NULL;
    pinfeed_memory_plan plan = {.size = sizeof plan};
    cr_assert_eq(pinfeed_plan(planned->source, &alone, &plan, NULL), PINFEED_OK);
    return plan.device_bytes;
}

static void take_batches(feed *from, int count)
{
    for (pinfeed_status status; count > 0; count -= status == PINFEED_OK) {
        status = feed_step(from);
        cr_assert_geq(status, PINFEED_OK, "%s", from->err.message);
    }
}

Test(accounts, training_and_validation_on_one_pool_allocate_nothing_after_the_first_round)
{
    enum { ROUNDS = 100 };
    static feed validation;
    start_double((double_settings){.schedule = SCHEDULE_RANDOM});
    pinfeed_pool *pool = pinfeed_pool_create(NULL);
    pinfeed_config config = {.device = "cuda", .pool = pool, .threads = 2, .batch_size = 3};
    config.transform = "RandomResizedCrop(16), RandomHorizontalFlip(), Normalize(imagenet)";
    config.shuffle = true;
    open_run(photo_source(12), config, 3 * ROUNDS);
    config.transform = "Resize(28), CenterCrop(24), Normalize(imagenet)";
    config.shuffle = false;
    config.batch_size = 6;
    cr_assert(feed_open(&validation, photo_source(12), config, 2 * ROUNDS));
    pinfeed_pool_close(pool);

    for (int round = 0; round < ROUNDS; round++) {
        take_batches(&run, 3); /* of 4, so the switch comes mid-epoch */
        take_batches(&validation, 2);
        double_forbid_allocation(true);
    }
    cr_assert_eq(double_count().device[0].bytes,
                 PF_MAX(planned_device_bytes(&run), planned_device_bytes(&validation)));
    cr_assert_eq(feed_close(&run), ROUNDS * 3 * 3);
    cr_assert_eq(feed_close(&validation), ROUNDS * 2 * 6);
}

static bool fill_image(void *image, pinfeed_sample *sample)
{
    sample->image = ((test_blob *)image)[sample->index % 7].data;
    sample->image_size = ((test_blob *)image)[sample->index % 7].size;
    return true;
}

Test(accounts, three_gpus_take_equal_shares_and_no_other_gets_a_context)
{
    enum { BATCH = 4400, SAMPLE_BYTES = 3 * 32 * 32 * sizeof(float) };
    test_blob images[7];
    for (int i = 0; i < 7; i++)
        images[i] = test_jpeg(32, 32, i);
    pinfeed_callbacks callbacks = {.size = sizeof callbacks,
                                   .count = BATCH,
                                   .images = true,
                                   .fill = fill_image,
                                   .user = images};
    start_double((double_settings){.devices = 4});
    open_run(pinfeed_source_callback(&callbacks, NULL),
             (pinfeed_config){.batch_size = BATCH,
                              .device = "cuda:1,2,3",
                              .slots = 1,
                              .transform = "RandomCrop(32, padding=4), Normalize(imagenet)"},
             1);
    cr_assert_eq(feed_step(&run), PINFEED_OK, "%s", run.err.message);

    double_counts counts = double_count();
    cr_assert_not(counts.device[0].had_context);
    for (int i = 0; i < 3; i++) {
        cr_assert_eq(run.readings[i].count, i < 2 ? 1467 : 1466);
        cr_assert_leq(llabs((int64_t)(counts.device[i + 1].bytes - counts.device[1].bytes)),
                      SAMPLE_BYTES);
    }
    cr_assert_eq(feed_close(&run), BATCH);
    for (int i = 0; i < 7; i++)
        free(images[i].data);
}

Test(accounts, a_quarter_of_the_training_recipes_bytes_cross_the_link)
{
    open_run(photo_source(8),
             (pinfeed_config){.batch_size = 4,
                              .device = "cuda",
                              .transform = "RandomResizedCrop(224), RandomHorizontalFlip(), "
                                           "Normalize(imagenet)"},
             2);
    cr_assert_eq(feed_epoch(&run), PINFEED_END);
    double delivered_by_batch = (double)stats_of(run.loader).bytes_delivered / 2;
    cr_assert_eq(feed_close(&run), 8);

    /* Some of the copies were prefetched, and the first was the kernel's trial. */
    double_device_counts gpu = double_count().device[0];
    double share = (double)gpu.bytes_copied / (double)(gpu.copies - 1) / delivered_by_batch;
    cr_assert(share >= 0.25 && share <= 0.26, "%f", share);
}

Test(accounts, micro_batches_keep_two_samples_on_the_device_and_not_the_batch)
{
    enum { SAMPLE_BYTES = 256000 };
    open_run(numbered_source(40, SAMPLE_BYTES),
             (pinfeed_config){.batch_size = 32, .micro_batch = 1, .device = "cuda"}, 40);
    cr_assert_eq(feed_epoch(&run), PINFEED_END);
    cr_assert_eq(feed_close(&run), 40);
    cr_assert_lt(double_count().device[0].peak_bytes, 600000);
}
