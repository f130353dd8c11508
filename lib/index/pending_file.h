/* A new index file, which takes its name whole or not at all. */
#pragma once

#include "workers/base/error.h"

typedef struct pf_staged {
    const char *path; /* the caller's string */
    int fd;           /* to write to */
    int folder;
    char *name;
    char temporary[48]; /* its name in the folder until then; empty while it has none */
} pf_staged;

/* Fails if `path` is something other than an index or an empty file. */
bool pf_staged_open(pf_staged *file, const char *path, pinfeed_error *err);

bool pf_staged_write(const pf_staged *file, const void *data, size_t size, uint64_t offset,
                     pinfeed_error *err);

bool pf_staged_commit(pf_staged *file, pinfeed_error *err);

/* Follows every pf_staged_open, even one that failed. Removes what was not committed. */
void pf_staged_close(pf_staged *file);
