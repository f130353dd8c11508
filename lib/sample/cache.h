/* A bounded map from small numbers to bytes, which any thread may read and add to without a lock.
 * Nothing is ever evicted: under a shuffle every sample is as likely to come next as any other. */
#pragma once

#include <stdatomic.h>

#include "workers/base/pages.h"
#include "workers/codec/codec.h"

typedef struct pf_cache {
    pf_pages memory;    /* the directory, then the entries; resident as they are written */
    size_t keys;        /* larger ones are not cached; 0 if the cache is off */
    atomic_size_t used; /* only hands out room, so it needs no ordering */
} pf_cache;

/* Takes at most `capacity` bytes, a multiple of PF_PAGE; 0 turns the cache off. */
bool pf_cache_init(pf_cache *cache, size_t keys, size_t capacity, pinfeed_error *err);
void pf_cache_destroy(pf_cache *cache);

/* Empty if there is no entry. Entries are 8-byte aligned and padded, and last as long as the cache.
 */
pf_bytes pf_cache_find(const pf_cache *cache, size_t key);

bool pf_cache_would_take(const pf_cache *cache, size_t key, size_t size);

/* Room for an entry, or NULL. Once written, it is published, and replaces the key's earlier one. */
void *pf_cache_claim(pf_cache *cache, size_t key, size_t size);
void pf_cache_publish(pf_cache *cache, size_t key, void *entry);

size_t pf_cache_used(const pf_cache *cache);
