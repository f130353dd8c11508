#pragma once

#include "lib/plan/pipeline.h"

/* For a recipe that does not fix the size: what it makes of the source's first image, or of the
 * first good one if bad samples are tolerated. */
bool pf_first_image_size(const pf_pipeline *pipeline, const pf_output *image, int *width,
                         int *height, pinfeed_error *err);
