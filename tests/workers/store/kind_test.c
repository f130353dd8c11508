/* A second kind of store, with no descriptors and no queue, under the same reader. */
#include "workers/store/kind.h"

#include <errno.h>

#include "tests/lib/expect.h"

static const char object[] = "the bytes of an object";
static uint64_t edition = 1;
static bool is_down;

static bool open_object(pf_file *file, const pf_location *location, pinfeed_error *err)
{
    if (strcmp(location->path, "memory://bucket/object") != 0)
        return pf_fail_errno(err, ENOENT, "cannot open");
    *file = (pf_file){.stat = {PF_FILE_REGULAR, .size = sizeof object, .edition = edition}};
    return true;
}

static bool read_object(const pf_file *file, uint64_t offset, void *out, size_t size,
                        pinfeed_error *err)
{
    (void)file;
    memcpy(out, object + offset, size);
    return !is_down || pf_fail_errno(err, ETIMEDOUT, "cannot read");
}

static bool check_object(const pf_file *file, pinfeed_error *err)
{
    return file->stat.edition == edition || pf_fail_changed("the object", err);
}

static void close_object(pf_file *file)
{
    (void)file;
}

static const pf_store_kind in_memory = {
    .open = open_object, .read = read_object, .check = check_object, .close = close_object};

static char part[8];
static pinfeed_error err;

static uint8_t *offer_part(void *user, size_t size, pinfeed_error *unused)
{
    (void)user, (void)size, (void)unused;
    return (uint8_t *)part;
}

static bool read_part(const char *name, pf_file_extent extent)
{
    char prefix[] = "memory://bucket";
    pf_store store = {&in_memory, prefix};
    pf_location location;
    cr_assert(pf_store_locate(&store, NULL, name, &location));
    location.extent = extent;
    return pf_read_location(&location, sizeof part, offer_part, NULL, &(size_t){0}, &err);
}

Test(store_kind, another_one_is_read_and_blamed_alike, .timeout = 300)
{
    const pf_file_extent extent = {4, 5, edition};
    cr_assert(read_part("object", extent), "%s", err.message);
    cr_expect_str_eq(part, "bytes");
    cr_expect(!read_part("other", (pf_file_extent){0}) && !pf_store_blames_system(&err));
    cr_expect(!read_part("/proc/self/exe", (pf_file_extent){0}) && pf_store_lacks(&err),
              "a name cannot lead out to a local file");
    is_down = true;
    cr_expect(!read_part("object", extent) && pf_store_blames_system(&err));
    is_down = false;
    edition++;
    cr_expect(!read_part("object", extent) && pf_store_blames_system(&err));
    expect_error(&err, PINFEED_ERROR_IO, "has changed");
}
