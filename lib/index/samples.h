/* What an index needs to know of a source. */
#pragma once

#include "lib/index/listing.h"
#include "lib/index/shards.h"

typedef struct pf_index_samples {
    size_t count;
    uint64_t identity;
    const pf_listing *listing; /* these two may be NULL */
    const pf_shards *shards;

    /* Writes a sample's path within its dataset, as snprintf would. */
    size_t (*name)(const pinfeed_source *source, int64_t index, char *buffer, size_t size);
    const pinfeed_source *source; /* only passed on */
} pf_index_samples;
