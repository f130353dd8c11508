/* What folders and tars share: their fields and their class names. */
#pragma once

#include <string.h>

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

/* The value of the option `classes` that takes a source as it is, and how an error offers it. */
#define PF_OWN_CLASSES "own"
#define PF_SET_OWN_CLASSES "set classes to own (--classes own)"

static inline bool pf_option_is(const char *option, const char *value)
{
    return option && strcmp(option, value) == 0;
}

/* The path that the option `classes` gives, or NULL. */
static inline const char *pf_class_list_path(const pinfeed_source_options *options)
{
    return pf_option_is(options->classes, PF_OWN_CLASSES) ? NULL : options->classes;
}

/* For a link whose target cannot be seen: "README.md" is a file, but "cat" may be a class. */
static inline bool pf_name_may_be_folder(const char *name)
{
    return !strchr(name, '.');
}

/* For a part of the dataset that the source would lack, which `loss` describes with its remedy. If
 * the option `classes` says what the source is, that becomes a warning; otherwise this fails. */
bool pf_accept_loss(const pinfeed_error *loss, const pinfeed_source_options *options,
                    pf_warnings *warnings, pinfeed_error *err);

/* Gives the source the field `image`, perhaps `label`, and any classes that the list names. */
bool pf_images_describe(pinfeed_source *source, bool is_labelled, pf_class_list *classes,
                        pinfeed_error *err);

/* The `fill` operation of such a source. */
bool pf_fill_labels(const pinfeed_source *source, const pf_run *run, pinfeed_error *err);
