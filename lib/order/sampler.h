/* Which sample stands at each position of an epoch: a pure function of the seed, the epoch and the
 * position, whether samples come in order, shuffled, shuffled in blocks, drawn by weight, by bucket
 * or as the caller lists them. Stored runs depend on it: it must never change. */
#pragma once

#include "lib/order/buckets.h"
#include "lib/source/source.h"

typedef struct pf_sampler {
    int64_t count;  /* of samples */
    int64_t length; /* of an epoch, over all ranks */
    uint64_t seed;
    bool shuffle;
    int64_t block;    /* 1 unless runs are shuffled */
    uint64_t *bounds; /* with weights: each sample's, added to all before it */
    int64_t repeats;  /* positions in a row that have the same sample */
    uint64_t digest;  /* of the block size, the weights and the repeats, or the buckets; or 0 */

    const pf_buckets *buckets; /* or NULL */
    int bucket;                /* the one whose positions it is asked for */

    /* The caller's own order overrules all of that. It changes only while no worker reads it. */
    int64_t *list;  /* with room for the config's max_order */
    int64_t listed; /* 0 if there is none */
    uint64_t list_digest;
} pf_sampler;

/* These three take no memory, and the last two need a config that has passed the first. */
bool pf_sampler_check(const pinfeed_source *source, const pinfeed_config *config,
                      pinfeed_error *err);
int64_t pf_sampler_length(const pinfeed_source *source, const pinfeed_config *config);
size_t pf_sampler_bytes(const pinfeed_source *source, const pinfeed_config *config);

bool pf_sampler_init(pf_sampler *sampler, const pinfeed_source *source,
                     const pinfeed_config *config, pinfeed_error *err);
void pf_sampler_destroy(pf_sampler *sampler);

/* Whether pf_sampler_set_list may be given these. */
bool pf_sampler_check_list(const pf_sampler *sampler, const pinfeed_config *config,
                           const int64_t *indices, int64_t count, pinfeed_error *err);
void pf_sampler_set_list(pf_sampler *sampler, const int64_t *indices, int64_t count);

/* The samples at `count` positions: first, first + step, ... Past the epoch's end the order starts
 * again. Returns the epoch's key, of which each position's random key is a subkey. */
uint64_t pf_sampler_fill(const pf_sampler *sampler, int64_t epoch, int64_t first, int64_t step,
                         int64_t count, int64_t *indices);

/* A sample that could have stood at some position, chosen by `random`. */
int64_t pf_sampler_any(const pf_sampler *sampler, pf_random *random);
