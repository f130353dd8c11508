/* A new index file, which takes its name whole or not at all. */
#pragma once

#include "workers/base/error.h"

typedef struct pf_pending_file {
    const char *path; /* the caller's string */
    int fd;           /* to write to */
    int folder;
    char *name;
    char temporary[48]; /* its name in the folder until then; empty while it has none */
} pf_pending_file;

/* Fails if `path` is something other than an index or an empty file. */
bool pf_pending_file_open(pf_pending_file *file, const char *path, pinfeed_error *err);

bool pf_pending_file_write(const pf_pending_file *file, const void *data, size_t size,
                           uint64_t offset, pinfeed_error *err);

bool pf_pending_file_commit(pf_pending_file *file, pinfeed_error *err);

/* Follows every pf_pending_file_open, even one that failed. Removes what was not committed. */
void pf_pending_file_close(pf_pending_file *file);
