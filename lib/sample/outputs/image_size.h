#pragma once

#include "lib/plan/pipeline.h"
#include "lib/sample/examiner.h"

/* The header of a sample's image in the field of that number, however the source keeps it. A file
 * of more than the examiner's `most_scratch` is probed by its ends. */
bool pf_probe_sample(pf_examiner *examiner, const pf_pipeline *pipeline, int number, int64_t epoch,
                     int64_t index, pf_header *header, pinfeed_error *err);

/* For a recipe that does not fix the size: what it makes of the source's first image, or of the
 * first good one if bad samples are tolerated. */
bool pf_first_image_size(const pf_pipeline *pipeline, const pf_output *image, int *width,
                         int *height, pinfeed_error *err);
