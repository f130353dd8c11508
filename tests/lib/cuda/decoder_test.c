/* The decoder's check at open, on drivers that go wrong. */
#include "lib/cuda/decoder.h"
#include "tests/lib/cuda/suite.h"

DOUBLE_SUITE(decoder_check);

static pinfeed_error err;

static bool prepare(double_settings settings)
{
    start_double((double_settings){0});
    pf_device *device = pf_device_open(0, &err);
    cr_assert_not_null(device, "%s", err.message);
    settings.collect = true;
    double_configure(&settings);
    bool ok = pf_device_prepare_decoder(device, &err);
    cr_assert_eq(double_count().device[0].bytes + double_count().pinned_bytes, 0);
    pf_device_close(device);
    return ok;
}

Test(decoder_check, passes_under_any_order_of_threads_in_little_memory)
{
    for (int seed = 0; seed < 12; seed++) {
        cr_assert(prepare((double_settings){.schedule = seed % 3, .seed = seed}), "%s",
                  err.message);
        cr_assert_gt(double_count().device[0].decodes, 1);
        cr_assert_lt(double_count().device[0].peak_bytes, 256 << 10);
        assert_clean();
    }
}

Test(decoder_check, notices_one_wrong_bit)
{
    cr_assert_not(prepare((double_settings){.wrong_decoder = true}));
    assert_mentions(err.message, "differ from the host's");
}

Test(decoder_check, names_a_driver_that_is_too_old)
{
    cr_assert_not(prepare((double_settings){.newest_ptx = 10}));
    assert_mentions(err.message, "UNSUPPORTED_PTX_VERSION");
}

Test(decoder_check, leaves_nothing_behind_whichever_call_fails)
{
    int failures = 0;
    for (int64_t call = 1; call == 1 || double_count().faulted; call++) {
        failures += !prepare((double_settings){.fault = {call, .sticky = call % 2}});
        assert_clean();
    }
    cr_assert_gt(failures, 20);
}
