#pragma once

#include "lib/source/source.h"

/* Finds a file or a folder of arrays, also as "FILE:NAME". Opening tells what else a file is. */
bool pf_arrays_probe(const char *path, const pinfeed_source_options *options, bool *found,
                     pinfeed_error *err);

/* The field `x`, and `y` if the options or the file name labels or targets. */
pinfeed_source *pf_arrays_open(const char *path, const pinfeed_source_options *options,
                               pinfeed_error *err);
