/* IDX, the format of MNIST: two zero bytes, a type, the number of axes, their lengths and the
 * elements, all big-endian. */
#pragma once

#include "workers/arrays/storage.h"
#include "workers/arrays/view.h"

/* Whether a file that starts with these four bytes is one. */
bool pf_idx_detect(const uint8_t *lead);

bool pf_idx_parse(const pf_storage *file, pf_array_view *view, pinfeed_error *err);
