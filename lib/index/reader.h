/* Reading an index file. Any thread may read tables once the index has been matched. */
#pragma once

#include "lib/source/folder_listing.h"

typedef struct pf_index pf_index;

/* Checks all of the file but its tables, and adds its folders and files to `saved`, which the
 * caller frees even on failure. Files are numbered as in `saved`. */
pf_index *pf_index_open(const char *path, pf_listing *saved, pinfeed_error *err);

/* Numbers the files as in `present` instead, keeping the tables of those whose path is in both, and
 * warns if the two differ. */
bool pf_index_match(pf_index *index, const pf_listing *saved, const pf_listing *present,
                    pf_warnings *warnings, pinfeed_error *err);

/* 0 if the file has no table. */
size_t pf_index_table_size(const pf_index *index, size_t file);

/* Starts the disk on the table, without waiting for it. */
void pf_index_expect_table(const pf_index *index, size_t file);

/* Fails unless the table is as it was written. */
bool pf_index_read_table(const pf_index *index, size_t file, uint8_t *table, pinfeed_error *err);

size_t pf_index_resident_bytes(const pf_index *index);

/* Accepts NULL. */
void pf_index_close(pf_index *index);
