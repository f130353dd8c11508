#include "workers/base/pages.h"

#include <errno.h>
#include <sys/mman.h>

#include "workers/base/size.h"

#define HUGE_PAGE (2 * PF_MIB)
#define SMALLEST_PAGE (4 * PF_KIB)

bool pf_pages_map(pf_pages *pages, size_t size, pinfeed_error *err)
{
    *pages = (pf_pages){0};
    if (size == 0)
        return true;
    size = pf_align(size, PF_PAGE);

    /* Huge pages need an aligned start: map too much, and trim both ends. */
    size_t slack = size >= HUGE_PAGE ? HUGE_PAGE : 0;
    uint8_t *mapped =
        mmap(NULL, pf_add(size, slack), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (mapped == MAP_FAILED)
        return pf_fail_errno(err, errno, "cannot map %zu bytes of memory", size);
    size_t lead = slack ? -(uintptr_t)mapped % HUGE_PAGE : 0;
    if (lead)
        munmap(mapped, lead);
    if (slack)
        munmap(mapped + lead + size, slack - lead);

    *pages = (pf_pages){mapped + lead, size};
    madvise(pages->base, size, MADV_HUGEPAGE);
    /* After a fork, copy-on-write would move pages from under a copy or a read in flight. */
    madvise(pages->base, size, MADV_DONTFORK);
    return true;
}

void pf_pages_touch(const pf_pages *pages)
{
    volatile uint8_t *bytes = pages->base;
    for (size_t offset = 0; offset < pages->size; offset += SMALLEST_PAGE)
        bytes[offset] = 0;
}

void pf_pages_unmap(pf_pages *pages)
{
    if (pages->base)
        munmap(pages->base, pages->size);
    *pages = (pf_pages){0};
}
