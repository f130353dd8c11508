/* What folders and tars share: their fields and their class names. */
#pragma once

#include "lib/source/source.h"
#include "workers/base/names.h"

/* Starts zeroed. */
typedef struct pf_class_list {
    pf_names names;
    const char **pointers; /* to each of them, once a source is described */
} pf_class_list;

/* Makes them the source's classes, if there are any. */
bool pf_class_list_give(pf_class_list *classes, pinfeed_source *source, pinfeed_error *err);

void pf_class_list_free(pf_class_list *classes);

void pf_warn_of_loose_images(pf_warnings *warnings, const char *path, size_t count);

/* Gives the source the field `image`, perhaps `label`, and any classes that the list names. */
bool pf_images_describe(pinfeed_source *source, bool is_labelled, pf_class_list *classes,
                        pinfeed_error *err);

/* The `fill` operation of such a source. */
bool pf_fill_labels(const pinfeed_source *source, const pf_run *run, pinfeed_error *err);
