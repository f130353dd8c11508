/* The names of a folder source's classes, in the order of their labels. */
#pragma once

#include "lib/index/listing.h"

/* Adds the listing's own classes to `classes`. */
bool pf_classes_of(const pf_listing *listing, pf_names *classes, pinfeed_error *err);

/* Folders' names are any bytes, but a manifest's text is made UTF-8. A list must match them. */
typedef enum pf_spelling { PF_AS_BYTES, PF_AS_UTF8 } pf_spelling;

/* Adds the lines of the text file at `path`, or the classes of the folder there. */
bool pf_classes_read(const char *path, pf_spelling spelling, pf_names *classes, pinfeed_error *err);

/* Labels each folder by its class's place in `classes`, or with -1 if the class is not there. */
bool pf_classes_assign(const pf_names *classes, pf_listing *listing, pinfeed_error *err);

/* If the classes look like a dataset's splits, the one for training; otherwise NULL. */
const char *pf_classes_training_split(const pf_names *classes);

typedef struct pf_labelling {
    pf_listing *listing;
    pf_names *classes;  /* those that the options list, if any */
    const char *prefix; /* the root as messages show it */
    pf_warnings *warnings;
} pf_labelling;

/* Labels the folders by the class list, or else adds their own classes to it. Refuses or warns of
 * classes that are empty, not listed, or really splits. */
bool pf_classes_settle(const pf_labelling *self, const pinfeed_source_options *options,
                       pinfeed_error *err);
