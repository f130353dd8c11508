/* Images with their objects, for the option `boxes`. */
#pragma once

#include "lib/source/source.h"
#include "workers/base/names.h"

/* The options with which to open the images themselves: they get no labels, for the classes are
 * the objects'. The options of tables are a manifest's if they come from one, and else the boxes'.
 */
pinfeed_source_options pf_options_under_boxes(const pinfeed_source_options *options);

/* Those of the images, just opened from `path`, that are annotated, with the field `boxes`. Without
 * that option they stay as they are. It takes over the caller's reference even if it fails, and
 * passes NULL on. */
pinfeed_source *pf_source_with_boxes(pinfeed_source *images, const char *path,
                                     const pinfeed_source_options *options, pinfeed_error *err);

/* Adds the names of the classes that the annotations at `path` have, in the order of their labels.
 */
bool pf_annotated_classes(const char *path, const pinfeed_source_options *options,
                          pf_names *classes, pinfeed_error *err);
