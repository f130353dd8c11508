/* Measuring a link gives back the one that the double models. */
#include <math.h>

#include "lib/link/pcie.h"
#include "tests/lib/cuda/suite.h"
#include "tests/support/files.h"

DOUBLE_SUITE(link);

static pinfeed_error err;

static pinfeed_status measure(pinfeed_link *link, pinfeed_link_trial trial,
                              pinfeed_link_result *result)
{
    trial.size = sizeof trial;
    *result = (pinfeed_link_result){.size = sizeof *result};
    return pinfeed_link_measure(link, &trial, result, &err);
}

/* The times are the model's, but a starved host can still leave the link idle. */
static void assert_recovers(pinfeed_link *link, pinfeed_link_trial trial, double rate)
{
    pinfeed_link_result result;
    for (int attempt = 0; attempt < 10; attempt++) {
        cr_assert_eq(measure(link, trial, &result), PINFEED_OK, "%s", err.message);
        cr_assert(result.least_bytes_per_second <= result.bytes_per_second &&
                  result.bytes_per_second <= result.most_bytes_per_second);
        if (fabs(result.bytes_per_second / rate - 1) <= 0.05)
            return;
    }
    cr_assert_fail("method %d: %g bytes a second, not %g", trial.method, result.bytes_per_second,
                   rate);
}

Test(link, each_method_recovers_the_modelled_rate)
{
    const double rate = 1e8;
    start_double((double_settings){.devices = 2, .link_rate = rate, .allow_pageable = true});
    pinfeed_link *link = pinfeed_link_open(NULL, &err);
    cr_assert_not_null(link, "%s", err.message);
    for (pinfeed_link_method method = 0; method <= PINFEED_LINK_RING_BUSY; method++) {
        pinfeed_link_trial trial = {.method = method, .gpu = 1, .repeats = 1, .bytes = 4 << 20};
        double expected = method == PINFEED_LINK_PAGEABLE ? rate / 2 : rate;
        assert_recovers(link, trial, expected);
        trial.together = true;
        assert_recovers(link, trial, 2 * expected);
    }
    pinfeed_link_close(link);
}

Test(link, a_small_copy_recovers_the_modelled_latency_even_without_kernels)
{
    for (int newest_ptx = 0; newest_ptx <= 10; newest_ptx += 10) {
        assert_clean();
        start_double((double_settings){.link_latency = MILLISECOND, .newest_ptx = newest_ptx});
        pinfeed_link *link = pinfeed_link_open("cuda", &err);
        assert_recovers(link, (pinfeed_link_trial){.method = PINFEED_LINK_PINNED, .bytes = 1},
                        1000);
        pinfeed_link_close(link);
    }
}

Test(link, wrong_bytes_fail_the_trial)
{
    pinfeed_link *link = pinfeed_link_open(NULL, &err);
    double_configure(
        &(double_settings){.wrong_copies = true, .allow_pageable = true, .collect = true});
    for (pinfeed_link_method method = 0; method <= PINFEED_LINK_RING_BUSY; method++) {
        pinfeed_link_trial trial = {.method = method, .repeats = 1, .bytes = (2 << 20) + 3};
        cr_assert_eq(measure(link, trial, &(pinfeed_link_result){0}), PINFEED_ERROR_DEVICE);
        assert_mentions(err.message, "wrong");
    }
    pinfeed_link_close(link);
}

Test(link, only_the_listed_gpus_are_opened)
{
    start_double((double_settings){.devices = 3});
    pinfeed_link *link = pinfeed_link_open("cuda:2,1", &err);
    cr_assert_eq(pinfeed_link_gpu(link, 0)->device, 2);
    cr_assert(pinfeed_link_gpu(link, 1)->simulated);
    cr_assert_null(pinfeed_link_gpu(link, 2));
    cr_assert_not(double_count().device[0].had_context);
    pinfeed_link_close(link);
}

Test(link, bad_arguments_are_named)
{
    cr_assert_null(pinfeed_link_open("cpu", &err));
    assert_mentions(err.message, "device");
    pinfeed_link *link = pinfeed_link_open(NULL, &err);
    const pinfeed_link_trial trials[] = {{.method = 6}, {.gpu = 1}, {.repeats = -1}, {.bytes = -1}};
    const char *const names[] = {"method", "gpu", "repeats", "bytes"};
    for (int i = 0; i < 4; i++) {
        cr_assert_eq(measure(link, trials[i], &(pinfeed_link_result){0}), PINFEED_ERROR_USAGE);
        assert_mentions(err.message, names[i]);
    }
    pinfeed_link_close(link);
}

Test(link, a_failing_call_leaves_nothing_behind)
{
    static const pinfeed_link_method methods[] = {PINFEED_LINK_PINNED, PINFEED_LINK_REGISTERED,
                                                  PINFEED_LINK_RING_BUSY};
    start_double((double_settings){.devices = 2});
    pinfeed_link *link = pinfeed_link_open(NULL, &err);
    for (int i = 0; i < 3; i++) {
        pinfeed_link_trial trial = {
            .method = methods[i], .together = true, .repeats = 1, .bytes = 9};
        /* Calls come in fives, with their bracket, so these steps reach each kind. */
        int64_t step = methods[i] == PINFEED_LINK_RING_BUSY ? 101 : 3;
        for (int64_t number = 1; number < 200 * step; number += step) {
            double_configure(&(double_settings){.devices = 2, .fault = {number}, .collect = true});
            pinfeed_status status = measure(link, trial, &(pinfeed_link_result){0});
            cr_assert(status == PINFEED_OK || status == PINFEED_ERROR_DEVICE, "%s", err.message);
            if (double_count().calls < number)
                break;
        }
    }
    pinfeed_link_close(link);
}

static void describe_card(const char *name, const char *text)
{
    test_write(test_path("sys/bus/pci/devices/0000:af:00.0/%s", name), text, strlen(text));
}

Test(link, pcie_comes_from_the_cards_files)
{
    describe_card("current_link_speed", "8.0 GT/s PCIe\n");
    describe_card("current_link_width", "8\n");
    describe_card("max_link_speed", "32.0 GT/s PCIe\n");
    describe_card("max_link_width", "16\n");
    pinfeed_gpu_info info;
    pf_pcie_read(test_path("sys"), "00000000:AF:00.0", &info);
    cr_assert(info.pcie_generation == 3 && info.pcie_width == 8);
    cr_assert(info.max_pcie_generation == 5 && info.max_pcie_width == 16);
    cr_assert_float_eq(info.pcie_bytes_per_second, 7.877e9, 1e6);

    describe_card("current_link_speed", "2.5 GT/s\n");
    pf_pcie_read(test_path("sys"), "0000:AF:00.0", &info);
    cr_assert_float_eq(info.pcie_bytes_per_second, 2e9, 1);

    describe_card("current_link_speed", "Unknown\n");
    describe_card("max_link_width", "255\n");
    pf_pcie_read(test_path("sys"), "0000:AF:00.0", &info);
    cr_assert(info.pcie_bytes_per_second == 0 && info.max_pcie_width == 0);
}
