/* The names of a folder source's classes, in the order of their labels. */
#pragma once

#include "lib/index/listing.h"

/* Adds the names of the folder's class folders. */
bool pf_classes_in_folder(const char *path, pf_names *classes, pinfeed_error *err);

/* Adds the lines of the text file at `path`, or the classes of the folder there. With no
 * `encoding` they are any bytes, as folders' names are. */
bool pf_classes_read(const char *path, const char *encoding, pf_names *classes, pinfeed_error *err);

typedef struct pf_labelling {
    pf_listing *listing;
    pf_names *classes;  /* those that the options list, if any */
    const char *prefix; /* the root as messages show it */
    pf_warnings *warnings;
    size_t loose_images; /* those in the root itself, beside classes that have images */
} pf_labelling;

/* Labels the folders by the class list, or else adds their own classes to it. Refuses classes that
 * are empty, not listed, or really parts of a dataset, and images that are in none. */
bool pf_classes_settle(const pf_labelling *self, const pinfeed_source_options *options,
                       pinfeed_error *err);
