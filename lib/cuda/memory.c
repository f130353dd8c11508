/* Pinned and device memory, and copies between them. */
#include "lib/cuda/context.h"

bool pf_device_memory(pf_device *device, size_t *free, size_t *total, pinfeed_error *err)
{
    pf_visit visit;
    return pf_enter(device, &visit, err) &&
           pf_leave(&visit, "cuMemGetInfo", device->cu.MemGetInfo(free, total), err);
}

static void explain_pinning(const char *call, CUresult result, size_t size, pinfeed_error *err)
{
    if (result == CUDA_ERROR_OUT_OF_MEMORY)
        pf_error_set(err, PINFEED_ERROR_MEMORY, "%s cannot pin %zu bytes of host memory", call,
                     size);
}

/* Our arguments are sound, so each of these says that the system cannot do it. */
static bool means_unsupported(CUresult result)
{
    return result == CUDA_ERROR_NOT_SUPPORTED || result == CUDA_ERROR_NOT_PERMITTED ||
           result == CUDA_ERROR_OPERATING_SYSTEM || result == CUDA_ERROR_INVALID_VALUE;
}

pf_pinning pf_device_pin(pf_device *device, void *base, size_t size, pinfeed_error *err)
{
    pf_visit visit;
    if (!pf_enter(device, &visit, err))
        return PF_PINNING_FAILED;
    CUresult result = device->cu.MemHostRegister(base, size, CU_MEMHOSTREGISTER_PORTABLE);
    bool unsupported = means_unsupported(result);
    if (pf_leave(&visit, "cuMemHostRegister", unsupported ? CUDA_SUCCESS : result, err))
        return pf_driver_check(&device->cu, "cuMemHostRegister", result, err)
                   ? PF_PINNED
                   : PF_PINNING_UNSUPPORTED;
    if (result == CUDA_SUCCESS)
        pf_device_unpin(device, base);
    explain_pinning("cuMemHostRegister", result, size, err);
    return PF_PINNING_FAILED;
}

void pf_device_unpin(pf_device *device, void *base)
{
    pf_visit visit;
    if (!device || !base || !pf_enter_quietly(device, &visit))
        return;
    pf_device_settle(device);
    device->cu.MemHostUnregister(base);
    pf_leave_quietly(&visit);
}

void *pf_device_alloc_pinned(pf_device *device, size_t size, pinfeed_error *err)
{
    pf_visit visit;
    if (!pf_enter(device, &visit, err))
        return NULL;
    void *memory = NULL;
    CUresult result = device->cu.MemHostAlloc(&memory, size, CU_MEMHOSTALLOC_PORTABLE);
    if (pf_leave(&visit, "cuMemHostAlloc", result, err))
        return memory;
    if (result == CUDA_SUCCESS)
        pf_device_free_pinned(device, memory);
    explain_pinning("cuMemHostAlloc", result, size, err);
    return NULL;
}

void pf_device_free_pinned(pf_device *device, void *memory)
{
    pf_visit visit;
    if (!device || !memory || !pf_enter_quietly(device, &visit))
        return;
    pf_device_settle(device);
    device->cu.MemFreeHost(memory);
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
    pf_device_settle(device);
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
