#include "lib/cuda/driver.h"

#include <dlfcn.h>
#include <string.h>

#include "workers/base/size.h"

#define DRIVER_LIBRARY "libcuda.so.1"
#define ENTRY(name, version) {"cu" #name, offsetof(pf_driver, name)},

static const struct {
    const char *name;
    size_t offset;
} entries[] = {PF_DRIVER_FUNCTIONS(ENTRY)};

bool pf_driver_check(const pf_driver *cu, const char *call, CUresult result, pinfeed_error *err)
{
    if (result == CUDA_SUCCESS)
        return true;
    const char *name = NULL;
    const char *meaning = NULL;
    if (cu->GetErrorName(result, &name) != CUDA_SUCCESS ||
        cu->GetErrorString(result, &meaning) != CUDA_SUCCESS)
        return pf_fail(err, PINFEED_ERROR_DEVICE, "%s failed with CUDA error %d", call, result);
    return pf_fail(err, PINFEED_ERROR_DEVICE, "%s failed with %s (%s)", call, name, meaning);
}

static bool fail_as_stub(pinfeed_error *err)
{
    return pf_fail(err, PINFEED_ERROR_DEVICE,
                   DRIVER_LIBRARY " is the CUDA Toolkit's stub, not the NVIDIA driver; take the "
                                  "stubs folder out of LD_LIBRARY_PATH");
}

static bool fail_as_old(const char *function, pinfeed_error *err)
{
    return pf_fail(err, PINFEED_ERROR_DEVICE,
                   "the NVIDIA driver has no %s; upgrade it to 465 (CUDA 11.3) or later", function);
}

/* Names exported without a suffix have their oldest signatures, with 32-bit sizes, so only
 * cuGetProcAddress itself comes from dlsym. The driver does not survive being unloaded. */
static bool fill_table(pf_driver *cu, pinfeed_error *err)
{
    void *library = dlopen(DRIVER_LIBRARY, RTLD_NOW | RTLD_LOCAL);
    if (!library)
        return pf_fail(err, PINFEED_ERROR_DEVICE,
                       "the NVIDIA driver is not installed, or is not visible here (%s)",
                       dlerror());
    PFN_cuGetProcAddress_v11030 look_up =
        (PFN_cuGetProcAddress_v11030)dlsym(library, "cuGetProcAddress");
    if (!look_up)
        return fail_as_old("cuGetProcAddress", err);

    for (size_t i = 0; i < PF_COUNT(entries); i++) {
        void *function = NULL;
        CUresult result = look_up(entries[i].name, &function, PF_DRIVER_VERSION,
                                  CU_GET_PROC_ADDRESS_LEGACY_STREAM);
        if (result == CUDA_ERROR_STUB_LIBRARY)
            return fail_as_stub(err);
        if (result != CUDA_SUCCESS || !function)
            return fail_as_old(entries[i].name, err);
        memcpy((char *)cu + entries[i].offset, &function, sizeof function);
    }
    return true;
}

static bool fail_without_gpu(pinfeed_error *err)
{
    return pf_fail(err, PINFEED_ERROR_DEVICE,
                   "the NVIDIA driver finds no GPU; see nvidia-smi and CUDA_VISIBLE_DEVICES");
}

static bool initialise(const pf_driver *cu, pinfeed_error *err)
{
    CUresult result = cu->Init(0);
    switch (result) {
    case CUDA_ERROR_STUB_LIBRARY:
        return fail_as_stub(err);
    case CUDA_ERROR_NO_DEVICE:
        return fail_without_gpu(err);
    case CUDA_ERROR_NOT_INITIALIZED:
        return pf_fail(err, PINFEED_ERROR_DEVICE,
                       "cuInit failed with CUDA_ERROR_NOT_INITIALIZED, as it does in a child of "
                       "fork() once the parent has used CUDA; fork first, or exec");
    default:
        return pf_driver_check(cu, "cuInit", result, err);
    }
}

bool pf_driver_load(pf_driver *cu, pinfeed_error *err)
{
    if (!fill_table(cu, err) || !initialise(cu, err) ||
        !pf_driver_check(cu, "cuDeviceGetCount", cu->DeviceGetCount(&cu->device_count), err))
        return false;
    return cu->device_count > 0 || fail_without_gpu(err);
}

bool pf_driver_device(const pf_driver *cu, int ordinal, CUdevice *handle, pinfeed_error *err)
{
    if (ordinal < 0 || ordinal >= cu->device_count)
        return pf_fail(err, PINFEED_ERROR_DEVICE,
                       "there is no GPU %d: the driver finds %d, numbered from 0", ordinal,
                       cu->device_count);
    return pf_driver_check(cu, "cuDeviceGet", cu->DeviceGet(handle, ordinal), err);
}
