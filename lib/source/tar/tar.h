/* The tar source: WebDataset shards, or an ImageFolder tree, read in place. */
#pragma once

#include "pinfeed.h"

/* Whether `path` is meant as a tar, a pattern of tars or a folder of them, even if opening fails.
 */
bool pf_tar_is_at(const char *path);

bool pf_tar_probe(const char *path, const pinfeed_source_options *options, bool *found,
                  pinfeed_error *err);

/* `options` has been through pf_sized_read. */
pinfeed_source *pf_tar_open(const char *path, const pinfeed_source_options *options,
                            pinfeed_error *err);
