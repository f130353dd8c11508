/* From a path to the names of the tars that it stands for. */
#pragma once

#include <limits.h>

#include "workers/base/names.h"

typedef struct pf_tar_paths {
    int root;              /* the folder that the names start from; -1 until it is open */
    char prefix[PATH_MAX]; /* that folder as it was given: empty, or ending in a slash */
    const char *within;    /* in the caller's path, the FOLDER of "NAME.tar:FOLDER"; or NULL */
} pf_tar_paths;

/* Takes a tar, a brace pattern or a folder of tars. The caller closes any root, even on failure. */
bool pf_tar_paths_find(pf_tar_paths *found, const char *path, pf_names *names,
                       pf_warnings *warnings, pinfeed_error *err);
