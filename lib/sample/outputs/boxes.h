/* What a draw needs of a sample's boxes, and what the batch is told of the draw. */
#pragma once

#include "lib/sample/sample.h"
#include "lib/source/annotations/objects.h"

/* Gives `subject` the sample's boxes, if the image's recipe looks at them. It may point into
 * `objects`. */
bool pf_show_boxes(pf_sample *sample, const pf_output *image, pf_objects *objects,
                   pf_subject *subject, pinfeed_error *err);

/* For an image that has a `geometry` output. */
void pf_write_geometry(const pf_sample *sample, const pf_output *image,
                       const pinfeed_geometry *geometry);
