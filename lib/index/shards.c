#include "lib/index/shards.h"

#include <stdlib.h>

void pf_shard_free(pf_shard *shard)
{
    pf_names_free(&shard->images);
    pf_names_free(&shard->folders);
    free(shard->members);
    *shard = (pf_shard){0};
}

void pf_shards_free(pf_shards *set)
{
    for (size_t i = 0; set->shards && i < set->names.count; i++)
        pf_shard_free(&set->shards[i]);
    free(set->shards);
    pf_names_free(&set->names);
    *set = (pf_shards){0};
}
