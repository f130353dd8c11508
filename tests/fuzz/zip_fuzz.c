/* A zip is refused as bad data, or its tree can be walked and each member read in both ways. */
#include <string.h>

#include "tests/fuzz/fuzz.h"
#include "workers/store/reader.h"

enum { MOST_BYTES = 1 << 20, MOST_DEPTH = 8 };

static uint8_t *offer(void *user, size_t size, pinfeed_error *err)
{
    (void)err;
    return *(uint8_t **)user = malloc(size + 1);
}

static void read_both_ways(const pf_store *store, const char *name)
{
    pf_location location;
    pf_reader reader = {0};
    pf_read read;
    uint8_t *whole = NULL, *in_place = NULL;
    size_t size;
    if (!pf_store_locate(store, NULL, name, &location))
        return;
    bool is_read = pf_read_location(&location, MOST_BYTES, offer, &whole, &size, NULL);
    pf_reader_open(&reader, &read, &location);
    if (read.state == PF_READ_OPEN && pf_read_yield(&read) <= MOST_BYTES) {
        pf_reader_read(&reader, &read, offer(&in_place, pf_read_room(&read), NULL));
        pf_reader_finish(&reader, &read);
    }
    if (is_read && size > 0 &&
        (!in_place || read.state != PF_READ_DONE || memcmp(whole, in_place, size) != 0))
        fuzz_report("the two ways of reading a member differ");
    pf_read_close(&read);
    free(whole);
    free(in_place);
}

/* NOLINTNEXTLINE(misc-no-recursion): MOST_DEPTH bounds it */
static void walk(const pf_store *store, const char *name, int depth)
{
    pf_file folder;
    pf_entry entry;
    if (depth > MOST_DEPTH || !pf_file_open_folder(&folder, store, name, NULL))
        return;
    while (pf_file_next_entry(&folder, &entry, NULL) == PINFEED_OK) {
        char path[2 * PATH_MAX];
        snprintf(path, sizeof path, "%s/%s", name, entry.name);
        if (entry.type == PF_FILE_FOLDER)
            walk(store, path, depth + 1);
        else
            read_both_ways(store, path);
    }
    pf_file_close(&folder);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const char *path;
    path = path ? path : test_path("input.zip");
    test_write(path, data, size);
    pinfeed_error err = {0};
    pf_store *store = pf_store_open(path, &err);
    if (store)
        walk(store, ".", 0);
    else if (err.status != PINFEED_ERROR_DATA)
        fuzz_report(err.message);
    pf_store_close(store);
    return 0;
}
