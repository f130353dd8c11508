/* From a path to the names of the tars that it stands for. */
#pragma once

#include "workers/base/names.h"
#include "workers/store/store.h"

typedef struct pf_tar_paths {
    pf_store *root;        /* the folder that the names start from; NULL until it is open */
    char prefix[PATH_MAX]; /* that folder as it was given: empty, or ending in a slash */
    const char *within;    /* in the caller's path, the FOLDER of "NAME.tar:FOLDER"; or NULL */
    bool were_listed;      /* the names are those that were there, and not those asked for */
} pf_tar_paths;

/* The colon of "NAME.tar:FOLDER", or NULL. */
const char *pf_tar_colon_in(const char *path);

/* Takes a tar, a pattern or a folder of tars. The caller closes any root, even on failure. */
bool pf_tar_paths_find(pf_tar_paths *found, const char *path, pf_names *names, pinfeed_error *err);
