/* The folder source, for those who need more of it than a loader does. */
#pragma once

#include "lib/source/folder_listing.h"

/* NULL if the source is of another kind. */
const pf_listing *pf_source_listing(const pinfeed_source *source);
