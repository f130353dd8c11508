/* What a loader keeps of its files from one epoch to the next: seek tables, and decoded images and
 * masks. An image is kept whole for each scale that it was decoded at, and serves only draws of
 * that scale, so a cache never changes a sample's bytes. */
#pragma once

#include "lib/plan/pipeline.h"
#include "lib/sample/cache.h"
#include "workers/codec/mask/file.h"

enum { PF_SCALES = 4 }; /* from 1/1 to 1/8 */

typedef struct pf_caches {
    pf_cache tables, decoded;
    size_t files; /* of each sample */
} pf_caches;

/* Of the sizes that the pipeline has planned. Zeroed, they need no destroying. */
bool pf_caches_init(pf_caches *caches, const pf_pipeline *pipeline, pinfeed_error *err);
void pf_caches_destroy(pf_caches *caches);

/* The number by which a sample's file is known here. A callback's image counts as a file. */
static inline size_t pf_caches_key(const pf_caches *caches, const pf_input *input, int64_t index)
{
    return pf_add(pf_mul((size_t)index, caches->files), (size_t)PF_MAX(input->file, 0));
}

/* Whether the file is there decoded, at any scale. */
bool pf_caches_have(const pf_caches *caches, const pf_input *input, int64_t index);

/* Unless the same table is there already. */
void pf_caches_add_table(pf_caches *caches, size_t key, pf_bytes table);

/* NULL unless the image is there at some scale. */
const pf_header *pf_caches_header(const pf_caches *caches, size_t key);
bool pf_caches_image(const pf_caches *caches, size_t key, int shrink, pf_image *image);

/* For a job whose region is the whole image: before it runs, and after. */
bool pf_caches_would_take(const pf_caches *caches, size_t key, const pf_decode_job *job);
void pf_caches_add_image(pf_caches *caches, size_t key, const pf_decode_job *job);

/* NULL if the mask is not there. */
const pf_mask_plane *pf_caches_mask(const pf_caches *caches, size_t key);
void pf_caches_add_mask(pf_caches *caches, size_t key, const pf_mask_plane *mask);
