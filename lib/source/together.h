/* Work that mostly waits for a store, done side by side while a source opens. */
#pragma once

#include "workers/base/error.h"

typedef bool pf_part_fn(void *user, size_t number, pinfeed_error *err);

/* Calls `work` for the numbers below `count`, on several threads. The error is that of the lowest
 * number that has one. */
bool pf_do_together(size_t count, pf_part_fn *work, void *user, pinfeed_error *err);
