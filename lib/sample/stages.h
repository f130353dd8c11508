/* What a worker does with an image. Errors name the sample. */
#pragma once

#include "lib/sample/worker.h"

/* An encoded image: read, probe, draw, reserve, decode, transform. The caches cut this short. */
bool pf_stages_encoded(pf_worker *worker, pf_item *item, pinfeed_error *err);

/* A run of images that are already pixels: draw and transform. */
bool pf_stages_pixels(pf_worker *worker, pf_item *item, pinfeed_error *err);
