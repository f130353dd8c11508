/* Finding the images under a root. */
#pragma once

#include "lib/source/folder_listing.h"

typedef struct pf_walk {
    int root;
    const char *prefix;      /* the root as messages show it, ending in a slash */
    const pf_listing *known; /* an earlier listing, or an empty one */
    pf_warnings *warnings;

    /* Results */
    pf_listing *listing;
    size_t loose_images; /* those in the root itself, which belong to no class */
} pf_walk;

/* Lists the root into `listing`. A folder whose stamp is the known one is not read again. */
bool pf_walk_root(pf_walk *walk, pinfeed_error *err);
