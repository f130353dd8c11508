/* Whatever the driver does, the caller gets an error that names it, and nothing hangs or leaks. */
#include <cuda.h>

#include "tests/lib/cuda/suite.h"

enum { SAMPLES = 8, BATCH = 2 };

#define RECIPE "CenterCrop(8), Normalize(imagenet)"

DOUBLE_SUITE(faults);

static void assert_reported(pinfeed_status status, int64_t number)
{
    cr_assert_eq(status, PINFEED_ERROR_DEVICE, "call %d: %s", (int)number, run.err.message);
    assert_mentions(run.err.message, "CUDA_ERROR_");
}

/* False once the run is over before the call that was to fail. */
static bool survives(pinfeed_config config, double_fault fault)
{
    start_double((double_settings){.devices = 2, .schedule = fault.number % 3, .fault = fault});
    pinfeed_source *source = config.decode      ? doubtful_source(SAMPLES)
                             : config.transform ? photo_source(SAMPLES)
                                                : numbered_source(SAMPLES, 500);
    config.batch_size = BATCH;
    config.threads = 1;
    config.slots = 2;
    pinfeed_status status =
        feed_open(&run, source, config, SAMPLES) ? feed_epoch(&run) : run.err.status;
    if (status != PINFEED_END)
        assert_reported(status, fault.number);
    if (status != PINFEED_END && run.loader)
        assert_reported(feed_step(&run), fault.number);

    /* What was delivered is right, unless the context died under the trainer. */
    int64_t samples = feed_close(&run);
    if (!fault.sticky)
        cr_assert(status == PINFEED_END ? samples == SAMPLES : samples >= 0, "call %d",
                  (int)fault.number);
    double_check_thread();
    double_check_leaks();
    const char *first;
    cr_assert_eq(double_breaches(&first), 0, "call %d: %s", (int)fault.number, first);
    return double_count().faulted;
}

static void fail_each_call(pinfeed_config config)
{
    for (int sticky = 0; sticky < 2; sticky++) {
        int64_t number = 1;
        while (survives(config, (double_fault){.number = number, .sticky = sticky}))
            number++;
        cr_assert_gt(number, 100);
    }
}

Test(faults, in_each_call_of_a_managed_run)
{
    fail_each_call((pinfeed_config){.device = "cuda", .transform = RECIPE});
}

/* Its open is slow, so only the calls fail whose failures it handles in ways of its own. */
Test(faults, in_each_allocation_fetch_and_wait_of_a_run_that_decodes)
{
    static const char *const calls[] = {"cuMemAlloc", "cuMemcpyDtoHAsync", "cuEventSynchronize"};
    pinfeed_config config = {
        .device = "cuda", .transform = RECIPE, .decode = "device", .device_memory = 17 << 20};
    for (size_t i = 0; i < sizeof calls / sizeof *calls; i++) {
        int64_t number = 1;
        while (survives(config, (double_fault){number, calls[i], .sticky = number % 2}))
            number++;
        cr_assert_gt(number, 4, "%s", calls[i]);
    }
}

Test(faults, in_each_call_of_a_manual_run)
{
    fail_each_call((pinfeed_config){.device = "cuda", .manual_copy = true});
}

Test(faults, in_each_call_of_a_run_on_two_gpus)
{
    fail_each_call((pinfeed_config){.device = "cuda:0,1"});
}

Test(faults, in_each_call_of_a_manual_run_on_two_gpus)
{
    fail_each_call((pinfeed_config){.device = "cuda:0,1", .manual_copy = true});
}

static void assert_open_fails(double_settings settings, const char *device, pinfeed_status status,
                              const char *words)
{
    start_double(settings);
    cr_assert_not(
        feed_open(&run, numbered_source(64, 50000), (pinfeed_config){.device = device}, 0));
    cr_assert_eq(run.err.status, status, "%s", run.err.message);
    assert_mentions(run.err.message, words);
    feed_close(&run);
    assert_clean();
}

Test(faults, at_open_say_what_is_missing)
{
    const pinfeed_status device = PINFEED_ERROR_DEVICE, memory = PINFEED_ERROR_MEMORY;
    assert_open_fails((double_settings){.devices = -1}, "cuda", device, "finds no GPU");
    assert_open_fails((double_settings){.devices = 2}, "cuda:0,2", device, "no GPU 2");
    assert_open_fails((double_settings){.driver_version = 11020}, "cuda", device, "upgrade");
    assert_open_fails((double_settings){.missing = "cuStreamGetCtx"}, "cuda", device,
                      "no cuStreamGetCtx");
    assert_open_fails((double_settings){.fault = {1, "cuInit", CUDA_ERROR_STUB_LIBRARY}}, "cuda",
                      device, "stub");
    assert_open_fails((double_settings){.fault = {1, "cuInit", 12345}}, "cuda", device, "12345");
    assert_open_fails((double_settings){.memory = 4000000}, "cuda", memory, "of 4000000 are free");
    assert_open_fails(
        (double_settings){.fault = {2, "cuMemHostRegister", CUDA_ERROR_OUT_OF_MEMORY}}, "cuda",
        memory, "cannot pin");
}

Test(faults, auto_falls_back_to_the_host_and_says_why)
{
    start_double((double_settings){.devices = -1});
    pinfeed_source *source = numbered_source(SAMPLES, 8);
    pinfeed_loader *loader =
        pinfeed_open(source, &(pinfeed_config){sizeof(pinfeed_config), .device = "auto"}, NULL);
    cr_assert_not_null(loader);
    cr_assert_eq(pinfeed_describe(loader)->device_count, 0);
    assert_mentions(pinfeed_warning(loader, 0), "finds no GPU");
    pinfeed_close(loader);
    pinfeed_source_close(source);
}

Test(faults, closing_outlasts_the_driver)
{
    open_run(photo_source(SAMPLES), (pinfeed_config){.device = "cuda", .transform = RECIPE}, 1);
    cr_assert_eq(feed_epoch(&run), PINFEED_END);
    double_configure(&(double_settings){
        .collect = true, .fault = {1, .result = CUDA_ERROR_DEINITIALIZED, .sticky = true}});
    cr_assert_eq(feed_close(&run), SAMPLES);
}

static void assert_host_converts(double_settings settings, pinfeed_config config,
                                 const char *warning)
{
    start_double(settings);
    config.device = "cuda";
    config.transform = config.transform ? config.transform : RECIPE;
    open_run(photo_source(SAMPLES), config, 1);
    int64_t trials = double_count().device[0].conversions;
    cr_assert_eq(feed_epoch(&run), PINFEED_END, "%s", run.err.message);
    cr_assert_not(stats_of(run.loader).device_converts);
    cr_assert_eq(double_count().device[0].conversions, trials);
    if (warning) {
        cr_assert_not_null(pinfeed_warning(run.loader, 0), "%s", warning);
        assert_mentions(pinfeed_warning(run.loader, 0), warning);
    }
    cr_assert_eq(feed_close(&run), SAMPLES);
    assert_clean();
}

Test(faults, the_host_converts_when_the_gpu_cannot)
{
    const pinfeed_config usual = {0};
    assert_host_converts((double_settings){.newest_ptx = 10}, usual, "UNSUPPORTED_PTX_VERSION");
    assert_host_converts((double_settings){.capability = 10}, usual, "NO_BINARY_FOR_GPU");
    assert_host_converts(
        (double_settings){.fault = {1, "cuModuleLoadData", CUDA_ERROR_JIT_COMPILATION_DISABLED}},
        usual, "JIT_COMPILATION_DISABLED");
    assert_host_converts((double_settings){.wrong_kernel = true}, usual, "differ");
    assert_host_converts((double_settings){0}, (pinfeed_config){.host_convert = true}, NULL);
    assert_host_converts((double_settings){0},
                         (pinfeed_config){.transform = "CenterCrop(8), Normalize(imagenet), "
                                                       "RandomCrop(10, padding=2)"},
                         "cannot do RandomCrop on floats");
}
