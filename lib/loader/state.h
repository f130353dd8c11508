/* The bytes of a pinfeed_state, as docs/ranks.md lays them out. Users store them: a later release
 * must read what this one wrote. */
#pragma once

#include "lib/order/batching.h"
#include "lib/order/sampler.h"

/* All that decides which sample, with which random key, stands at a position. */
typedef struct pf_lineage {
    uint64_t identity, count; /* of the source */
    uint64_t seed, shuffle, sampling, length;
    uint64_t classes; /* a digest of a concatenation's class names; 0 for any other source */

    /* These only explain a difference. */
    unsigned corrections; /* the source's */
    bool has_buckets;
} pf_lineage;

pf_lineage pf_lineage_of(const pinfeed_source *source, const pf_sampler *sampler);
uint64_t pf_lineage_digest(const pf_lineage *lineage);

void pf_state_write(pinfeed_state *state, const pf_lineage *lineage, pf_progress progress);

/* Fails if the state is damaged, or of another lineage. */
bool pf_state_read(const pinfeed_state *state, const pf_lineage *ours, pf_progress *progress,
                   pinfeed_error *err);

/* Makes the checksum fit the other bytes. */
void pf_state_seal(pinfeed_state *state);
