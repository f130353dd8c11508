/* Giving a source of files the seek tables of an index file. */
#pragma once

#include "lib/index/reader.h"
#include "lib/source/source.h"

pf_index_samples pf_source_samples(const pinfeed_source *source);

/* As pf_index_open, before the source is listed. It does nothing if `path` is NULL. */
bool pf_source_open_index(pinfeed_source *source, const char *path, pf_listing *folders,
                          pf_shards *shards, pinfeed_error *err);

/* Once the source has its count, names and identity: finds the samples' tables, and warns if the
 * index is out of date. `folders` is what the index had, or NULL. */
bool pf_source_match_index(pinfeed_source *source, const pf_listing *folders, pinfeed_error *err);

/* Both at once, for a source that keeps no listing in its index. */
bool pf_source_use_index(pinfeed_source *source, const char *path, pinfeed_error *err);
