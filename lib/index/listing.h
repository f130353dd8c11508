/* The images under a root, in ImageFolder's order. A file takes its name and nine bytes. */
#pragma once

#include <string.h>

#include "workers/base/names.h"

/* The path of a flat listing's only folder, the root, which is no class. */
#define PF_FLAT_ROOT "."

typedef struct pf_folder {
    size_t first_file, file_count; /* its own, not its subfolders' */
    int64_t label;                 /* -1 for none */
    uint64_t stamp;                /* see pf_store_stamp */
} pf_folder;

/* Starts zeroed. Folders are added in pf_folder_compare's order, each followed by its files. */
typedef struct pf_listing {
    pf_names paths;     /* of the folders, from the root */
    pf_folder *folders; /* one for each path */
    size_t folder_capacity;
    pf_names files;
    int64_t class_count;
} pf_listing;

static inline bool pf_path_is_class(const char *path)
{
    return !strchr(path, '/') && strcmp(path, PF_FLAT_ROOT) != 0;
}

/* By class, then by whole path. */
int pf_folder_compare(const char *a, const char *b);

bool pf_listing_add_folder(pf_listing *listing, const char *path, uint64_t stamp,
                           pinfeed_error *err);

/* Adds a file to the last folder. */
bool pf_listing_add_file(pf_listing *listing, const char *name, pinfeed_error *err);

/* Gives back spare room, and returns the bytes that remain in use. */
size_t pf_listing_trim(pf_listing *listing);

void pf_listing_free(pf_listing *listing);

/* NULL if there is no such folder. */
const pf_folder *pf_listing_find(const pf_listing *listing, const char *path);

const pf_folder *pf_listing_folder_of(const pf_listing *listing, size_t file);

static inline const char *pf_listing_path(const pf_listing *listing, const pf_folder *folder)
{
    return pf_names_at(&listing->paths, (size_t)(folder - listing->folders));
}

/* For a listing that has a folder. */
static inline bool pf_listing_is_flat(const pf_listing *listing)
{
    return listing->class_count == 0;
}
