/* What the fuzz targets and their seed programs share. */
#pragma once

#include <stdio.h>
#include <stdlib.h>

#include "tests/support/files.h"
#include "workers/base/random.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* Makes a finding of a broken promise; NULL is none. */
static inline void fuzz_report(const char *broken)
{
    if (!broken)
        return;
    fprintf(stderr, "broken promise: %s\n", broken);
    abort();
}

/* A seed for a target's own choices, so that an input can be a plain file. */
static inline uint64_t fuzz_hash(const uint8_t *data, size_t size)
{
    uint64_t hash = size;
    for (size_t i = 0; i < size; i++)
        hash = hash * 31 + data[i];
    return pf_mix(hash);
}

/* Writes a seed input, and frees it. */
static inline void fuzz_write_seed(const char *folder, int number, test_blob input)
{
    char path[4096];
    snprintf(path, sizeof path, "%s/generated-%03d", folder, number);
    test_write(path, input.data, input.size);
    free(input.data);
}
