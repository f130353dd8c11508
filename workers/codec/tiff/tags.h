/* The outline of one page of a TIFF file, which is stored in blocks: strips or tiles. */
#pragma once

#include "workers/codec/tiff/file.h"
#include "workers/codec/tiff/pixels.h"

typedef struct pf_tiff_outline {
    int width, height, orientation;
    int compression;
    bool multiband;  /* as in pf_header */
    bool is_reduced; /* marked as a smaller copy of another image */

    /* libjpeg turns its own YCbCr into RGB. Of any other, libtiff makes RGBA blocks that span the
     * image, and what follows describes those. */
    bool ycbcr, as_rgba;
    pf_tiff_samples samples;
    int planes;
    int block_width, block_height;
    size_t row_size, plane_size; /* of a block */
    size_t blocks;               /* in the page */
    size_t bytes_in_place;       /* of the file, that libtiff decodes where they lie */
} pf_tiff_outline;

/* Of the page that the file is at. Refuses the kinds of TIFF that cannot be decoded. */
bool pf_tiff_read_outline(pf_tiff_file *file, pf_tiff_outline *page, pinfeed_error *err);

/* Moves on to the next page that is no overview, thumbnail or mask, and replaces `page` with its
 * outline; gives PINFEED_END if there is none. It must be like the page before, to be its band. */
pinfeed_status pf_tiff_next_page(pf_tiff_file *file, pf_tiff_outline *page, pinfeed_error *err);
