/* Tars of an ImageFolder tree: what the folder source would make of their files. */
#pragma once

#include "lib/source/tar/shard.h"

typedef struct pf_tree_sample {
    size_t image; /* counted through all the shards */
    int64_t label;
} pf_tree_sample;

typedef struct pf_tar_tree {
    const pf_shards *set;
    const char *path;   /* as it was given */
    const char *within; /* the end of `path` that names the root, or NULL to find it */
    const pinfeed_source_options *options;
    pf_warnings *warnings;
    pf_names *classes; /* those that the options list; if none, the tree's own are added */
    bool has_classes;  /* if not, its folders only choose and order the samples */

    /* Results */
    pf_tree_sample *samples; /* from malloc, even on failure */
    size_t count;
    size_t root_length; /* of the start that all the samples' names share */
} pf_tar_tree;

/* For a set that has an image. */
bool pf_tar_tree_arrange(pf_tar_tree *tree, pinfeed_error *err);

/* Adds the names of the folders in the tars' folder `within`, sorted, to the empty `names`. */
bool pf_tar_subfolders(const pf_shards *set, const char *within, pf_names *names,
                       pinfeed_error *err);
