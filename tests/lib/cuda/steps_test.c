/* The device's steps on a GPU that goes wrong, and their memory. */
#include "lib/cuda/steps.h"
#include "tests/lib/cuda/suite.h"

DOUBLE_SUITE(device_steps);

static const pf_tail_plan plan = {
    {.width = 224, .height = 224, .channels = 3, .dtype = PINFEED_BF16}, .level_stages = 1};

static bool prepares(double_settings settings, pinfeed_error *err)
{
    start_double(settings);
    pf_device *device = pf_device_open(0, err);
    bool prepared = device && pf_device_prepare_steps(device, &plan, err);
    cr_assert_eq(double_count().device[0].bytes, 0, "the trial's memory is given back");
    pf_device_close(device);
    assert_clean();
    return prepared;
}

Test(device_steps, are_refused_if_one_bit_is_wrong)
{
    pinfeed_error err;
    cr_assert(prepares((double_settings){0}, &err), "%s", err.message);
    cr_assert_not(prepares((double_settings){.wrong_kernel = true}, &err));
    assert_mentions(err.message, "differ from the host's");
}

Test(device_steps, leak_nothing_whichever_call_fails)
{
    pinfeed_error err;
    int refusals = 0;
    int64_t number = 0;
    do
        refusals += !prepares((double_settings){.fault.number = ++number}, &err);
    while (double_count().faulted);
    cr_assert_gt(refusals, 20);
}

Test(device_steps, keep_their_scratch_within_its_limit)
{
    const size_t row = (size_t)224 * 224 * 3 * 2;
    cr_assert_eq(pf_steps_scratch(&plan, 8, 128 * PF_MIB), 8 * row);
    cr_assert_eq(pf_steps_scratch(&plan, 100000, 10 * row + 1), 10 * row);
    cr_assert_eq(pf_steps_scratch(&plan, 8, 1), row);
    cr_assert_eq(pf_steps_scratch(&(pf_tail_plan){plan.form}, 8, 128 * PF_MIB), 0);
}
