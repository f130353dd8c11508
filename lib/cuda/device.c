/* Finding, opening and closing a device. */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "lib/cuda/context.h"
#include "workers/base/numa.h"
#include "workers/base/size.h"

bool pf_device_count(int *count, pinfeed_error *err)
{
    pf_driver cu;
    if (!pf_driver_load(&cu, err))
        return false;
    *count = cu.device_count;
    return true;
}

bool pf_device_current(int *ordinal, pinfeed_error *err)
{
    pf_driver cu;
    CUcontext context = NULL;
    if (!pf_driver_load(&cu, err) ||
        !pf_driver_check(&cu, "cuCtxGetCurrent", cu.CtxGetCurrent(&context), err))
        return false;
    *ordinal = 0;
    if (!context)
        return true;

    CUdevice current;
    if (!pf_driver_check(&cu, "cuCtxGetDevice", cu.CtxGetDevice(&current), err))
        return false;
    /* Handles are ordinals in practice, but nothing promises it. */
    for (CUdevice handle; pf_driver_device(&cu, *ordinal, &handle, err); ++*ordinal) {
        if (handle == current)
            return true;
    }
    return false;
}

static bool find_node(const pf_driver *cu, int ordinal, int *node, pinfeed_error *err)
{
    CUdevice handle;
    char bus_id[32] = "";
    bool ok = pf_driver_device(cu, ordinal, &handle, err) &&
              pf_driver_check(cu, "cuDeviceGetPCIBusId",
                              cu->DeviceGetPCIBusId(bus_id, sizeof bus_id, handle), err);
    *node = ok ? pf_card_node("/sys", bus_id) : -1;
    return ok;
}

static bool retain_context(pf_device *device, pinfeed_error *err)
{
    const pf_driver *cu = &device->cu;
    if (!pf_driver_device(cu, device->ordinal, &device->handle, err) ||
        !pf_driver_check(cu, "cuDeviceGetName",
                         cu->DeviceGetName(device->name, sizeof device->name - 1, device->handle),
                         err))
        return false;
    CUcontext context;
    if (!pf_driver_check(cu, "cuDevicePrimaryCtxRetain",
                         cu->DevicePrimaryCtxRetain(&context, device->handle), err))
        return pf_fail_in(err, "GPU %d", device->ordinal);
    device->context = context;
    return true;
}

pf_device *pf_device_open(int ordinal, pinfeed_error *err)
{
    pf_device *device = calloc(1, sizeof *device);
    if (!device) {
        pf_error_set_memory(err);
        return NULL;
    }
    device->ordinal = ordinal;
    device->process = getpid();
    pthread_mutex_init(&device->loading, NULL);

    if (pf_driver_load(&device->cu, err) && find_node(&device->cu, ordinal, &device->node, err) &&
        retain_context(device, err))
        device->stream = pf_stream_create(device, err);
    if (device->stream)
        device->drained = pf_event_create(device, false, err);
    if (!device->drained) {
        pf_device_close(device);
        return NULL;
    }
    return device;
}

static void unload_modules(pf_device *device)
{
    for (pf_module *module = device->modules, *next; module; module = next) {
        pf_visit visit;
        if (pf_enter_quietly(device, &visit)) {
            device->cu.ModuleUnload(module->handle);
            pf_leave_quietly(&visit);
        }
        next = module->next;
        free(module);
    }
}

void pf_device_close(pf_device *device)
{
    if (!device)
        return;
    if (device->drained)
        pf_device_drain(device, NULL);
    unload_modules(device);
    pf_event_destroy(device, device->drained);
    pf_stream_destroy(device, device->stream);
    if (device->context && device->process == getpid())
        device->cu.DevicePrimaryCtxRelease(device->handle);
    pthread_mutex_destroy(&device->loading);
    free(device);
}

const char *pf_device_name(const pf_device *device)
{
    return device->name;
}

bool pf_device_identify(pf_device *device, char *bus_id, int bus_id_size, int *driver_version,
                        pinfeed_error *err)
{
    const pf_driver *cu = &device->cu;
    return pf_driver_check(cu, "cuDeviceGetPCIBusId",
                           cu->DeviceGetPCIBusId(bus_id, bus_id_size, device->handle), err) &&
           pf_driver_check(cu, "cuDriverGetVersion", cu->DriverGetVersion(driver_version), err);
}

bool pf_device_is_simulated(const pf_device *device)
{
    return strcmp(device->name, "Simulated GPU") == 0;
}

int pf_device_node(const pf_device *device)
{
    return device->node;
}

int pf_device_all_nodes(const pf_device *device, int nodes[PINFEED_MAX_DEVICES])
{
    int count = PF_MIN(device->cu.device_count, PINFEED_MAX_DEVICES);
    for (int ordinal = 0; ordinal < count; ordinal++)
        find_node(&device->cu, ordinal, &nodes[ordinal], NULL);
    return count;
}

pinfeed_stream pf_device_stream(const pf_device *device)
{
    return device->stream;
}
