/* What the fuzz targets of array files share. */
#pragma once

#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "lib/source/array/array.h"
#include "lib/source/source.h"
#include "tests/fuzz/fuzz.h"

/* The last sample, as f32, of the array loaded or left in its file. No data if it is refused. */
static inline test_blob fuzz_last_sample(const char *path, uint64_t load_limit)
{
    static _Alignas(PF_ARENA_ALIGN) uint8_t scratch[PF_MIB];
    pinfeed_error err = {0};
    pinfeed_array *array = pf_array_read((pf_array_request){path, .load_limit = load_limit}, &err);
    if (!array) {
        fuzz_report(err.status == PINFEED_ERROR_DATA && strstr(err.message, path) ? NULL
                                                                                  : err.message);
        return (test_blob){0};
    }
    pinfeed_array_field field = {sizeof field, "x", array, .dtype = PINFEED_F32};
    pinfeed_source *source = pinfeed_source_arrays(&field, 1, NULL, &err);
    pinfeed_array_close(array);
    fuzz_report(source ? NULL : err.message);

    size_t size = pf_shape_bytes(&source->fields[0].shape);
    pf_column column = {malloc(size), size, PINFEED_F32};
    int64_t last = source->count - 1;
    pf_run run = {&column, 0, 1, &last, .slices = 1, .scratch = {scratch, sizeof scratch}};
    fuzz_report(source->ops->fill(source, &run, &err) ? NULL : err.message);
    pinfeed_source_close(source);
    return (test_blob){column.data, size};
}

/* A file is refused as bad data, or gives the same numbers whether or not it is loaded. */
static inline int fuzz_array_file(const uint8_t *data, size_t size)
{
    int file = memfd_create("input", 0);
    if (file < 0 || write(file, data, size) != (ssize_t)size)
        abort();
    char path[32];
    snprintf(path, sizeof path, "/proc/self/fd/%d", file);
    test_blob loaded = fuzz_last_sample(path, PF_ARRAY_LOAD_LIMIT);
    test_blob streamed = fuzz_last_sample(path, 0);
    if (loaded.data && (!streamed.data || loaded.size != streamed.size ||
                        memcmp(loaded.data, streamed.data, loaded.size) != 0))
        fuzz_report("loading an array changes it");
    free(loaded.data);
    free(streamed.data);
    close(file);
    return 0;
}
