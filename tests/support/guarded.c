#include "tests/support/guarded.h"

#include <stdlib.h>
#include <sys/mman.h>

#include "workers/base/pages.h"
#include "workers/base/random.h"
#include "workers/base/size.h"

uint8_t *guarded_alloc(size_t size, uint64_t seed)
{
    size_t body = pf_align(size, PF_PAGE);
    uint8_t *mapped =
        mmap(NULL, body + 2 * (size_t)PF_PAGE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    /* qemu refuses to protect no bytes. */
    if (mapped == MAP_FAILED || (body && mprotect(mapped + PF_PAGE, body, PROT_READ | PROT_WRITE)))
        abort();
    uint8_t *memory = mapped + PF_PAGE + body - size;
    pf_random random = {seed};
    for (size_t i = 0; i < size; i++)
        memory[i] = (uint8_t)pf_random_bits(&random);
    return memory;
}

void guarded_free(void *memory, size_t size)
{
    size_t body = pf_align(size, PF_PAGE);
    munmap((uint8_t *)memory + size - body - PF_PAGE, body + 2 * (size_t)PF_PAGE);
}
