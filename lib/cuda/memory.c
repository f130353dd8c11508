/* Pinned and device memory, and copies between them. */
#include "lib/cuda/context.h"

bool pf_device_memory(pf_device *device, size_t *free, size_t *total, pinfeed_error *err)
{
    pf_visit visit;
    return pf_enter(device, &visit, err) &&
           pf_leave(&visit, "cuMemGetInfo", device->cu.MemGetInfo(free, total), err);
}

bool pf_device_pin(pf_device *device, void *base, size_t size, pinfeed_error *err)
{
    pf_visit visit;
    if (!pf_enter(device, &visit, err))
        return false;
    CUresult result = device->cu.MemHostRegister(base, size, CU_MEMHOSTREGISTER_PORTABLE);
    if (pf_leave(&visit, "cuMemHostRegister", result, err))
        return true;
    if (result == CUDA_SUCCESS)
        pf_device_unpin(device, base);
    if (result == CUDA_ERROR_OUT_OF_MEMORY)
        return pf_fail(err, PINFEED_ERROR_MEMORY,
                       "cuMemHostRegister cannot pin %zu bytes of host memory", size);
    return false;
}

void pf_device_unpin(pf_device *device, void *base)
{
    pf_visit visit;
    if (!device || !base || !pf_enter_quietly(device, &visit))
        return;
    pf_settle(device);
    device->cu.MemHostUnregister(base);
    pf_leave_quietly(&visit);
}

static void explain_shortage(pf_device *device, size_t size, pinfeed_error *err)
{
    size_t free, total;
    if (pf_device_memory(device, &free, &total, NULL))
        pf_error_set(err, PINFEED_ERROR_MEMORY,
                     "GPU %d: cuMemAlloc has no room for %zu bytes; %zu of %zu are free",
                     device->ordinal, size, free, total);
    else
        pf_error_set(err, PINFEED_ERROR_MEMORY, "GPU %d: cuMemAlloc has no room for %zu bytes",
                     device->ordinal, size);
}

void *pf_device_alloc(pf_device *device, size_t size, pinfeed_error *err)
{
    pf_visit visit;
    if (!pf_enter(device, &visit, err))
        return NULL;
    CUdeviceptr address = 0;
    CUresult result = device->cu.MemAlloc(&address, size);
    if (pf_leave(&visit, "cuMemAlloc", result, err))
        return pf_pointer_to(address);
    if (result == CUDA_SUCCESS)
        pf_device_free(device, pf_pointer_to(address));
    if (result == CUDA_ERROR_OUT_OF_MEMORY)
        explain_shortage(device, size, err);
    return NULL;
}

void pf_device_free(pf_device *device, void *memory)
{
    pf_visit visit;
    if (!device || !memory || !pf_enter_quietly(device, &visit))
        return;
    pf_settle(device);
    device->cu.MemFree(pf_address_of(memory));
    pf_leave_quietly(&visit);
}

bool pf_device_copy(pf_device *device, void *to, const void *from, size_t size, pinfeed_error *err)
{
    if (size == 0)
        return true;
    pf_visit visit;
    return pf_enter(device, &visit, err) &&
           pf_leave(&visit, "cuMemcpyHtoDAsync",
                    device->cu.MemcpyHtoDAsync(pf_address_of(to), from, size, device->stream), err);
}

bool pf_stream_fetch(pf_device *device, pinfeed_stream stream, void *to, const void *from,
                     size_t size, pinfeed_error *err)
{
    if (size == 0)
        return true;
    pf_visit visit;
    return pf_enter(device, &visit, err) &&
           pf_leave(&visit, "cuMemcpyDtoHAsync",
                    device->cu.MemcpyDtoHAsync(to, pf_address_of(from), size, stream), err);
}
