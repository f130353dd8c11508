/* A validation or test split takes the numbering of the training split beside it. */
#pragma once

#include "lib/source/source.h"

/* Takes over `source`, which was just opened from `path`, or is NULL. The result is that source, or
 * the same samples with the training split's classes, or NULL if the two disagree. */
pinfeed_source *pf_number_as_training(pinfeed_source *source, const char *path,
                                      const pinfeed_source_options *options, pinfeed_error *err);
