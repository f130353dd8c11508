#pragma once

#include "lib/source/source.h"

/* The field `x`, and `y` if the options or the file name labels or targets. */
pinfeed_source *pf_arrays_open(const char *path, const pinfeed_source_options *options,
                               pinfeed_error *err);

/* Fails for an option that is for another kind of source. */
bool pf_arrays_take_options(const char *path, const pinfeed_source_options *options,
                            pinfeed_error *err);
