#include "gpu.h"

#include <dlfcn.h>
#include <pthread.h>

enum { CUDA_11_3 = 11030, LEGACY_STREAM_FUNCTIONS = 1, NOT_FOUND = 500 };

/* As CUDA 11.3 declares them, so that the package builds without the toolkit. */
#define FUNCTIONS(X)                                                                               \
    X(GetErrorName, int result, const char **name)                                                 \
    X(DeviceGet, int *device, int ordinal)                                                         \
    X(DevicePrimaryCtxRetain, void **context, int device)                                          \
    X(DevicePrimaryCtxRelease, int device)                                                         \
    X(CtxPushCurrent, void *context)                                                               \
    X(CtxPopCurrent, void **context)                                                               \
    X(CtxSynchronize, void)                                                                        \
    X(MemAlloc, void **memory, size_t size)                                                        \
    X(MemFree, void *memory)                                                                       \
    X(MemcpyDtoDAsync, void *to, const void *from, size_t size, void *stream)

#define MEMBER(name, ...) int (*name)(__VA_ARGS__); // NOLINT(bugprone-macro-parentheses)
#define FIND(name, ...)                                                                            \
    &&find("cu" #name, (void **)&cu.name, CUDA_11_3, LEGACY_STREAM_FUNCTIONS) == 0 && cu.name

static struct {
    FUNCTIONS(MEMBER)
    bool loaded;
} cu;

static void load(void)
{
    void *driver = dlopen("libcuda.so.1", RTLD_NOW | RTLD_LOCAL);
    int (*find)(const char *name, void **function, int version, uint64_t flags) =
        driver ? dlsym(driver, "cuGetProcAddress") : NULL;
    cu.loaded = find FUNCTIONS(FIND);
}

static int retain(int ordinal, void **context)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load);
    int device;
    int result = cu.loaded ? cu.DeviceGet(&device, ordinal) : NOT_FOUND;
    return result ? result : cu.DevicePrimaryCtxRetain(context, device);
}

static void release(int ordinal)
{
    int device;
    if (cu.DeviceGet(&device, ordinal) == 0)
        cu.DevicePrimaryCtxRelease(device);
}

int gpu_enter(int ordinal)
{
    void *context;
    int result = retain(ordinal, &context);
    if (result)
        return result;
    result = cu.CtxPushCurrent(context);
    if (result)
        release(ordinal);
    return result;
}

void gpu_leave(int ordinal)
{
    void *context;
    cu.CtxPopCurrent(&context);
    release(ordinal);
}

int gpu_finish(void)
{
    return cu.CtxSynchronize();
}

static int fill(int ordinal, pinfeed_stream stream, const void *data, size_t size, void *copy)
{
    int copied = cu.MemcpyDtoDAsync(copy, data, size, stream);
    int finished = gpu_finish();
    if (copied || finished)
        return copied ? copied : finished;
    void *context; /* the block may outlive the loader, and would go with its context */
    return retain(ordinal, &context);
}

int gpu_copy(int ordinal, pinfeed_stream stream, const void *data, size_t size, void **copy)
{
    int result = gpu_enter(ordinal);
    if (result)
        return result;
    result = cu.MemAlloc(copy, size ? size : 1);
    if (!result) {
        result = fill(ordinal, stream, data, size, *copy);
        if (result)
            cu.MemFree(*copy);
    }
    gpu_leave(ordinal);
    return result;
}

void gpu_free(int ordinal, void *copy)
{
    if (gpu_enter(ordinal) != 0)
        return;
    gpu_finish();
    cu.MemFree(copy);
    release(ordinal);
    gpu_leave(ordinal);
}

const char *gpu_error_name(int result)
{
    const char *name;
    return cu.loaded && cu.GetErrorName(result, &name) == 0 ? name : "an unknown CUDA error";
}
