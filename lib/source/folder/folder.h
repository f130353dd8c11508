/* The folder source: the images under a root, as ImageFolder lists them. */
#pragma once

#include "pinfeed.h"

/* Finds any folder but one of array files. */
bool pf_folder_probe(const char *path, const pinfeed_source_options *options, bool *found,
                     pinfeed_error *err);

/* It leaves the options of masks to the caller. */
pinfeed_source *pf_folder_open(const char *path, const pinfeed_source_options *options,
                               pinfeed_error *err);
