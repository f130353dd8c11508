/* The folder source, for those who need more of it than a loader does. */
#pragma once

#include "lib/source/folder_listing.h"

/* It leaves the options of masks to the caller. */
pinfeed_source *pf_folder_open(const char *path, const pinfeed_source_options *options,
                               pinfeed_error *err);

/* NULL if the source is of another kind. */
const pf_listing *pf_source_listing(const pinfeed_source *source);
