/* The size of every image of a source, by which buckets sort them. */
#pragma once

#include "lib/sample/sample.h"

/* Of the pipeline's first field of images, from the index where that has them, and else from their
 * headers. The source, which is the pipeline's, keeps the result. NULL on failure. */
const pf_size *pf_measure_images(pinfeed_source *source, const pf_pipeline *pipeline,
                                 pinfeed_error *err);

/* Fails if a file has changed since it was measured, and so is in the wrong bucket. */
bool pf_check_measured(const pf_sample *sample, const pf_input *input, const pf_header *header,
                       pinfeed_error *err);
