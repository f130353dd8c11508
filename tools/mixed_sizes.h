/* Whether a source's images could make a batch without a recipe. */
#pragma once

#include "pinfeed.h"

/* By a few files, spread over the source. False if it has no image files. */
bool has_mixed_sizes(pinfeed_source *source);
