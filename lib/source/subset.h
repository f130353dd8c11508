/* Lists of samples that the caller gives. */
#pragma once

#include "workers/base/error.h"

/* Fails unless each index is that of one of the `samples`. `subject` starts the message. */
bool pf_check_indices(const char *subject, const int64_t *indices, int64_t count, int64_t samples,
                      pinfeed_error *err);
