/* The classes of a source's samples, for those who must know them all. `purpose` is for messages.
 */
#pragma once

#include "lib/source/source.h"

/* Fails unless the sample has a class, below the source's class_count. */
bool pf_class_of(const pinfeed_source *source, int64_t index, const char *purpose, int64_t *label,
                 pinfeed_error *err);

/* How many samples each class has. The caller frees the result. */
int64_t *pf_class_sizes(const pinfeed_source *source, const char *purpose, pinfeed_error *err);
