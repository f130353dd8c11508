/* The double orders work as a GPU would, and notices what is not ordered. */
#include <string.h>

#include "tests/double/tests/rig.h"
#include "workers/base/clock.h"

// NOLINTBEGIN(performance-no-int-to-ptr): the special streams are small integers

TestSuite(double_order, .init = rig_up_plainly, .fini = rig_down);

Test(double_order, races_are_found_under_every_schedule)
{
    for (double_schedule schedule = SCHEDULE_LATE; schedule <= SCHEDULE_RANDOM; schedule++) {
        rig_up((double_settings){.schedule = schedule});
        copy_in(rig.stream);
        fetch(rig.other_stream);
        assert_breaches(BREACH_RACE);
        double_finish();

        double_step(NULL, NULL, pf_pointer_to(rig.memory + RIG_BYTES - 1), 1, 0);
        copy_in(rig.stream);
        assert_breaches(BREACH_RACE);
        double_finish();

        copy_in(rig.stream);
        copy_in(rig.other_stream);
        assert_breaches(BREACH_RACE);
    }
}

Test(double_order, reads_and_separate_ranges_do_not_race)
{
    fetch(rig.stream);
    double_step(NULL, NULL, pf_pointer_to(rig.memory), RIG_BYTES, 0);
    double_finish();
    cu.MemcpyHtoDAsync(rig.memory, rig.pinned, 100, rig.stream);
    cu.MemcpyHtoDAsync(rig.memory + 100, rig.pinned, 100, rig.other_stream);
    assert_breaches(0);
}

Test(double_order, a_wait_binds_to_the_record_before_it)
{
    copy_in(rig.stream);
    cu.EventRecord(rig.event, rig.stream);
    cu.StreamWaitEvent(rig.other_stream, rig.event, 0);
    fetch(rig.other_stream);
    finish(rig.other_stream);
    assert_breaches(0);

    cu.StreamWaitEvent(rig.other_stream, rig.event, 0);
    copy_in(rig.stream);
    cu.EventRecord(rig.event, rig.stream);
    fetch(rig.other_stream);
    assert_breaches(BREACH_RACE);
}

Test(double_order, a_green_context_has_a_stream_0_of_its_own)
{
    CUcontext primary, green, owner;
    cu.CtxPopCurrent(&primary);
    double_set_green_context(0);
    cu.CtxGetCurrent(&green);
    cu.StreamGetCtx(NULL, &owner);
    cr_assert(green != primary && owner == green);

    copy_in(NULL);
    fetch(NULL);
    assert_breaches(0);
    cu.CtxPushCurrent(primary);
    copy_in(NULL);
    assert_breaches(BREACH_RACE);
}

Test(double_order, stream_0_is_ordered_with_blocking_streams_alone)
{
    CUstream ordered[] = {CU_STREAM_LEGACY, CU_STREAM_PER_THREAD, double_stream(true)};
    for (int i = 0; i < 3; i++) {
        copy_in(NULL);
        fetch(ordered[i]);
    }
    double_finish();
    assert_breaches(0);
    copy_in(NULL);
    fetch(rig.stream);
    assert_breaches(BREACH_RACE);
    double_finish();
    copy_in(CU_STREAM_PER_THREAD);
    fetch(ordered[2]);
    assert_breaches(BREACH_RACE);
}

// NOLINTEND(performance-no-int-to-ptr)

static bool runs_before_the_wait(double_schedule schedule, uint64_t seed)
{
    rig_up((double_settings){.schedule = schedule, .seed = seed});
    memset(rig.pinned, 7, RIG_BYTES);
    copy_in(rig.stream);
    fetch(rig.stream);
    for (int i = 0; i < 8; i++)
        cu.EventRecord(rig.event, rig.stream);
    bool early = rig.fetched[0] == 7;
    finish(rig.stream);
    cr_assert_arr_eq(rig.fetched, rig.pinned, RIG_BYTES);
    return early;
}

Test(double_order, schedules_differ_in_when_bytes_move)
{
    cr_assert(runs_before_the_wait(SCHEDULE_EAGER, 0));
    cr_assert_not(runs_before_the_wait(SCHEDULE_LATE, 0));
    int early = 0;
    for (int seed = 0; seed < 20; seed++)
        early += runs_before_the_wait(SCHEDULE_RANDOM, seed);
    cr_assert(early > 0 && early < 20);
}

Test(double_order, a_source_is_in_use_until_the_host_has_seen_the_copy_end)
{
    rig_up((double_settings){.schedule = SCHEDULE_EAGER});
    copy_in(rig.stream);
    rig.pinned[RIG_BYTES - 1]++;
    finish(rig.stream);
    assert_breaches(BREACH_SOURCE);
    rig.pinned[0]++;
    finish(rig.stream);
    assert_breaches(0);
}

Test(double_order, a_query_is_not_ready_at_first)
{
    PFN_cuEventQuery_v2000 query = LOOK_UP(EventQuery, 2000);
    copy_in(rig.stream);
    cu.EventRecord(rig.event, rig.stream);
    cr_assert_eq(query(rig.event), CUDA_ERROR_NOT_READY);
    while (query(rig.event) != CUDA_SUCCESS)
        continue;
    cu.MemFree(rig.memory);
    assert_breaches(0);
}

Test(double_order, useless_and_spinning_waits_are_breaches)
{
    cu.StreamWaitEvent(rig.stream, rig.event, 0);
    assert_breaches(BREACH_UNRECORDED);
    cu.EventSynchronize(rig.event);
    assert_breaches(BREACH_UNRECORDED);
    cu.EventCreate(&rig.event, CU_EVENT_DISABLE_TIMING);
    finish(rig.stream);
    assert_breaches(BREACH_SPIN);
    LOOK_UP(StreamSynchronize, 2000)(rig.stream);
    assert_breaches(BREACH_SPIN);
    cu.CtxSynchronize();
    assert_breaches(BREACH_SPIN);
    cu.EventElapsedTime(&(float){0}, rig.event, rig.event);
    assert_breaches(BREACH_ARGUMENT);
}

Test(double_order, copies_share_the_link_in_real_time_and_overlap_steps)
{
    rig_up((double_settings){.link_rate = RIG_BYTES * 100.0, .link_latency = 1000});
    int64_t start = pf_now();
    double_step(double_stream(false), NULL, NULL, 0, 10 * PF_NS_PER_SECOND);
    cu.MemcpyHtoDAsync(rig.memory, rig.pinned, RIG_BYTES / 2, rig.stream);
    cu.MemcpyHtoDAsync(rig.memory + RIG_BYTES / 2, rig.pinned, RIG_BYTES / 2, rig.other_stream);
    finish(rig.other_stream);

    double_span spans[4];
    cr_assert_eq(double_timeline(spans, 4), 3);
    cr_assert(!spans[0].is_copy && spans[1].is_copy);
    cr_assert_eq(spans[0].end - spans[0].start, 10 * PF_NS_PER_SECOND);
    cr_assert_eq(spans[1].end - spans[1].start, 5001000);
    cr_assert_lt(spans[2].end, spans[0].end);
    cr_assert_geq(spans[2].start, spans[1].end);
    cr_assert_geq(pf_now() - start, 2 * 5001000);
}
