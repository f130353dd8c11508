/* Reading an index file. Any thread may read tables once the index has been matched. */
#pragma once

#include "lib/index/samples.h"

typedef struct pf_index pf_index;

/* Checks all of the file but its tables, and fills `folders` and `shards` with what it lists. They
 * may be NULL, and the caller frees them even on failure. */
pf_index *pf_index_open(const char *path, pf_listing *folders, pf_shards *shards,
                        pinfeed_error *err);

typedef struct pf_index_changes {
    size_t added, removed;
} pf_index_changes;

/* Numbers the files as the source does, keeping the tables of those whose name is in both. */
bool pf_index_match(pf_index *index, const pf_index_samples *samples, pf_index_changes *changes,
                    pinfeed_error *err);

const char *pf_index_path(const pf_index *index);

/* What a file's header said when the index was written; zeroes for what the index lacks. */
typedef struct pf_indexed_image {
    int width, height; /* upright */
    int orientation;
} pf_indexed_image;

pf_indexed_image pf_index_image(const pf_index *index, size_t file);

/* 0 if the file has no table. */
size_t pf_index_table_size(const pf_index *index, size_t file);

/* Starts the disk on the table, without waiting for it. */
void pf_index_expect_table(const pf_index *index, size_t file);

/* Fails unless the table is as it was written. */
bool pf_index_read_table(const pf_index *index, size_t file, uint8_t *table, pinfeed_error *err);

size_t pf_index_resident_bytes(const pf_index *index);

/* Accepts NULL. */
void pf_index_close(pf_index *index);
