/* Files that lie in the caller's memory. No path leads to this store, and it cannot be listed. */
#pragma once

#include "workers/store/store.h"

void pf_locate_in_memory(const void *data, size_t size, pf_location *location);
bool pf_is_in_memory(const pf_location *location);
