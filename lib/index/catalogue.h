/* The catalogue is the part of an index file between the header and the tables. */
#pragma once

#include "lib/index/format.h"
#include "lib/index/samples.h"

typedef struct pf_catalogue {
    size_t folder_count, file_count, name_bytes, shard_bytes;
    const uint8_t *folders, *shards, *files; /* records, not aligned */
    const char *names;
} pf_catalogue;

/* What a sample's table is found by: the digest of its name within its dataset. */
uint64_t pf_index_key(const pf_index_samples *samples, int64_t index);

/* Where it ends in the file; SIZE_MAX on overflow. */
size_t pf_catalogue_end(const pf_index_header *header);

/* Finds the parts in `file`, which reaches at least to the catalogue's end. */
pf_catalogue pf_catalogue_at(const pf_index_header *header, const uint8_t *file);

/* Whether the counts agree, and the names are ones that a walk could find, in its order. No name in
 * a sound catalogue leads out of the root. */
bool pf_catalogue_is_sound(const pf_catalogue *catalogue);

/* Adds the folders and files of a sound catalogue to `listing`. */
bool pf_catalogue_list(const pf_catalogue *catalogue, pf_listing *listing, pinfeed_error *err);
