/* Writing an index file, in memory that does not depend on its size. */
#pragma once

#include "lib/index/samples.h"

typedef struct pf_index_writer pf_index_writer;

/* What was learnt of one file: zeroes for what was not. */
typedef struct pf_index_entry {
    uint64_t bytes;
    int width, height;
    const uint8_t *table;
    size_t table_size;
    uint64_t key;
    int orientation;
} pf_index_entry;

/* Asks for no sample's name. `path` must outlive the writer. */
pf_index_writer *pf_index_writer_open(const char *path, const pf_index_samples *samples,
                                      pinfeed_error *err);

/* Called for each file of the source, in order. */
bool pf_index_writer_add(pf_index_writer *writer, const pf_index_entry *entry, pinfeed_error *err);

/* Puts the file in its place, and fills all of `summary` but its size. */
bool pf_index_writer_commit(pf_index_writer *writer, pinfeed_index_summary *summary,
                            pinfeed_error *err);

/* Leaves nothing behind but what was committed. */
void pf_index_writer_close(pf_index_writer *writer);
