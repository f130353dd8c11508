#include "lib/sample/caches.h"

#include <string.h>

typedef struct image_entry {
    pf_header header;
    int channels;
    pinfeed_dtype dtype;
    uint8_t pixels[];
} image_entry;

static size_t at_scale(size_t key, int shrink)
{
    return pf_add(pf_mul(key, PF_SCALES), (size_t)__builtin_ctz((unsigned)shrink));
}

static const void *find(const pf_caches *caches, size_t key, int shrink)
{
    return pf_cache_find(&caches->decoded, at_scale(key, shrink)).data;
}

static const void *find_any(const pf_caches *caches, size_t key)
{
    const void *found = NULL;
    for (int scale = 0; !found && caches->decoded.keys && scale < PF_SCALES; scale++)
        found = find(caches, key, 1 << scale);
    return found;
}

bool pf_caches_init(pf_caches *caches, const pf_pipeline *pipeline, pinfeed_error *err)
{
    caches->files = (size_t)PF_MAX(pipeline->layout.file_count, 1);
    size_t keys = pf_mul((size_t)pipeline->source->count, caches->files);
    return pf_cache_init(&caches->tables, keys, pipeline->plan.seek_cache, err) &&
           pf_cache_init(&caches->decoded, at_scale(keys, 1), pipeline->plan.image_cache, err);
}

void pf_caches_destroy(pf_caches *caches)
{
    pf_cache_destroy(&caches->tables);
    pf_cache_destroy(&caches->decoded);
}

bool pf_caches_have(const pf_caches *caches, const pf_input *input, int64_t index)
{
    return find_any(caches, pf_caches_key(caches, input, index)) != NULL;
}

/* Prefetch runs across epochs, so here and below another thread may have had the same file. */
void pf_caches_add_table(pf_caches *caches, size_t key, pf_bytes table)
{
    pf_bytes kept = pf_cache_find(&caches->tables, key);
    if (!table.size || (kept.size == table.size && memcmp(kept.data, table.data, table.size) == 0))
        return;
    void *entry = pf_cache_claim(&caches->tables, key, table.size);
    if (entry)
        pf_cache_publish(&caches->tables, key, memcpy(entry, table.data, table.size));
}

/* An entry of `head` bytes, and then the image's rows with no gaps; NULL if it is not wanted. */
static void *claim(pf_caches *caches, size_t key, int shrink, size_t head, const pf_image *image)
{
    size_t row_size = (size_t)image->width * (size_t)image->pixel_stride;
    uint8_t *entry = find(caches, key, shrink)
                         ? NULL
                         : pf_cache_claim(&caches->decoded, at_scale(key, shrink),
                                          head + row_size * (size_t)image->height);
    for (int y = 0; entry && y < image->height; y++)
        memcpy(entry + head + y * row_size, image->data + y * image->row_stride, row_size);
    return entry;
}

/* ---- Images ---- */

const pf_header *pf_caches_header(const pf_caches *caches, size_t key)
{
    const image_entry *found = find_any(caches, key);
    return found ? &found->header : NULL;
}

bool pf_caches_image(const pf_caches *caches, size_t key, int shrink, pf_image *image)
{
    const image_entry *found = find(caches, key, shrink);
    if (!found)
        return false;
    int width = pf_shrunk(found->header.width, shrink);
    int height = pf_shrunk(found->header.height, shrink);
    *image = pf_image_packed_as(found->dtype, found->pixels, width, height, found->channels, 0);
    image->row_stride = width * image->pixel_stride;
    return true;
}

bool pf_caches_would_take(const pf_caches *caches, size_t key, const pf_decode_job *job)
{
    size_t pixels = pf_rect_area(job->region) * (size_t)job->channels *
                    (size_t)pf_value_size(job->deep ? job->header.dtype : PINFEED_U8);
    return pf_cache_would_take(&caches->decoded, at_scale(key, job->shrink),
                               offsetof(image_entry, pixels) + pixels);
}

void pf_caches_add_image(pf_caches *caches, size_t key, const pf_decode_job *job)
{
    image_entry *added =
        claim(caches, key, job->shrink, offsetof(image_entry, pixels), &job->pixels);
    if (!added)
        return;
    added->header = job->header;
    added->channels = job->channels;
    added->dtype = job->pixels.dtype;
    pf_cache_publish(&caches->decoded, at_scale(key, job->shrink), added);
}

/* ---- Masks ---- */

const pf_mask_plane *pf_caches_mask(const pf_caches *caches, size_t key)
{
    return find(caches, key, 1);
}

void pf_caches_add_mask(pf_caches *caches, size_t key, const pf_mask_plane *mask)
{
    pf_mask_plane *added = claim(caches, key, 1, sizeof *added, &mask->values);
    if (!added)
        return;
    *added = *mask;
    added->values.data = (uint8_t *)(added + 1);
    added->values.row_stride = mask->values.width * mask->values.pixel_stride;
    pf_cache_publish(&caches->decoded, at_scale(key, 1), added);
}
