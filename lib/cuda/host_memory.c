#include "lib/cuda/host_memory.h"

#include <string.h>

#include "workers/base/numa.h"
#include "workers/base/size.h"

static bool take_from_driver(pf_host_memory *memory, pf_device *device, size_t size,
                             pinfeed_error *err)
{
    bool preferred = pf_prefer_node(pf_device_node(device));
    memory->base = pf_device_alloc_pinned(device, size, err);
    pf_prefer_no_node(preferred);
    if (!memory->base)
        return false;
    memory->pinned_by = device;
    memset(memory->base, 0, size);
    return true;
}

static void touch_shares(const pf_pages *pages, pf_device *const *devices, int count)
{
    size_t share = pages->size / (size_t)PF_MAX(count, 1);
    for (int i = 0; i < count; i++) {
        bool preferred = pf_prefer_node(pf_device_node(devices[i]));
        pf_pages_touch(&(pf_pages){pages->base + (size_t)i * share, share});
        pf_prefer_no_node(preferred);
    }
    pf_pages_touch(pages);
}

/* Pages of our own come first, because they can be huge ones. */
bool pf_host_memory_make(pf_host_memory *memory, pf_device *const *devices, int count, size_t size,
                         pinfeed_error *err)
{
    pf_device *device = count ? devices[0] : NULL;
    *memory = (pf_host_memory){0};
    if (!pf_pages_map(&memory->pages, size, err))
        return false;
    touch_shares(&memory->pages, devices, count);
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
