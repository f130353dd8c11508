#include "lib/cuda/context.h"

#include <unistd.h>

static bool check(pf_device *device, const char *call, CUresult result, pinfeed_error *err)
{
    if (pf_driver_check(&device->cu, call, result, err))
        return true;
    pf_device_distrust(device);
    return pf_fail_in(err, "GPU %d", device->ordinal);
}

/* Takes both steps even if one fails, for the sake of those who carry on regardless. */
static bool switch_in(pf_device *device, pf_visit *visit, pinfeed_error *err)
{
    *visit = (pf_visit){.device = device, .mode = CU_STREAM_CAPTURE_MODE_RELAXED};
    visit->exchanged = check(device, "cuThreadExchangeStreamCaptureMode",
                             device->cu.ThreadExchangeStreamCaptureMode(&visit->mode), err);
    visit->pushed =
        check(device, "cuCtxPushCurrent", device->cu.CtxPushCurrent(device->context), err);
    return visit->exchanged && visit->pushed;
}

static bool switch_out(pf_visit *visit, pinfeed_error *err)
{
    pf_device *device = visit->device;
    CUcontext ours;
    bool popped =
        !visit->pushed || check(device, "cuCtxPopCurrent", device->cu.CtxPopCurrent(&ours), err);
    bool restored =
        !visit->exchanged || check(device, "cuThreadExchangeStreamCaptureMode",
                                   device->cu.ThreadExchangeStreamCaptureMode(&visit->mode), err);
    return popped && restored;
}

bool pf_enter(pf_device *device, pf_visit *visit, pinfeed_error *err)
{
    if (device->process != getpid())
        return pf_fail(err, PINFEED_ERROR_DEVICE,
                       "GPU %d was opened before fork(), and CUDA does not work in the child",
                       device->ordinal);
    if (switch_in(device, visit, err))
        return true;
    switch_out(visit, NULL);
    return false;
}

bool pf_leave(pf_visit *visit, const char *call, CUresult result, pinfeed_error *err)
{
    bool succeeded = check(visit->device, call, result, err);
    return switch_out(visit, succeeded ? err : NULL) && succeeded;
}

bool pf_enter_quietly(pf_device *device, pf_visit *visit)
{
    if (device->process != getpid())
        return false;
    switch_in(device, visit, NULL);
    return true;
}

void pf_leave_quietly(pf_visit *visit)
{
    switch_out(visit, NULL);
}

void pf_device_distrust(pf_device *device)
{
    atomic_store(&device->distrusted, true);
}

void pf_device_settle(pf_device *device)
{
    pf_visit visit;
    if (!atomic_load(&device->distrusted) || !pf_enter_quietly(device, &visit))
        return;
    if (visit.pushed)
        device->cu.CtxSynchronize();
    pf_leave_quietly(&visit);
}
