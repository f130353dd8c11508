/* Shards whose names differ only in their numbers. */
#pragma once

#include <limits.h>

#include "workers/base/names.h"

/* Compressed ones count, so that they are refused with the remedy and never passed over. */
bool pf_name_is_tar(const char *name);

/* The pattern for all of a shard's or a pattern's series: "train-*.tar" for "train-007.tar" or
 * "train-{0..9}.tar". Any other name is copied. */
void pf_tar_series_of(const char *name, char pattern[static PATH_MAX]);

/* Fails if the sorted names, which were found in the folder `prefix`, are of several splits, or
 * if a shard is missing. */
bool pf_tar_series_check(const pf_names *names, const char *prefix, pinfeed_error *err);
