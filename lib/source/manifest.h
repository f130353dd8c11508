/* The source whose images, labels and masks a text file lists. */
#pragma once

#include "lib/source/source.h"

/* By the file's first rows; but if the user `says_so`, any text will do. */
bool pf_manifest_is_at(const char *path, bool says_so);

/* It leaves the option `masks` to the caller. */
pinfeed_source *pf_manifest_open(const char *path, const pinfeed_source_options *options,
                                 pinfeed_error *err);
