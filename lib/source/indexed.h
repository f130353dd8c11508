/* Giving a source of files the seek tables of an index file. */
#pragma once

#include "lib/index/reader.h"
#include "lib/source/source.h"

/* For the initialiser of its operations. They find no tables while it has no index. */
#define PF_INDEXED_OPS                                                                             \
    .table_size = pf_source_table_size, .read_table = pf_source_read_table,                        \
    .expect_table = pf_source_expect_table

size_t pf_source_table_size(const pinfeed_source *source, int64_t index);
bool pf_source_read_table(const pinfeed_source *source, int64_t index, uint8_t *table,
                          pinfeed_error *err);
void pf_source_expect_table(const pinfeed_source *source, int64_t index);

pf_index_samples pf_source_samples(const pinfeed_source *source);

/* As pf_index_open, before the source is listed. It does nothing if `path` is NULL. */
bool pf_source_open_index(pinfeed_source *source, const char *path, pf_listing *folders,
                          pf_shards *shards, pinfeed_error *err);

/* Once the source has its count, names and identity: finds the samples' tables, and warns if the
 * index is out of date. `folders` is what the index had, or NULL. */
bool pf_source_match_index(pinfeed_source *source, const pf_listing *folders, pinfeed_error *err);

/* Both at once, for a source that keeps no listing in its index. */
bool pf_source_use_index(pinfeed_source *source, const char *path, pinfeed_error *err);
