#include "lib/sample/image_cache.h"

#include <string.h>

/* An image has a key for each scale from 1/1 to 1/8, and then one for its mask. */
enum { SCALES = 4, KEYS = SCALES + 1 };

typedef struct entry {
    pf_header header;
    int channels;
    uint8_t pixels[];
} entry;

static size_t key_of(int64_t index, int shrink)
{
    return pf_add(pf_mul((size_t)index, KEYS), (size_t)__builtin_ctz((unsigned)shrink));
}

static size_t mask_key(int64_t index)
{
    return pf_add(key_of(index, 1), SCALES);
}

static const entry *find(const pf_cache *cache, int64_t index, int shrink)
{
    return (const entry *)pf_cache_find(cache, key_of(index, shrink)).data;
}

static size_t row_bytes(const pf_decode_job *job)
{
    return (size_t)job->region.width * (size_t)job->channels;
}

static size_t entry_size(const pf_decode_job *job)
{
    return sizeof(entry) + row_bytes(job) * (size_t)job->region.height;
}

bool pf_image_cache_init(pf_cache *cache, int64_t images, size_t capacity, pinfeed_error *err)
{
    return pf_cache_init(cache, key_of(images, 1), capacity, err);
}

const pf_header *pf_image_cache_header(const pf_cache *cache, int64_t index)
{
    for (int scale = 0; scale < SCALES; scale++) {
        const entry *found = find(cache, index, 1 << scale);
        if (found)
            return &found->header;
    }
    return NULL;
}

bool pf_image_cache_find(const pf_cache *cache, int64_t index, int shrink, pf_image *image)
{
    const entry *found = find(cache, index, shrink);
    if (!found)
        return false;
    int width = pf_shrunk(found->header.width, shrink);
    int height = pf_shrunk(found->header.height, shrink);
    *image = pf_image_packed(found->pixels, width, height, found->channels,
                             (ptrdiff_t)width * found->channels);
    return true;
}

bool pf_image_cache_would_take(const pf_cache *cache, int64_t index, const pf_decode_job *job)
{
    return pf_cache_would_take(cache, key_of(index, job->shrink), entry_size(job));
}

void pf_image_cache_add(pf_cache *cache, int64_t index, const pf_decode_job *job)
{
    /* Prefetch runs across epochs, so another thread may have had the same image. */
    if (find(cache, index, job->shrink))
        return;
    size_t key = key_of(index, job->shrink);
    entry *added = pf_cache_claim(cache, key, entry_size(job));
    if (!added)
        return;
    added->header = job->header;
    added->channels = job->channels;
    for (int y = 0; y < job->region.height; y++)
        memcpy(added->pixels + y * row_bytes(job), job->pixels.data + y * job->pixels.row_stride,
               row_bytes(job));
    pf_cache_publish(cache, key, added);
}

const pf_mask_plane *pf_image_cache_mask(const pf_cache *cache, int64_t index)
{
    return (const pf_mask_plane *)pf_cache_find(cache, mask_key(index)).data;
}

void pf_image_cache_add_mask(pf_cache *cache, int64_t index, const pf_mask_plane *mask)
{
    if (pf_image_cache_mask(cache, index))
        return;
    const pf_image *values = &mask->values;
    size_t row_size = (size_t)values->width * (size_t)values->pixel_stride;
    pf_mask_plane *added =
        pf_cache_claim(cache, mask_key(index), sizeof *added + row_size * (size_t)values->height);
    if (!added)
        return;
    uint8_t *rows = (uint8_t *)(added + 1);
    for (int y = 0; y < values->height; y++)
        memcpy(rows + y * row_size, values->data + y * values->row_stride, row_size);
    *added = *mask;
    added->values.data = rows;
    added->values.row_stride = (ptrdiff_t)row_size;
    pf_cache_publish(cache, mask_key(index), added);
}
