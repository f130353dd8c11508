#include "lib/sample/cache.h"

/* A directory link is stored with release and loaded with acquire, which publishes the entry. */
typedef _Atomic(const uint64_t *) directory_link;

static directory_link *directory(const pf_cache *cache)
{
    return (directory_link *)cache->memory.base;
}

/* An entry follows its size. Its padding is its own: reading a neighbour's bytes would be a race.
 */
static size_t entry_cost(size_t size)
{
    return pf_align(pf_add(size, sizeof(uint64_t) + PF_PADDING), sizeof(uint64_t));
}

bool pf_cache_init(pf_cache *cache, size_t keys, size_t capacity, pinfeed_error *err)
{
    if (!pf_pages_map(&cache->memory, capacity, err))
        return false;
    /* Only a cache far too small for the dataset would spend more than this on its directory. */
    cache->keys = PF_MIN(keys, capacity / 16 / sizeof(directory_link));
    atomic_init(&cache->used, cache->keys * sizeof(directory_link));
    return true;
}

void pf_cache_destroy(pf_cache *cache)
{
    pf_pages_unmap(&cache->memory);
}

pf_bytes pf_cache_find(const pf_cache *cache, size_t key)
{
    if (key >= cache->keys)
        return (pf_bytes){0};
    const uint64_t *entry = atomic_load_explicit(&directory(cache)[key], memory_order_acquire);
    return entry ? (pf_bytes){(const uint8_t *)entry, entry[-1]} : (pf_bytes){0};
}

bool pf_cache_would_take(const pf_cache *cache, size_t key, size_t size)
{
    return key < cache->keys && entry_cost(size) <= cache->memory.size - pf_cache_used(cache);
}

void *pf_cache_claim(pf_cache *cache, size_t key, size_t size)
{
    size_t cost = entry_cost(size);
    size_t at = pf_cache_used(cache);
    do {
        if (key >= cache->keys || cost > cache->memory.size - at)
            return NULL;
    } while (!atomic_compare_exchange_weak_explicit(&cache->used, &at, at + cost,
                                                    memory_order_relaxed, memory_order_relaxed));
    uint64_t *entry = (uint64_t *)(cache->memory.base + at) + 1;
    entry[-1] = size;
    return entry;
}

void pf_cache_publish(pf_cache *cache, size_t key, void *entry)
{
    atomic_store_explicit(&directory(cache)[key], entry, memory_order_release);
}

size_t pf_cache_used(const pf_cache *cache)
{
    return atomic_load_explicit(&cache->used, memory_order_relaxed);
}
