#include "lib/cuda/host_memory.h"

#include <string.h>

static bool take_from_driver(pf_host_memory *memory, pf_device *device, size_t size,
                             pinfeed_error *err)
{
    memory->base = pf_device_alloc_pinned(device, size, err);
    if (!memory->base)
        return false;
    memory->pinned_by = device;
    memset(memory->base, 0, size);
    return true;
}

/* Pages of our own come first, because they can be huge ones. */
bool pf_host_memory_make(pf_host_memory *memory, pf_device *device, size_t size, pinfeed_error *err)
{
    *memory = (pf_host_memory){0};
    if (!pf_pages_map(&memory->pages, size, err))
        return false;
    pf_pages_touch(&memory->pages);
    memory->base = memory->pages.base;
    switch (device ? pf_device_pin(device, memory->base, memory->pages.size, err) : PF_PINNED) {
    case PF_PINNED:
        memory->pinned_by = device;
        return true;
    case PF_PINNING_UNSUPPORTED:
        pf_pages_unmap(&memory->pages);
        return take_from_driver(memory, device, size, err);
    default:
        return false;
    }
}

void pf_host_memory_free(pf_host_memory *memory)
{
    if (memory->pages.base)
        pf_device_unpin(memory->pinned_by, memory->base);
    else
        pf_device_free_pinned(memory->pinned_by, memory->base);
    pf_pages_unmap(&memory->pages);
    *memory = (pf_host_memory){0};
}
