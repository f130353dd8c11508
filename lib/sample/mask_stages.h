/* What a worker does with a mask, once its image is in the slot and needs no scratch any more. */
#pragma once

#include "lib/sample/worker.h"

/* `item` is the mask's own, and `draw` and `orientation` are its image's. Errors name the mask. */
bool pf_stages_mask(pf_worker *worker, pf_item *item, const pf_draw *draw, int orientation,
                    pinfeed_error *err);
