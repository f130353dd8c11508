#include "lib/cuda/program.h"

#include <stdlib.h>

#include "lib/cuda/context.h"

static const pf_module *find_module(const pf_device *device, const pf_program *program)
{
    const pf_module *module = atomic_load_explicit(&device->modules, memory_order_acquire);
    while (module && module->program != program)
        module = module->next;
    return module;
}

static bool find_kernels(const pf_driver *cu, pf_module *module, pinfeed_error *err)
{
    const char *const *names = module->program->kernels;
    for (int i = 0; i < PF_MOST_KERNELS && names[i]; i++) {
        CUresult result = cu->ModuleGetFunction(&module->kernels[i], module->handle, names[i]);
        if (!pf_driver_check(cu, "cuModuleGetFunction", result, err))
            return false;
    }
    return true;
}

/* It leaves quietly, because a failure here is no reason for distrust. */
static bool compile(pf_device *device, pf_module *module, pinfeed_error *err)
{
    const pf_driver *cu = &device->cu;
    pf_visit visit;
    if (!pf_enter(device, &visit, err))
        return false;
    bool ok = pf_driver_check(cu, "cuModuleLoadData",
                              cu->ModuleLoadData(&module->handle, module->program->ptx), err);
    if (ok && !find_kernels(cu, module, err)) {
        cu->ModuleUnload(module->handle);
        ok = false;
    }
    pf_leave_quietly(&visit);
    return ok || pf_fail_in(err, "GPU %d", device->ordinal);
}

static bool add_module(pf_device *device, const pf_program *program, pinfeed_error *err)
{
    pf_module *module = malloc(sizeof *module);
    if (!module) {
        pf_error_set_memory(err);
        return false;
    }
    *module = (pf_module){device->modules, program};
    if (!compile(device, module, err)) {
        free(module);
        return false;
    }
    atomic_store_explicit(&device->modules, module, memory_order_release);
    return true;
}

bool pf_device_load(pf_device *device, const pf_program *program, pinfeed_error *err)
{
    pthread_mutex_lock(&device->loading);
    bool ok = find_module(device, program) || add_module(device, program, err);
    pthread_mutex_unlock(&device->loading);
    return ok;
}

bool pf_stream_launch(pf_device *device, pinfeed_stream stream, pf_launch launch, void *job,
                      pinfeed_error *err)
{
    CUfunction kernel = find_module(device, launch.program)->kernels[launch.kernel];
    pf_visit visit;
    return pf_enter(device, &visit, err) &&
           pf_leave(&visit, "cuLaunchKernel",
                    device->cu.LaunchKernel(kernel, launch.blocks_x, launch.blocks_y, 1,
                                            launch.threads, 1, 1, 0, stream, &job, NULL),
                    err);
}
