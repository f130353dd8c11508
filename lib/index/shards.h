/* What is known of some tars: where their images are. An image takes its name and 25 bytes. */
#pragma once

#include "workers/base/names.h"

enum {
    PF_NO_LABEL_FILE = -2,
    PF_NO_LABEL = -1, /* what a test set's label files say */
    PF_MOST_TAR_CLASSES = 1 << 24,
};

typedef struct pf_member {
    uint64_t offset;
    uint32_t size;
    int32_t label; /* what its label member says */
} pf_member;

/* Starts zeroed. */
typedef struct pf_shard {
    uint64_t edition;      /* as in pf_stat */
    uint64_t stamp;        /* of the file, and of the options that it was read with */
    size_t first;          /* the number of images in the shards before it */
    pf_names images;       /* in the tar's order */
    pf_member *members;    /* one for each image */
    pf_names folders;      /* those with a header of their own; the tar's root is "" */
    bool has_links;        /* symbolic ones that may be folders, which were left out */
    bool is_keyed;         /* its samples have further members, so its folders are no classes */
    bool has_other_labels; /* they are not from .cls members */
} pf_shard;

/* Starts zeroed. */
typedef struct pf_shards {
    pf_names names;
    pf_shard *shards; /* one for each name, or NULL */
} pf_shards;

void pf_shard_free(pf_shard *shard);
void pf_shards_free(pf_shards *set);
