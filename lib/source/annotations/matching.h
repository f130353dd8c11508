/* Which annotation is each image's. */
#pragma once

#include "lib/source/annotations/leaf.h"

/* For a sample that nobody has annotated, and which is therefore not one with no object. */
#define PF_LEFT_OUT (PF_NO_ENTRY - 1)

typedef struct pf_annotated_images {
    const pinfeed_source *images;
    const char *path;       /* that they were opened from */
    bool is_list;           /* a manifest, which may well name only some of the annotated images */
    bool is_their_table;    /* and it is the table of boxes, so it repeats them */
    bool is_taken_as_it_is; /* so images may be missing, and splits mixed */
    pf_warnings *warnings;
} pf_annotated_images;

/* Fills the leaf's `annotated`. */
bool pf_match_annotations(pf_objects_leaf *leaf, const pf_annotated_images *request,
                          pinfeed_error *err);
