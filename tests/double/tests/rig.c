#include "tests/double/tests/rig.h"

#include <dlfcn.h>

pf_driver cu;
struct rig rig;

void rig_up(double_settings settings)
{
    settings.collect = true;
    double_reset(&settings);
    pinfeed_error err;
    cr_assert(pf_driver_load(&cu, &err), "%s", err.message);
    cu.DeviceGet(&rig.device, 0);
    cu.DevicePrimaryCtxRetain(&rig.context, rig.device);
    cu.CtxPushCurrent(rig.context);
    cu.StreamCreate(&rig.stream, CU_STREAM_NON_BLOCKING);
    cu.StreamCreate(&rig.other_stream, CU_STREAM_NON_BLOCKING);
    cu.EventCreate(&rig.event, CU_EVENT_BLOCKING_SYNC);
    cu.MemHostAlloc((void **)&rig.pinned, RIG_BYTES, CU_MEMHOSTALLOC_PORTABLE);
    cu.MemHostAlloc((void **)&rig.fetched, RIG_BYTES, CU_MEMHOSTALLOC_PORTABLE);
    cu.MemAlloc(&rig.memory, RIG_BYTES);
    assert_breaches(0);
}

void rig_up_plainly(void)
{
    rig_up((double_settings){.devices = 2});
}

void rig_down(void)
{
    double_reset(NULL);
}

void *look_up(const char *name, int version)
{
    PFN_cuGetProcAddress_v11030 get =
        (PFN_cuGetProcAddress_v11030)dlsym(RTLD_DEFAULT, "cuGetProcAddress");
    void *function;
    get(name, &function, version, CU_GET_PROC_ADDRESS_LEGACY_STREAM);
    return function;
}

void push_device(int ordinal)
{
    CUdevice device;
    CUcontext context;
    cu.DeviceGet(&device, ordinal);
    cu.DevicePrimaryCtxRetain(&context, device);
    cr_assert_eq(cu.CtxPushCurrent(context), CUDA_SUCCESS);
}

void copy_in(CUstream stream)
{
    cu.MemcpyHtoDAsync(rig.memory, rig.pinned, RIG_BYTES, stream);
}

void fetch(CUstream stream)
{
    cu.MemcpyDtoHAsync(rig.fetched, rig.memory, RIG_BYTES, stream);
}

void finish(CUstream stream)
{
    cr_assert_eq(cu.EventRecord(rig.event, stream), CUDA_SUCCESS);
    cr_assert_eq(cu.EventSynchronize(rig.event), CUDA_SUCCESS);
}

void assert_breaches_at(unsigned expected, int line)
{
    const char *first;
    unsigned found = double_breaches(&first);
    cr_assert_eq(found, expected, "line %d: breaches %#x, not %#x (%s)", line, found, expected,
                 first);
}
