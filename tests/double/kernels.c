/* Modules, launches and host functions. */
#include "tests/double/kernels.h"

#include <stdio.h>
#include <stdlib.h>

#include "tests/double/api.h"

enum { MAX_ENTRIES = 16 };

typedef struct CUfunc_st {
    CUmodule module;
    char name[64];
    size_t argument_size; /* as nvcc laid it out */
    unsigned most_threads;
} entry;

typedef struct CUmod_st {
    resource resource;
    entry entries[MAX_ENTRIES];
} module;

static known_kernel *known_kernels; /* complete before main */

void add_kernel(known_kernel *kernel)
{
    kernel->next = known_kernels;
    known_kernels = kernel;
}

static int number_after(const char *ptx, const char *words)
{
    const char *found = strstr(ptx, words);
    return found ? (int)(strtod(found + strlen(words), NULL) * 10 + 0.5) : -1;
}

static void read_entries(module *loaded, const char *ptx)
{
    for (int i = 0; i < MAX_ENTRIES && (ptx = strstr(ptx, ".entry ")); i++, ptx++) {
        char head[512] = "";
        sscanf(ptx, "%511[^{]", head);
        int array = number_after(head, "_param_0[");
        int threads = number_after(head, ".maxntid ");
        loaded->entries[i] = (entry){loaded, "", array < 0 ? sizeof(uint64_t) : (size_t)array / 10,
                                     threads < 0 ? MOST_BLOCK_THREADS : threads / 10};
        sscanf(head, ".entry %63[a-z0-9_]", loaded->entries[i].name);
    }
}

static void load_module(CUmodule *loaded, const char *ptx)
{
    int version = number_after(ptx, ".version ");
    int target = number_after(ptx, ".target sm_") / 10;
    if (version < 0 || !strstr(ptx, ".entry ")) {
        refuse(CUDA_ERROR_INVALID_IMAGE);
    } else if (version > world.settings.newest_ptx) {
        refuse(CUDA_ERROR_UNSUPPORTED_PTX_VERSION);
    } else if (target > world.settings.capability) {
        refuse(CUDA_ERROR_NO_BINARY_FOR_GPU);
    } else {
        *loaded = add_resource(MODULE, sizeof(module));
        read_entries(*loaded, ptx);
    }
}

CUresult fake_ModuleLoadData(CUmodule *loaded, const void *image)
{
    if (begin_call("cuModuleLoadData", IN_CONTEXT | ALLOCATES | UNSAFE_IN_CAPTURE))
        load_module(loaded, image);
    return end_call();
}

static module *own_module(const void *handle)
{
    module *found = find_resource(handle, MODULE);
    return found && check_current(found->resource.context) ? found : NULL;
}

CUresult fake_ModuleUnload(CUmodule handle)
{
    if (begin_call("cuModuleUnload", IN_CONTEXT | GIVES_BACK | UNSAFE_IN_CAPTURE) &&
        own_module(handle)) {
        for (const work *job = world.queue; job; job = job->next) {
            if (job->module == handle)
                breach(BREACH_FREE, "%s may still be running", job->name);
        }
        remove_resource(&handle->resource);
    }
    return end_call();
}

CUresult fake_ModuleGetFunction(CUfunction *function, CUmodule handle, const char *name)
{
    if (begin_call("cuModuleGetFunction", IN_CONTEXT) && own_module(handle)) {
        int i = 0;
        while (i < MAX_ENTRIES && strcmp(name, handle->entries[i].name) != 0)
            i++;
        if (i < MAX_ENTRIES)
            *function = &handle->entries[i];
        else
            refuse(CUDA_ERROR_NOT_FOUND);
    }
    return end_call();
}

static bool is_own_function(const entry *function)
{
    for (resource *each = world.resources; each; each = each->next) {
        if (each->kind == MODULE && (uintptr_t)function - (uintptr_t)each < sizeof(module))
            return own_module(each);
    }
    breach(BREACH_HANDLE, "%p is not a kernel", (const void *)function);
    return false;
}

static void add_use(launch *call, use *uses, void *pointer, size_t size, size_t alignment)
{
    uintptr_t address;
    memcpy(&address, pointer, sizeof address);
    use found = {0};
    if (size > 0 && address % alignment != 0) {
        breach(BREACH_RANGE, "%s is given an address that is not aligned", call->work.name);
        call->refused = true;
    } else if (size > 0 && !use_device_memory(&found, address, size, call->context)) {
        call->refused = true;
    }
    memcpy(pointer, &found.bytes, sizeof found.bytes);
    for (int i = 0; i < MAX_USES; i++) {
        if (!uses[i].block) {
            uses[i] = found;
            return;
        }
    }
    abort();
}

void kernel_reads(launch *call, void *pointer, size_t size, size_t alignment)
{
    add_use(call, call->work.reads, pointer, size, alignment);
}

void kernel_writes(launch *call, void *pointer, size_t size, size_t alignment)
{
    add_use(call, call->work.writes, pointer, size, alignment);
}

static void launch_known(stream *on, const entry *function, launch *call, const void *job)
{
    const known_kernel *kernel = known_kernels;
    while (kernel && strcmp(kernel->name, function->name) != 0)
        kernel = kernel->next;
    if (!kernel || kernel->job_size != function->argument_size) {
        breach(BREACH_ABI, "the host knows no %s that takes %zu bytes", function->name,
               function->argument_size);
        return;
    }
    call->work.name = kernel->name;
    call->work.run = kernel->run;
    kernel->declare(call, memcpy(call->work.arguments, job, kernel->job_size));
    if (!call->refused)
        enqueue(on, &call->work, 0, false);
}

static bool fits_any_gpu(dim3 grid, dim3 threads, unsigned most_threads)
{
    return grid.x >= 1 && grid.x <= INT32_MAX && grid.y >= 1 && grid.y <= 65535 && grid.z == 1 &&
           threads.x >= 1 && threads.x <= most_threads && threads.y == 1 && threads.z == 1;
}

CUresult fake_LaunchKernel(CUfunction function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                           unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared,
                           CUstream handle, void **arguments, void **extra)
{
    stream *on = begin_call("cuLaunchKernel", IN_CONTEXT) ? usable_stream(handle) : NULL;
    if (!on || !is_own_function(function))
        return end_call();
    launch call = {.context = on->context};
    call.work =
        (work){.name = "the spin kernel", .module = function->module, grid_x, grid_y, block_x};
    if (!fits_any_gpu((dim3){grid_x, grid_y, grid_z}, (dim3){block_x, block_y, block_z},
                      function->most_threads) ||
        shared || extra)
        breach(BREACH_ARGUMENT, "the shape of the launch is out of range");
    else if (strcmp(function->name, "pinfeed_spin") == 0)
        enqueue(on, &call.work, *(int64_t *)arguments[0], false);
    else
        launch_known(on, function, &call, arguments[0]);
    return end_call();
}

typedef struct callback {
    CUhostFn function;
    void *user;
} callback;

static void run_callback(const work *job)
{
    callback call;
    memcpy(&call, job->arguments, sizeof call);
    if (job->stream->context->sticky_error)
        return;
    this_thread.in_callback = true;
    call.function(call.user);
    this_thread.in_callback = false;
}

CUresult fake_LaunchHostFunc(CUstream handle, CUhostFn function, void *user)
{
    stream *on = begin_call("cuLaunchHostFunc", IN_CONTEXT) ? usable_stream(handle) : NULL;
    work job = {.name = "a host function", .run = run_callback};
    memcpy(job.arguments, &(callback){function, user}, sizeof(callback));
    if (on)
        enqueue(on, &job, 0, false);
    return end_call();
}
