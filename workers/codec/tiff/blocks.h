/* Decoding the blocks of one page. Any of them may be damaged, so those outside the region are
 * passed over only if they are known to be sound. */
#pragma once

#include "workers/codec/tiff/tags.h"

typedef struct pf_tiff_page_job {
    pf_tiff_file *file;
    const pf_tiff_outline *page;
    pf_decode_job *job;
    pf_simd simd;
    uint8_t *block; /* of pf_tiff_block_size, and padded */
    uint8_t *out;   /* the page's first channel of the region's first pixel */
    bool alpha;     /* it is wanted */
} pf_tiff_page_job;

static inline size_t pf_tiff_block_size(const pf_tiff_outline *page)
{
    return pf_mul(page->plane_size, page->planes);
}

bool pf_tiff_decode_page(const pf_tiff_page_job *self);
