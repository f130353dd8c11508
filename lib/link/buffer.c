#include "lib/link/buffer.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "workers/base/numa.h"
#include "workers/base/random.h"
#include "workers/base/size.h"

#define HUGE_PAGE (2 * PF_MIB)

/* Advice to use huge pages succeeds whether or not there are any, so ask what came of it. */
static bool is_on_huge_pages(const pf_pages *pages)
{
    static const char key[] = "AnonHugePages:";
    FILE *maps = fopen("/proc/self/smaps", "re");
    if (!maps)
        return false;
    bool ours = false;
    size_t huge_bytes = 0;
    for (char line[256]; fgets(line, sizeof line, maps);) {
        char *rest;
        uintptr_t start = strtoull(line, &rest, 16);
        if (*rest == '-')
            ours = start <= (uintptr_t)pages->base &&
                   (uintptr_t)pages->base < strtoull(rest + 1, NULL, 16);
        else if (ours && strncmp(line, key, strlen(key)) == 0)
            huge_bytes = strtoull(line + strlen(key), NULL, 10) * PF_KIB;
    }
    fclose(maps);
    return huge_bytes >= pages->size / 2;
}

static uint8_t *map(pf_link_buffer *buffer, pf_device *device, pinfeed_link_method method,
                    size_t size, pinfeed_error *err)
{
    pf_pages *pages = &buffer->pages;
    bool huge = method == PINFEED_LINK_HUGE_PAGES;
    if (!pf_pages_map(pages, huge ? pf_align(size, HUGE_PAGE) : size, err))
        return NULL;
    if (!huge)
        madvise(pages->base, pages->size, MADV_NOHUGEPAGE);
    pf_pages_touch(pages);
    buffer->lacked_huge_pages = huge && !is_on_huge_pages(pages);
    if (method == PINFEED_LINK_PAGEABLE)
        return pages->base;
    pf_pinning pinning = pf_device_pin(device, pages->base, pages->size, err);
    if (pinning == PF_PINNING_UNSUPPORTED)
        (void)pf_fail_in(err, "this GPU pins only memory that its driver allocates, so leave out "
                              "the methods registered and huge-pages");
    buffer->registered = pinning == PF_PINNED;
    return buffer->registered ? pages->base : NULL;
}

bool pf_link_buffer_make(pf_link_buffer *buffer, pf_device *device, pinfeed_link_method method,
                         size_t size, uint64_t seed, pinfeed_error *err)
{
    *buffer = (pf_link_buffer){0};
    size = pf_align(size, sizeof(uint64_t));
    bool preferred = pf_prefer_node(pf_device_node(device));
    buffer->bytes = method == PINFEED_LINK_PINNED ? pf_device_alloc_pinned(device, size, err)
                                                  : map(buffer, device, method, size, err);
    pf_prefer_no_node(preferred);
    pf_random random = {seed};
    for (size_t at = 0; buffer->bytes && at < size; at += sizeof(uint64_t))
        memcpy(buffer->bytes + at, &(uint64_t){pf_random_bits(&random)}, sizeof(uint64_t));
    return buffer->bytes != NULL;
}

void pf_link_buffer_free(pf_link_buffer *buffer, pf_device *device)
{
    if (buffer->registered)
        pf_device_unpin(device, buffer->pages.base);
    if (!buffer->pages.base)
        pf_device_free_pinned(device, buffer->bytes);
    pf_pages_unmap(&buffer->pages);
}
