/* Whole decoded images, kept for each scale that they were decoded at. An image serves only draws
 * of its own scale, so the cache never changes a sample's bytes. Masks share its room. */
#pragma once

#include "lib/sample/cache.h"
#include "workers/codec/mask/file.h"

bool pf_image_cache_init(pf_cache *cache, int64_t images, size_t capacity, pinfeed_error *err);

/* The image's header, if it is there at any scale. */
const pf_header *pf_image_cache_header(const pf_cache *cache, int64_t index);

bool pf_image_cache_find(const pf_cache *cache, int64_t index, int shrink, pf_image *image);

/* For a job whose region is the whole image: before it runs, and after. */
bool pf_image_cache_would_take(const pf_cache *cache, int64_t index, const pf_decode_job *job);
void pf_image_cache_add(pf_cache *cache, int64_t index, const pf_decode_job *job);

/* NULL if the image's mask is not there. */
const pf_mask_plane *pf_image_cache_mask(const pf_cache *cache, int64_t index);
void pf_image_cache_add_mask(pf_cache *cache, int64_t index, const pf_mask_plane *mask);
