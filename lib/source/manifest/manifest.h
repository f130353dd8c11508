/* The source whose images, labels and masks a text file lists. */
#pragma once

#include "lib/source/source.h"

/* The last extension, with the one before it if that is ".gz"; or "". */
const char *pf_table_extension(const char *path);
bool pf_is_named_like_a_table(const char *path);

/* Tells by the file's first rows; but with `root` or a column's option, any text is a manifest. A
 * file that cannot be read is none, as its path may mean something to another kind of source. */
bool pf_manifest_probe(const char *path, const pinfeed_source_options *options, bool *found,
                       pinfeed_error *err);

/* It leaves the option `masks` to the caller. */
pinfeed_source *pf_manifest_open(const char *path, const pinfeed_source_options *options,
                                 pinfeed_error *err);
