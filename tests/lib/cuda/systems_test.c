/* Set-ups other than the usual one: green contexts, and GPUs that cannot register memory. */
#include <cuda.h>

#include "tests/lib/cuda/suite.h"

// NOLINTBEGIN(performance-no-int-to-ptr): the default streams are small integers

enum { SAMPLES = 24, BATCH = 4 };

DOUBLE_SUITE(systems);

static void open_numbered(pinfeed_config config)
{
    config.batch_size = BATCH;
    open_run(numbered_source(SAMPLES, 500), config, SAMPLES / BATCH);
}

Test(systems, a_green_contexts_default_streams_are_refused_and_nothing_is_lost)
{
    const pinfeed_stream defaults[] = {NULL, CU_STREAM_LEGACY, CU_STREAM_PER_THREAD};
    open_numbered((pinfeed_config){.device = "cuda"});
    double_set_green_context(0);
    pinfeed_stream own = double_stream(false);
    for (int i = 0; i < SAMPLES / BATCH; i++) {
        pinfeed_stream refused = defaults[i % 3];
        pinfeed_batch *batch;
        double_set_green_context(0);
        cr_assert_eq(pinfeed_next(run.loader, refused, &batch, &run.err), PINFEED_ERROR_USAGE);
        assert_mentions(run.err.message, "pass a stream that was created in it");

        cr_assert_eq(pinfeed_next(run.loader, own, &batch, NULL), PINFEED_OK);
        cr_assert_eq(pinfeed_hand_over(batch, own, refused, NULL), PINFEED_ERROR_USAGE);
        cr_assert_eq(pinfeed_release(batch, refused), PINFEED_ERROR_USAGE);
        run.streams[0] = own;
        feed_read(&run, 0, batch);
        double_set_green_context(0);
        cr_assert_eq(pinfeed_release(batch, own), PINFEED_OK);
    }
    cr_assert_eq(feed_close(&run), SAMPLES);
}

Test(systems, under_another_gpus_context_a_default_stream_is_the_loaders_gpus)
{
    start_double((double_settings){.devices = 2});
    open_numbered((pinfeed_config){.device = "cuda:1"});
    run.streams[0] = NULL;
    for (int i = 0; i < SAMPLES / BATCH; i++) {
        double_set_green_context(0);
        cr_assert_eq(feed_step(&run), PINFEED_OK, "%s", run.err.message);
    }
    cr_assert_eq(feed_close(&run), SAMPLES);
}

Test(systems, the_driver_allocates_the_slots_where_it_cannot_register_them)
{
    const CUresult results[] = {CUDA_ERROR_NOT_SUPPORTED, CUDA_ERROR_NOT_PERMITTED,
                                CUDA_ERROR_OPERATING_SYSTEM, CUDA_ERROR_INVALID_VALUE};
    for (int i = 0; i < 4; i++) {
        start_double((double_settings){.devices = 2, .register_result = results[i]});
        open_numbered(
            (pinfeed_config){.device = i < 2 ? "cuda" : "cuda:0,1", .manual_copy = i % 2});
        double_forbid_allocation(true);
        cr_assert_eq(feed_epoch(&run), PINFEED_END, "%s", run.err.message);
        cr_assert_eq(double_count().peak_pinned_bytes, stats_of(run.loader).pinned_bytes);
        cr_assert_eq(feed_close(&run), SAMPLES);
        assert_clean();
    }
}

Test(systems, such_a_gpu_still_converts)
{
    start_double((double_settings){.register_result = CUDA_ERROR_NOT_SUPPORTED});
    pinfeed_config config = {.device = "cuda", .transform = "CenterCrop(20), ToTensor()"};
    open_run(photo_source(SAMPLES), config, 1);
    cr_assert_eq(feed_epoch(&run), PINFEED_END, "%s", run.err.message);
    cr_assert(stats_of(run.loader).device_converts);
    cr_assert_eq(feed_close(&run), SAMPLES);
}

Test(systems, a_driver_that_cannot_allocate_them_either_says_so)
{
    start_double((double_settings){.register_result = CUDA_ERROR_NOT_SUPPORTED,
                                   .fault = {2, "cuMemHostAlloc", CUDA_ERROR_OUT_OF_MEMORY}});
    cr_assert_not(feed_open(&run, numbered_source(64, 500), (pinfeed_config){.device = "cuda"}, 0));
    cr_assert_eq(run.err.status, PINFEED_ERROR_MEMORY);
    assert_mentions(run.err.message, "cuMemHostAlloc cannot pin");
    feed_close(&run);
}

Test(systems, the_links_trials_say_which_methods_such_a_gpu_lacks)
{
    start_double((double_settings){.register_result = CUDA_ERROR_NOT_SUPPORTED});
    pinfeed_link *link = pinfeed_link_open(NULL, NULL);
    pinfeed_link_trial trial = {.size = sizeof trial, .bytes = 4096, .repeats = 1};
    pinfeed_link_result result = {.size = sizeof result};
    trial.method = PINFEED_LINK_REGISTERED;
    cr_assert_eq(pinfeed_link_measure(link, &trial, &result, &run.err), PINFEED_ERROR_DEVICE);
    assert_mentions(run.err.message, "leave out the methods registered and huge-pages");
    trial.method = PINFEED_LINK_RING;
    cr_assert_eq(pinfeed_link_measure(link, &trial, &result, &run.err), PINFEED_OK);
    pinfeed_link_close(link);
}

// NOLINTEND(performance-no-int-to-ptr)
