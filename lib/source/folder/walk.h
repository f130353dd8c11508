/* Finding the images under a root. */
#pragma once

#include "lib/index/listing.h"
#include "workers/codec/extensions.h"
#include "workers/store/allowance.h"
#include "workers/store/store.h"

enum { PF_DEFAULT_MAX_DEPTH = 64 };

typedef struct pf_walk {
    const pf_store *root;
    const char *prefix;      /* the root as messages show it, ending in a slash */
    const pf_listing *known; /* an earlier listing, or an empty one */
    int max_depth;           /* of folders within a class */
    bool classes_only;       /* leave the class folders unread */
    pf_file_filter filter;
    const pf_allowance *allowance;

    /* Results */
    pf_listing *listing;
    pf_extensions seen;            /* of the files that it met, listed or not */
    size_t ignored_images;         /* those in the root itself, beside classes that have images */
    char lost_class[NAME_MAX + 1]; /* a link in the root that may have led to a class, or empty */
    /* A sentence on the entries that are neither files nor folders; empty if there were none. */
    char left_out[sizeof(((pinfeed_error *)0)->message)];
} pf_walk;

/* Lists the root into `listing`, which is flat if all the images are in the root itself. A folder
 * whose stamp is the known one is not read again. */
bool pf_walk_root(pf_walk *walk, pinfeed_error *err);
