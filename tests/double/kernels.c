/* Modules, the library's two kernels, and host functions. The PTX is read only for its header and
 * its entry: what runs is the kernel's source, compiled here as C, once for each thread. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tests/double/api.h"

typedef struct extent {
    unsigned x, y, z;
} extent;

/* CUDA's built-in variables; like everything else, they are under the lock. */
static extent gridDim, blockDim, blockIdx, threadIdx;

#include "workers/kernels/device/convert_kernel.cu"

typedef struct CUmod_st {
    resource resource;
    char entry[64];
    size_t argument_size; /* as nvcc laid it out */
} module;

typedef struct conversion {
    pf_convert_job job;
    extent grid, block;
} conversion;

_Static_assert(sizeof(conversion) <= sizeof(((work *)0)->arguments), "the arguments must fit");

static int number_after(const char *ptx, const char *words)
{
    const char *found = strstr(ptx, words);
    return found ? (int)(strtod(found + strlen(words), NULL) * 10 + 0.5) : -1;
}

static void load_module(CUmodule *loaded, const char *ptx)
{
    int version = number_after(ptx, ".version ");
    int target = number_after(ptx, ".target sm_") / 10;
    const char *entry = strstr(ptx, ".entry ");
    if (version < 0 || !entry) {
        refuse(CUDA_ERROR_INVALID_IMAGE);
    } else if (version > world.settings.newest_ptx) {
        refuse(CUDA_ERROR_UNSUPPORTED_PTX_VERSION);
    } else if (target > world.settings.capability) {
        refuse(CUDA_ERROR_NO_BINARY_FOR_GPU);
    } else {
        *loaded = add_resource(MODULE, sizeof(module));
        sscanf(entry, ".entry %63[a-z_]", (*loaded)->entry);
        int array = number_after(entry, "_param_0[");
        (*loaded)->argument_size = array < 0 ? sizeof(uint64_t) : (size_t)array / 10;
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

/* A module has one function, so one handle serves for both. */
CUresult fake_ModuleGetFunction(CUfunction *function, CUmodule handle, const char *name)
{
    if (begin_call("cuModuleGetFunction", IN_CONTEXT) && own_module(handle)) {
        if (strcmp(name, handle->entry) == 0)
            *function = (CUfunction)handle;
        else
            refuse(CUDA_ERROR_NOT_FOUND);
    }
    return end_call();
}

static void run_conversion(const work *job)
{
    conversion launch;
    memcpy(&launch, job->arguments, sizeof launch);
    launch.job.from = job->reads.bytes;
    launch.job.to = job->writes.bytes;
    gridDim = launch.grid;
    blockDim = launch.block;
    for (blockIdx.y = 0; blockIdx.y < gridDim.y; blockIdx.y++) {
        for (blockIdx.x = 0; blockIdx.x < gridDim.x; blockIdx.x++) {
            for (threadIdx.x = 0; threadIdx.x < blockDim.x; threadIdx.x++)
                pinfeed_convert(launch.job);
        }
    }
    job->writes.bytes[job->writes.size - 1] ^= world.settings.wrong_kernel;
}

static void launch_conversion(stream *on, CUmodule code, conversion launch, const void *argument)
{
    if (code->argument_size != sizeof launch.job) {
        breach(BREACH_ABI, "the kernel takes %zu bytes, and the host gives %zu",
               code->argument_size, sizeof launch.job);
        return;
    }
    memcpy(&launch.job, argument, sizeof launch.job);
    size_t values = launch.job.images * launch.job.pixels * launch.job.channels;
    size_t element = launch.job.dtype == PINFEED_F32 ? 4 : 2;
    work job = {.name = "the conversion kernel", .run = run_conversion, .module = code};
    memcpy(job.arguments, &launch, sizeof launch);
    if ((uintptr_t)launch.job.to % element != 0) {
        breach(BREACH_RANGE, "the output is not aligned to its type");
    } else if (use_device_memory(&job.reads, (uintptr_t)launch.job.from, values, on->context) &&
               use_device_memory(&job.writes, (uintptr_t)launch.job.to, values * element,
                                 on->context)) {
        enqueue(on, &job, 0, false);
        world.counts.device[ordinal_of(on->context)].conversions++;
    }
}

static bool fits_any_gpu(extent grid, extent threads)
{
    return grid.x >= 1 && grid.x <= INT32_MAX && grid.y >= 1 && grid.y <= 65535 && grid.z == 1 &&
           threads.x >= 1 && threads.x <= 1024 && threads.y == 1 && threads.z == 1;
}

CUresult fake_LaunchKernel(CUfunction function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                           unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared,
                           CUstream handle, void **arguments, void **extra)
{
    stream *on = begin_call("cuLaunchKernel", IN_CONTEXT) ? usable_stream(handle) : NULL;
    module *code = on ? own_module(function) : NULL;
    if (!code)
        return end_call();
    conversion launch = {.grid = {grid_x, grid_y, grid_z}, .block = {block_x, block_y, block_z}};
    if (!fits_any_gpu(launch.grid, launch.block) || shared || extra)
        breach(BREACH_ARGUMENT, "the shape of the launch is out of range");
    else if (strcmp(code->entry, "pinfeed_spin") == 0)
        enqueue(on, &(work){.name = "the spin kernel", .module = code}, *(int64_t *)arguments[0],
                false);
    else
        launch_conversion(on, code, launch, arguments[0]);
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
