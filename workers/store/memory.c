#include "workers/store/memory.h"

#include <string.h>

#include "workers/store/kind.h"

/* It has one file, the address space, which never changes. */
enum { EDITION = 1 };

static bool open_file(pf_file *file, const pf_location *location, pinfeed_error *err)
{
    (void)location, (void)err;
    *file = (pf_file){.stat = {PF_FILE_REGULAR, .size = UINTPTR_MAX, .edition = EDITION}};
    return true;
}

static bool read_file(const pf_file *file, uint64_t offset, void *out, size_t size,
                      pinfeed_error *err)
{
    (void)file, (void)err;
    memcpy(out, (const void *)(uintptr_t)offset, size); // NOLINT(performance-no-int-to-ptr)
    return true;
}

static bool check(const pf_file *file, pinfeed_error *err)
{
    (void)file, (void)err;
    return true;
}

static void close_file(pf_file *file)
{
    (void)file;
}

static const pf_store_kind kind = {
    .open = open_file, .read = read_file, .check = check, .close = close_file};
static const pf_store store = {&kind};

bool pf_is_in_memory(const pf_location *location)
{
    return location->store == &store;
}

void pf_locate_in_memory(const void *data, size_t size, pf_location *location)
{
    pf_store_locate(&store, NULL, "", location);
    location->extent = (pf_file_extent){(uintptr_t)data, size, EDITION};
}
