/* A validation or test split takes the numbering of the training split beside it. */
#pragma once

#include "lib/source/source.h"
#include "workers/base/names.h"

/* Takes over `source`, which was just opened from `path`, or is NULL. The result is that source, or
 * the same samples with the training split's classes, or NULL if the two disagree. */
pinfeed_source *pf_number_as_training(pinfeed_source *source, const char *path,
                                      const pinfeed_source_options *options, pinfeed_error *err);

/* Sets `classes` to the training split's, if the source is held out and shares a class with it. */
bool pf_training_classes(const pinfeed_source *source, const char *path,
                         const pinfeed_source_options *options, pf_names *classes,
                         pinfeed_error *err);
