/* The driver functions that the double has: each one's name after "cu", and the version whose
 * signature it has. This list is kept apart from the library's, so that each checks the other. */
#pragma once

#include "tests/double/world.h"

#define DOUBLE_FUNCTIONS(X)                                                                        \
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
    X(DevicePrimaryCtxReset, 11000)                                                                \
    X(DevicePrimaryCtxSetFlags, 11000)                                                             \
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
    X(MemcpyDtoDAsync, 3020)                                                                       \
    X(StreamCreate, 2000)                                                                          \
    X(StreamDestroy, 4000)                                                                         \
    X(StreamGetCtx, 9020)                                                                          \
    X(StreamSynchronize, 2000)                                                                     \
    X(StreamIsCapturing, 10000)                                                                    \
    X(StreamBeginCapture, 10010)                                                                   \
    X(StreamEndCapture, 10000)                                                                     \
    X(GraphDestroy, 10000)                                                                         \
    X(StreamWaitEvent, 3020)                                                                       \
    X(EventCreate, 2000)                                                                           \
    X(EventDestroy, 4000)                                                                          \
    X(EventRecord, 2000)                                                                           \
    X(EventQuery, 2000)                                                                            \
    X(EventSynchronize, 2000)                                                                      \
    X(EventElapsedTime, 2000)                                                                      \
    X(ModuleLoadData, 2000)                                                                        \
    X(ModuleUnload, 2000)                                                                          \
    X(ModuleGetFunction, 2000)                                                                     \
    X(LaunchKernel, 4000)                                                                          \
    X(LaunchHostFunc, 10000)

/* The toolkit's own typedefs declare them, so a wrong signature does not compile. */
#define DECLARE(name, version) __typeof__(*(PFN_cu##name##_v##version)0) fake_##name;
DOUBLE_FUNCTIONS(DECLARE)
#undef DECLARE
