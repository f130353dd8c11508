#include "lib/image_cache.h"

#include <string.h>

enum { SCALES = 4 }; /* 1/1 to 1/8 */

typedef struct entry {
    pf_header header;
    int channels;
    uint8_t pixels[];
} entry;

static size_t key_of(int64_t index, int shrink)
{
    return pf_add(pf_mul((size_t)index, SCALES), (size_t)__builtin_ctz((unsigned)shrink));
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
