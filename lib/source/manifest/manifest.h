/* The source whose images, labels and masks a text file lists. */
#pragma once

#include "lib/source/source.h"

/* Tells by the file's first rows; but if the user `says_so`, any text is a manifest. A path that
 * cannot be opened is none, as it may mean something to another kind of source. */
bool pf_manifest_look_at(const char *path, bool says_so, bool *found, pinfeed_error *err);

/* It leaves the option `masks` to the caller. */
pinfeed_source *pf_manifest_open(const char *path, const pinfeed_source_options *options,
                                 pinfeed_error *err);
