/* Finding a tar's images. */
#pragma once

#include "lib/index/shards.h"
#include "workers/store/store.h"

/* Finds the images, labels and folders of the open tar. Errors do not name it. */
bool pf_shard_scan(pf_shard *shard, const pf_file *file, const pinfeed_source_options *options,
                   pinfeed_error *err);
