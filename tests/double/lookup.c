/* The exported symbols: cuGetProcAddress, and traps under the names of old signatures. */
#include <string.h>

#include "tests/double/api.h"
#include "workers/base/size.h"

#define EXPORTED_AS(symbol) __asm__(symbol) __attribute__((visibility("default")))
#define ENTRY(name, version) {"cu" #name, version, (void *)fake_##name},

static CUresult trap(void)
{
    begin_control("a driver function");
    breach(BREACH_ABI, "this version of it has another signature or meaning");
    return end_call();
}

/* Asking for a version gives the newest entry that is no newer. */
static const struct {
    const char *name;
    int version;
    void *function;
} entries[] = {{"cuCtxGetDevice", 13000, (void *)trap},
               {"cuCtxPopCurrent", 2000, (void *)trap},
               {"cuCtxPushCurrent", 2000, (void *)trap},
               {"cuCtxSynchronize", 13000, (void *)trap},
               {"cuDevicePrimaryCtxRelease", 7000, (void *)trap},
               {"cuEventDestroy", 2000, (void *)trap},
               {"cuEventElapsedTime", 12080, (void *)trap},
               {"cuMemAlloc", 2000, (void *)trap},
               {"cuMemFree", 2000, (void *)trap},
               {"cuMemGetInfo", 2000, (void *)trap},
               {"cuMemHostRegister", 4000, (void *)trap},
               {"cuMemcpyDtoDAsync", 2000, (void *)trap},
               {"cuMemcpyDtoHAsync", 2000, (void *)trap},
               {"cuMemcpyHtoDAsync", 2000, (void *)trap},
               {"cuStreamDestroy", 2000, (void *)trap},
               {"cuStreamGetCtx", 12050, (void *)trap},
               DOUBLE_FUNCTIONS(ENTRY)};

static void *find_function(const char *name, int version)
{
    if (world.settings.missing && strcmp(name, world.settings.missing) == 0)
        return NULL;
    void *function = NULL;
    int newest = 0;
    for (size_t i = 0; i < PF_COUNT(entries); i++) {
        if (entries[i].version <= version && entries[i].version > newest &&
            strcmp(entries[i].name, name) == 0) {
            function = entries[i].function;
            newest = entries[i].version;
        }
    }
    return function;
}

CUresult look_up(const char *name, void **function, int version, cuuint64_t flags)
    EXPORTED_AS("cuGetProcAddress");

CUresult look_up(const char *name, void **function, int version, cuuint64_t flags)
{
    begin_control("cuGetProcAddress");
    *function = NULL;
    if (flags != CU_GET_PROC_ADDRESS_LEGACY_STREAM)
        breach(BREACH_ABI, "ask for the functions in which stream 0 is the legacy stream");
    else if (version > world.settings.driver_version)
        refuse(CUDA_ERROR_INVALID_VALUE);
    else
        *function = find_function(name, version);
    return end_call();
}

/* What dlsym finds under these names in a real driver is not what cuda.h declares. */
#define OLD_EXPORT(name)                                                                           \
    CUresult old_##name(void) EXPORTED_AS("cu" #name) __attribute__((alias("trap")))

OLD_EXPORT(CtxPopCurrent);
OLD_EXPORT(CtxPushCurrent);
OLD_EXPORT(DevicePrimaryCtxRelease);
OLD_EXPORT(EventDestroy);
OLD_EXPORT(MemAlloc);
OLD_EXPORT(MemFree);
OLD_EXPORT(MemGetInfo);
OLD_EXPORT(MemHostRegister);
OLD_EXPORT(MemcpyDtoDAsync);
OLD_EXPORT(MemcpyDtoHAsync);
OLD_EXPORT(MemcpyHtoDAsync);
OLD_EXPORT(StreamDestroy);
