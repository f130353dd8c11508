/* The outputs that go with an annotation's boxes, and those that tell an image's geometry. */
#pragma once

#include "lib/plan/pipeline.h"

enum { PF_MOST_BESIDE = 4 }; /* added for one output */

/* A row of `geometry` is a pinfeed_geometry's matrix, and then the source's width and height. */
enum { PF_GEOMETRY_VALUES = 8, PF_BOX_VALUES = 4, PF_KEYPOINT_VALUES = 3 };

/* Also gives the recipes that need boxes a field of them. */
bool pf_detection_add_outputs(pf_pipeline *pipeline, pf_warnings *warnings, pinfeed_error *err);
