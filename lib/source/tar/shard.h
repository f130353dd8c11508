/* Finding a tar's images. */
#pragma once

#include "lib/index/shards.h"
#include "lib/source/fields/requests.h"
#include "workers/store/store.h"

/* Whether it is for a member of the tars, and not for files outside them. */
static inline bool pf_request_is_member(const pf_request *request)
{
    return !pf_request_names_files(request);
}

/* Finds the images, labels and folders of the open tar. `companions` has an element for each
 * request, whose `images` and `members` become what goes with each image: if nothing does, the name
 * is empty. Errors do not name the tar. */
bool pf_shard_scan(pf_shard *shard, pf_shard *companions, const pf_file *file,
                   const pinfeed_source_options *options, const pf_requests *requests,
                   pinfeed_error *err);
