/* Reading one tar's headers. */
#pragma once

#include "lib/index/shards.h"

/* Finds the images, labels and folders of the open tar. Errors do not name it. */
bool pf_shard_scan(pf_shard *shard, int fd, uint64_t size, pinfeed_error *err);
