/* A libtiff handle on bytes in memory, which prints nothing. */
#pragma once

#include <tiffio.h>

#include "workers/codec/codec.h"

/* It must not move while it is open. */
typedef struct pf_tiff_file {
    TIFF *handle;
    pf_bytes bytes;
    uint64_t position;
    bool lost_colour_map; /* of the page that was read last */
    char complaint[160];  /* libtiff's first since this was emptied */
} pf_tiff_file;

/* Opens the first page. libtiff will make no single allocation of more than `most_bytes`. */
bool pf_tiff_open(pf_tiff_file *file, pf_bytes bytes, size_t most_bytes, pinfeed_error *err);
void pf_tiff_close(pf_tiff_file *file);

/* The page's own value of a tag that libtiff drops or alters; 0 if it has none. */
unsigned pf_tiff_written_tag(const pf_tiff_file *file, unsigned tag);

/* libtiff makes such a page grey. ImageJ also gives grey pages a table, which only tints them. */
static inline bool pf_tiff_lost_palette(const pf_tiff_file *file)
{
    return file->lost_colour_map &&
           pf_tiff_written_tag(file, TIFFTAG_PHOTOMETRIC) == PHOTOMETRIC_PALETTE;
}

/* Makes an error of the complaint, and returns false. */
bool pf_tiff_fail(const pf_tiff_file *file, pinfeed_error *err);
