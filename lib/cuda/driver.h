/* The CUDA driver, found at run time, as a table of typed functions. */
#pragma once

#include <cuda.h>
#include <cudaTypedefs.h>

#include "workers/base/error.h"

/* Every function is asked for as it was in CUDA 11.3, the first release with cuGetProcAddress.
 * Asking for a later one would change signatures under us. */
enum { PF_DRIVER_VERSION = 11030 };

/* Each function's name after "cu", and the release that gave it the signature it had in 11.3. */
#define PF_DRIVER_FUNCTIONS(X)                                                                     \
    X(GetErrorName, 6000)                                                                          \
    X(GetErrorString, 6000)                                                                        \
    X(Init, 2000)                                                                                  \
    X(DriverGetVersion, 2020)                                                                      \
    X(DeviceGetCount, 2000)                                                                        \
    X(DeviceGet, 2000)                                                                             \
    X(DeviceGetName, 2000)                                                                         \
    X(DeviceGetPCIBusId, 4010)                                                                     \
    X(DevicePrimaryCtxRetain, 7000)                                                                \
    X(DevicePrimaryCtxRelease, 11000)                                                              \
    X(CtxGetCurrent, 4000)                                                                         \
    X(CtxGetDevice, 2000)                                                                          \
    X(CtxPushCurrent, 4000)                                                                        \
    X(CtxPopCurrent, 4000)                                                                         \
    X(CtxSynchronize, 2000)                                                                        \
    X(ThreadExchangeStreamCaptureMode, 10010)                                                      \
    X(MemGetInfo, 3020)                                                                            \
    X(MemAlloc, 3020)                                                                              \
    X(MemFree, 3020)                                                                               \
    X(MemHostAlloc, 2020)                                                                          \
    X(MemFreeHost, 2000)                                                                           \
    X(MemHostRegister, 6050)                                                                       \
    X(MemHostUnregister, 4000)                                                                     \
    X(MemcpyHtoDAsync, 3020)                                                                       \
    X(MemcpyDtoHAsync, 3020)                                                                       \
    X(StreamCreate, 2000)                                                                          \
    X(StreamDestroy, 4000)                                                                         \
    X(StreamWaitEvent, 3020)                                                                       \
    X(StreamIsCapturing, 10000)                                                                    \
    X(StreamGetCtx, 9020)                                                                          \
    X(EventCreate, 2000)                                                                           \
    X(EventDestroy, 4000)                                                                          \
    X(EventRecord, 2000)                                                                           \
    X(EventSynchronize, 2000)                                                                      \
    X(EventElapsedTime, 2000)                                                                      \
    X(ModuleLoadData, 2000)                                                                        \
    X(ModuleUnload, 2000)                                                                          \
    X(ModuleGetFunction, 2000)                                                                     \
    X(LaunchKernel, 4000)

#define PF_DRIVER_MEMBER(name, version) PFN_cu##name##_v##version name;

typedef struct pf_driver {
    PF_DRIVER_FUNCTIONS(PF_DRIVER_MEMBER)
    int device_count;
} pf_driver;

/* Fills the table and initialises the driver, which makes no context. It is cheap to repeat, and
 * there is nothing to undo. It fails with what is missing unless there is at least one GPU. */
bool pf_driver_load(pf_driver *cu, pinfeed_error *err);

/* True for CUDA_SUCCESS; otherwise a PINFEED_ERROR_DEVICE that names `call` and the result. */
bool pf_driver_check(const pf_driver *cu, const char *call, CUresult result, pinfeed_error *err);

/* The driver's handle for an ordinal; fails if there is no such GPU. */
bool pf_driver_device(const pf_driver *cu, int ordinal, CUdevice *handle, pinfeed_error *err);

/* The driver has device addresses as integers, and everyone else has them as pointers. */
static inline CUdeviceptr pf_address_of(const void *pointer)
{
    return (CUdeviceptr)(uintptr_t)pointer;
}

static inline void *pf_pointer_to(CUdeviceptr address)
{
    return (void *)(uintptr_t)address; // NOLINT(performance-no-int-to-ptr)
}
