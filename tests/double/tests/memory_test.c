/* The double knows whose each byte is, and for how long. */
#include <unistd.h>

#include "tests/double/tests/rig.h"
#include "workers/base/pages.h"

TestSuite(double_memory, .init = rig_up_plainly, .fini = rig_down);

Test(double_memory, copies_stay_within_pinned_and_device_blocks)
{
    uint8_t pageable[16] = {0};
    cu.MemcpyHtoDAsync(rig.memory, pageable, sizeof pageable, rig.stream);
    assert_breaches(BREACH_RANGE);
    cu.MemcpyHtoDAsync(rig.memory, rig.pinned + 1, RIG_BYTES, rig.stream);
    assert_breaches(BREACH_RANGE);
    cu.MemcpyHtoDAsync(rig.memory + 1, rig.pinned, RIG_BYTES, rig.stream);
    assert_breaches(BREACH_RANGE);
    cu.MemcpyHtoDAsync(pf_address_of(rig.fetched), rig.pinned, 1, rig.stream);
    assert_breaches(BREACH_RANGE);
}

Test(double_memory, new_memory_is_poisoned)
{
    cr_assert_eq(rig.fetched[0], DOUBLE_POISON);
    rig.fetched[RIG_BYTES - 1] = 0;
    fetch(rig.stream);
    finish(rig.stream);
    cr_assert_eq(rig.fetched[RIG_BYTES - 1], DOUBLE_POISON);
}

Test(double_memory, the_host_cannot_read_device_memory)
{
    int ends[2];
    cr_assert_eq(pipe(ends), 0);
    cr_assert_eq(write(ends[1], rig.pinned, 1), 1);
    cr_assert_eq(write(ends[1], pf_pointer_to(rig.memory), 1), -1);
}

Test(double_memory, frees_must_match_and_wait)
{
    cu.MemHostUnregister(rig.pinned);
    assert_breaches(BREACH_FREE);
    cu.MemFree(rig.memory + 256);
    assert_breaches(BREACH_FREE);
    copy_in(rig.stream);
    cu.MemFreeHost(rig.pinned);
    assert_breaches(BREACH_FREE);
    fetch(rig.stream);
    cu.MemFree(rig.memory);
    assert_breaches(BREACH_FREE);
    cu.MemFree(rig.memory);
    assert_breaches(BREACH_FREE);
}

Test(double_memory, registration_has_its_rules)
{
    pf_pages pages;
    cr_assert(pf_pages_map(&pages, PF_PAGE, NULL));
    uint8_t *base = pages.base;
    cu.MemHostRegister(base, PF_PAGE, 0);
    assert_breaches(BREACH_ARGUMENT);
    cu.MemHostRegister(base, PF_PAGE, CU_MEMHOSTREGISTER_PORTABLE);
    assert_breaches(0);
    cu.MemHostRegister(base + 1, 1, CU_MEMHOSTREGISTER_PORTABLE);
    assert_breaches(BREACH_RANGE);
    pf_pages_unmap(&pages);
    cu.MemHostUnregister(base);
    assert_breaches(BREACH_FREE);
}

Test(double_memory, the_steady_state_allocates_nothing)
{
    double_forbid_allocation(true);
    cu.MemAlloc(&rig.memory, 1);
    assert_breaches(BREACH_ALLOCATION);
    cu.EventCreate(&rig.event, 0);
    assert_breaches(BREACH_ALLOCATION);
}

Test(double_memory, whatever_is_left_is_a_leak)
{
    cu.MemFree(rig.memory);
    cu.MemFreeHost(rig.pinned);
    cu.MemFreeHost(rig.fetched);
    cu.StreamDestroy(rig.stream);
    cu.StreamDestroy(rig.other_stream);
    cu.EventDestroy(rig.event);
    double_check_leaks();
    assert_breaches(BREACH_LEAK);
    cu.DevicePrimaryCtxRelease(rig.device);
    double_check_leaks();
    assert_breaches(0);

    cu.DevicePrimaryCtxRetain(&rig.context, rig.device);
    cu.MemAlloc(&rig.memory, 1);
    cu.DevicePrimaryCtxRelease(rig.device);
    assert_breaches(BREACH_LEAK);
}

Test(double_memory, bytes_are_counted_and_run_out)
{
    rig_up((double_settings){.devices = 3, .memory = 3 * RIG_BYTES / 2});
    copy_in(rig.stream);
    CUdeviceptr memory;
    cr_assert_eq(cu.MemAlloc(&memory, RIG_BYTES), CUDA_ERROR_OUT_OF_MEMORY);
    push_device(2);
    cu.MemAlloc(&memory, 10);
    cu.MemFree(memory);

    double_counts counts = double_count();
    cr_assert_eq(counts.pinned_bytes, 2 * RIG_BYTES);
    cr_assert_eq(counts.device[0].bytes, RIG_BYTES);
    cr_assert_eq(counts.device[0].bytes_copied, RIG_BYTES);
    cr_assert(!counts.device[1].had_context && counts.device[2].had_context);
    cr_assert(counts.device[2].bytes == 0 && counts.device[2].peak_bytes == 10);
}
