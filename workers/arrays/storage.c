#include "workers/arrays/storage.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "workers/base/size.h"

#define HUGE_PAGE (2 * PF_MIB)

bool pf_storage_open(pf_storage *bytes, const char *path, pinfeed_error *err)
{
    *bytes = (pf_storage){0};
    if (!pf_file_open(&bytes->file, NULL, path, err))
        return false;
    bytes->size = bytes->file.stat.size;
    bytes->in_file = true;
    return true;
}

/* Freeing a large block makes malloc keep later ones on its heap, where growing arrays leave
 * resident holes that no budget counts. Shuffled rows also miss the TLB less on huge pages. */
static void *take_memory(pf_pages *pages, size_t size)
{
    void *memory;
    if (size < HUGE_PAGE)
        return posix_memalign(&memory, PF_CACHE_LINE, PF_MAX(size, 1)) ? NULL : memory;
    if (pf_pages_map(pages, size, NULL)) /* a child may open a loader on its parent's source */
        madvise(pages->base, pages->size, MADV_DOFORK);
    return pages->base;
}

bool pf_storage_reserve(pf_storage *bytes, size_t size, pf_allowance *allowance, pinfeed_error *err)
{
    *bytes = (pf_storage){.allowance = allowance};
    if (!pf_allowance_take(allowance, size, err))
        return false;
    bytes->data = bytes->owned = take_memory(&bytes->pages, size);
    if (!bytes->owned) {
        pf_allowance_give_back(allowance, size);
        return pf_fail(err, PINFEED_ERROR_MEMORY, "cannot allocate %zu bytes of memory", size);
    }
    bytes->size = bytes->counted = size;
    return true;
}

bool pf_storage_allocate(pf_storage *bytes, size_t size, pinfeed_error *err)
{
    return pf_storage_reserve(bytes, size, NULL, err);
}

void pf_storage_close(pf_storage *bytes)
{
    if (bytes->next)
        pf_storage_close(bytes->next);
    free(bytes->next);
    pf_file_close(&bytes->file);
    if (!bytes->pages.base)
        free(bytes->owned);
    pf_pages_unmap(&bytes->pages);
    pf_allowance_give_back(bytes->allowance, bytes->counted);
    *bytes = (pf_storage){0};
}

bool pf_storage_append(pf_storage *bytes, pf_storage *file, const char *path, pinfeed_error *err)
{
    if (!pf_file_keep(&file->file, path, err))
        return false;
    for (; bytes->in_file; bytes = bytes->next) {
        if (!bytes->next && !(bytes->next = calloc(1, sizeof *bytes->next)))
            return pf_fail_memory(err);
        bytes->size += file->size;
    }
    *bytes = *file;
    *file = (pf_storage){0};
    return true;
}

void pf_storage_trim(pf_storage *bytes, size_t size)
{
    pf_allowance_give_back(bytes->allowance, bytes->counted - size);
    bytes->size = bytes->counted = size;
}

void pf_storage_replace(pf_storage *bytes, pf_storage with)
{
    pf_storage_close(bytes);
    *bytes = with;
}

static bool check_within(const pf_storage *bytes, uint64_t offset, uint64_t size,
                         pinfeed_error *err)
{
    if (offset > bytes->size || size > bytes->size - offset)
        return pf_fail(err, PINFEED_ERROR_DATA,
                       "truncated: it has %" PRIu64 " bytes, and needs at least %zu", bytes->size,
                       pf_add(offset, size));
    return true;
}

/* The file that holds `offset`, which becomes an offset in that file. */
static const pf_storage *part_at(const pf_storage *bytes, uint64_t *offset)
{
    for (*offset += bytes->start; bytes->next && *offset >= bytes->file.stat.size;
         bytes = bytes->next)
        *offset -= bytes->file.stat.size;
    return bytes;
}

__attribute__((noinline)) static bool read_across(const pf_storage *bytes, uint64_t offset,
                                                  uint8_t *out, size_t size, pinfeed_error *err)
{
    for (const pf_storage *part = part_at(bytes, &offset); size > 0;
         part = part->next, offset = 0) {
        size_t here = PF_MIN(size, part->file.stat.size - offset);
        if (!pf_file_read(&part->file, offset, out, here, err))
            return false;
        out += here;
        size -= here;
    }
    return true;
}

bool pf_storage_read(const pf_storage *bytes, uint64_t offset, void *out, size_t size,
                     pinfeed_error *err)
{
    if (!check_within(bytes, offset, size, err))
        return false;
    if (bytes->next)
        return read_across(bytes, offset, out, size, err);
    if (bytes->in_file)
        return pf_file_read(&bytes->file, bytes->start + offset, out, size, err);
    memcpy(out, bytes->data + offset, size);
    return true;
}

bool pf_storage_check(const pf_storage *bytes, pinfeed_error *err)
{
    for (; bytes && bytes->in_file; bytes = bytes->next) {
        if (!pf_file_check(&bytes->file, err))
            return false;
    }
    return true;
}

bool pf_storage_is_cold(const pf_storage *bytes, uint64_t offset)
{
    const pf_storage *part = part_at(bytes, &offset);
    return pf_file_is_cold(&part->file, offset);
}

void pf_storage_expect(const pf_storage *bytes, uint64_t offset, size_t size)
{
    const pf_storage *part = part_at(bytes, &offset);
    pf_file_expect(&part->file, offset, size);
}

bool pf_storage_copy(const pf_storage *bytes, uint64_t offset, uint64_t size, pf_storage *copy,
                     pinfeed_error *err)
{
    *copy = (pf_storage){0};
    if (check_within(bytes, offset, size, err) &&
        pf_storage_reserve(copy, size, bytes->allowance, err) &&
        pf_storage_read(bytes, offset, copy->owned, size, err) && pf_storage_check(bytes, err))
        return true;
    pf_storage_close(copy);
    return false;
}

static bool keep_copy(pf_storage *bytes, uint64_t offset, uint64_t size, pinfeed_error *err)
{
    pf_storage copy;
    if (!pf_storage_copy(bytes, offset, size, &copy, err))
        return false;
    pf_storage_replace(bytes, copy);
    return true;
}

bool pf_storage_narrow(pf_storage *bytes, uint64_t offset, uint64_t size, pinfeed_error *err)
{
    if (!bytes->in_file)
        return keep_copy(bytes, offset, size, err);
    if (!check_within(bytes, offset, size, err))
        return false;
    bytes->start += offset;
    bytes->size = size;
    return true;
}

bool pf_storage_load(pf_storage *bytes, pinfeed_error *err)
{
    return !bytes->in_file || keep_copy(bytes, 0, bytes->size, err);
}
