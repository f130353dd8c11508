/* NumPy's .npz: a zip archive of .npy files. */
#pragma once

#include "workers/arrays/storage.h"
#include "workers/store/zip/format.h"

/* Lists the arrays, at least one, by their names without ".npy". Free the list with pf_zip_free
 * whether or not this succeeds. */
bool pf_npz_list(const pf_storage *file, pf_zip *archive, pinfeed_error *err);

/* Replaces the file by one member's .npy. A stored member larger than `load_limit` stays in the
 * file, and above 256 MiB its checksum then goes unchecked. */
bool pf_npz_extract(pf_storage *file, const pf_zip_member *member, uint64_t load_limit,
                    pinfeed_error *err);
