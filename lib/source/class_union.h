/* The classes of concatenated sources: the sorted union of their names, in a rope, so that each
 * source adds only its own and the others' are shared. */
#pragma once

#include "lib/source/source.h"

/* Gives `whole`, a new chain of these sources with the first one's classes, all of theirs. If a
 * source is to blame, `*culprit` becomes its number. */
bool pf_merge_classes(pinfeed_source *whole, pinfeed_source *const *sources, int count,
                      int *culprit, pinfeed_error *err);

/* How many of the names do not sort after this one. */
int64_t pf_classes_up_to(const pf_rope *names, const char *name);
