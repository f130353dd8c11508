/* A manifest's column of paths. Each folder is kept once, so a row takes its file's name and 13
 * bytes. */
#pragma once

#include "workers/formats/table/table.h"

/* Starts zeroed. */
typedef struct pf_paths {
    pf_dictionary folders; /* each is empty, or ends in a slash */
    pf_names files;
    uint32_t *folder_numbers; /* for each file */
    size_t capacity;
    bool are_stems;        /* they were listed without an extension */
    const char *extension; /* the one that stems turn out to have, or "" */
    bool all_in_root;      /* even those that start with a slash */
} pf_paths;

/* Adds the column's cell in the row that was read last. */
bool pf_paths_add(pf_paths *paths, pf_table *table, size_t column);

/* Looks for a few of the files under `root`, which people know as `prefix`, to learn how they end
 * and start, and mounts the zips that they lead into. Fails if none is there, or if the first is
 * not and `needs_first` is set. */
bool pf_paths_try(pf_paths *paths, pf_store *root, const char *prefix, bool needs_first,
                  pinfeed_error *err);

/* The row's name in the root's store. False if it is too long. */
bool pf_paths_spell(const pf_paths *paths, size_t row, char name[PATH_MAX]);

/* As snprintf, for people. An absolute path gets no prefix, and a URL loses its secrets. */
size_t pf_paths_print(const pf_paths *paths, size_t row, const char *prefix, char *buffer,
                      size_t size);

uint64_t pf_paths_digest(const pf_paths *paths, uint64_t digest);

/* Gives back spare room, after which none can be added, and returns the bytes that remain. */
size_t pf_paths_trim(pf_paths *paths);

void pf_paths_free(pf_paths *paths);
