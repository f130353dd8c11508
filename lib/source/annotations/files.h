/* From the option `boxes` to annotations: which format they are in, and which files they have. */
#pragma once

#include "lib/source/annotations/matching.h"

/* Reads them into the leaf, and groups them. With no `request`, only their classes are wanted. */
bool pf_annotation_files_read(pf_objects_leaf *leaf, const pf_annotated_images *request,
                              const pinfeed_source_options *options, pinfeed_error *err);
