/* gzip files, of one member or of several joined. */
#pragma once

#include "workers/arrays/storage.h"

#define PF_GZIP_MAGIC "\x1f\x8b"

/* Whether there is room for `stored`, in memory, and for the `size` bytes that it inflates to: in
 * its allowance or, if that has no limit, within the default limit on inflation. */
bool pf_inflation_fits(const pf_storage *stored, size_t size, pinfeed_error *err);

/* The contents of the file at `path`: inflated into memory if it is gzipped, and else left where
 * they are until pf_storage_load. Close them whether or not this succeeds. */
bool pf_contents_open(pf_storage *bytes, const char *path, pf_allowance *allowance,
                      pinfeed_error *err);
