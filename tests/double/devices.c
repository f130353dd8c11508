/* The driver and its devices, as they are before any context. */
#include <stdio.h>

#include "tests/double/api.h"
#include "workers/base/size.h"

#define ERROR(name, meaning)                                                                       \
    {                                                                                              \
        name, #name, meaning                                                                       \
    }

static const struct known_error {
    CUresult result;
    const char *name, *meaning;
} known_errors[] = {
    ERROR(CUDA_ERROR_INVALID_VALUE, "invalid argument"),
    ERROR(CUDA_ERROR_OUT_OF_MEMORY, "out of memory"),
    ERROR(CUDA_ERROR_NOT_INITIALIZED, "not initialised"),
    ERROR(CUDA_ERROR_DEINITIALIZED, "the driver is shutting down"),
    ERROR(CUDA_ERROR_NO_BINARY_FOR_GPU, "no code for this GPU"),
    ERROR(CUDA_ERROR_JIT_COMPILER_NOT_FOUND, "no PTX compiler"),
    ERROR(CUDA_ERROR_UNSUPPORTED_PTX_VERSION, "the PTX is too new"),
    ERROR(CUDA_ERROR_JIT_COMPILATION_DISABLED, "the PTX compiler is turned off"),
    ERROR(CUDA_ERROR_NOT_READY, "not ready"),
    ERROR(CUDA_ERROR_ILLEGAL_ADDRESS, "an illegal address was used"),
    ERROR(CUDA_ERROR_NOT_SUPPORTED, "operation not supported"),
    ERROR(CUDA_ERROR_UNKNOWN, "unknown error"),
};

static const struct known_error *find_error(CUresult result)
{
    for (size_t i = 0; i < PF_COUNT(known_errors); i++) {
        if (known_errors[i].result == result)
            return &known_errors[i];
    }
    return NULL;
}

CUresult fake_GetErrorName(CUresult result, const char **name)
{
    const struct known_error *error = find_error(result);
    *name = error ? error->name : NULL;
    return error ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

CUresult fake_GetErrorString(CUresult result, const char **meaning)
{
    const struct known_error *error = find_error(result);
    *meaning = error ? error->meaning : NULL;
    return error ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

CUresult fake_Init(unsigned flags)
{
    if (begin_call("cuInit", BEFORE_INIT)) {
        if (flags != 0)
            breach(BREACH_ARGUMENT, "the flags must be 0");
        else if (world.settings.devices <= 0)
            refuse(CUDA_ERROR_NO_DEVICE);
        else
            world.initialised = true;
    }
    return end_call();
}

CUresult fake_DriverGetVersion(int *version)
{
    if (begin_call("cuDriverGetVersion", BEFORE_INIT))
        *version = world.settings.driver_version;
    return end_call();
}

CUresult fake_DeviceGetCount(int *count)
{
    if (begin_call("cuDeviceGetCount", 0))
        *count = world.settings.devices;
    return end_call();
}

CUresult fake_DeviceGet(CUdevice *device, int ordinal)
{
    if (begin_call("cuDeviceGet", 0)) {
        if (ordinal < 0 || ordinal >= world.settings.devices)
            refuse(CUDA_ERROR_INVALID_DEVICE);
        else
            *device = FIRST_DEVICE_HANDLE + ordinal;
    }
    return end_call();
}

context *context_of(CUdevice device)
{
    int ordinal = device - FIRST_DEVICE_HANDLE;
    if (ordinal >= 0 && ordinal < world.settings.devices)
        return &world.contexts[ordinal];
    breach(BREACH_HANDLE, "%d did not come from cuDeviceGet", device);
    return NULL;
}

/* The library marks figures as simulated when it sees this name. */
CUresult fake_DeviceGetName(char *name, int size, CUdevice device)
{
    if (begin_call("cuDeviceGetName", 0) && context_of(device))
        snprintf(name, size, "Simulated GPU");
    return end_call();
}

/* No machine has this domain, so nothing is read from a real device's files. */
CUresult fake_DeviceGetPCIBusId(char *id, int size, CUdevice device)
{
    if (begin_call("cuDeviceGetPCIBusId", 0) && context_of(device))
        snprintf(id, size, "FFFF:%02X:00.0", device - FIRST_DEVICE_HANDLE);
    return end_call();
}
