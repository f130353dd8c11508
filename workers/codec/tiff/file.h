/* A libtiff handle on bytes in memory, which prints nothing. */
#pragma once

#include <tiffio.h>

#include "workers/codec/codec.h"

/* It must not move while it is open. */
typedef struct pf_tiff_file {
    TIFF *handle;
    pf_bytes bytes;
    uint64_t position;
    bool lost_palette;
    char complaint[160]; /* libtiff's first since this was emptied */
} pf_tiff_file;

/* Opens the first page. libtiff will make no single allocation of more than `most_bytes`. */
bool pf_tiff_open(pf_tiff_file *file, pf_bytes bytes, size_t most_bytes, pinfeed_error *err);
void pf_tiff_close(pf_tiff_file *file);

/* Makes an error of the complaint, and returns false. */
bool pf_tiff_fail(const pf_tiff_file *file, pinfeed_error *err);
