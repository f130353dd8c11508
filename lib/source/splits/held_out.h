/* Arrays that are opened one by one, and come from a validation or test split. */
#pragma once

#include "lib/source/array/array.h"

/* For an array that was just read from `path`: sets `is_held_out`, and gives any named classes the
 * training split's numbers. Fails if the two disagree. */
bool pf_relate_to_training(pinfeed_array *array, const char *path,
                           const pinfeed_source_options *options, pinfeed_error *err);
