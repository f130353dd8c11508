/* The outline of a TIFF file's first image, which is stored in blocks: strips or tiles. */
#pragma once

#include "workers/codec/tiff/pixels.h"

typedef struct pf_tiff_outline {
    int width, height, orientation;
    int compression;

    /* libjpeg turns its own YCbCr into RGB. Of any other, libtiff makes RGBA blocks that span the
     * image, and what follows describes those. */
    bool ycbcr, as_rgba;
    pf_tiff_samples samples;
    int planes;
    int block_width, block_height;
    size_t row_size, plane_size; /* of a block */
    size_t blocks;               /* in the file */
} pf_tiff_outline;

/* Refuses the kinds of TIFF that cannot be decoded. */
bool pf_tiff_read_outline(pf_bytes bytes, pf_tiff_outline *image, pinfeed_error *err);

/* What libtiff takes for its copy of the tags, and of a block whose bits it has to reverse. */
size_t pf_tiff_tags_bound(pf_bytes file);
