/* Listing many tars side by side. */
#pragma once

#include "lib/source/tar/paths.h"
#include "lib/source/tar/shard.h"

/* Fills `set`, which has its names, and `companions`, which has an element for each request in each
 * shard. Unless a request is for a member, a shard that `known` has with its present stamp is moved
 * from there, and not read. The error is that of the first shard that has one. */
bool pf_shards_list(pf_shards *set, pf_shard *companions, const pf_tar_paths *paths,
                    pf_shards *known, const pf_requests *requests,
                    const pinfeed_source_options *options, pinfeed_error *err);
