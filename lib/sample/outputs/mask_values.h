/* What a loader learns of its masks at open, from a few of them. */
#pragma once

#include "lib/plan/pipeline.h"
#include "workers/transform/mask.h"

/* Gives a shaped mask its fill and its digest. Fails if the recipe fills these masks, and the usual
 * value for that could be taken for one of theirs. */
bool pf_mask_settle_values(pf_output *mask, const pf_pipeline *pipeline, pinfeed_error *err);

/* That error, for an output that is `unfillable`. Returns false. */
bool pf_refuse_fill(const pf_output *mask, pinfeed_error *err);

/* One sample of a field of values, dense and as `dtype`, in what it takes from `room`. */
size_t pf_field_copy_cost(const pinfeed_source *source, const pf_shape *shape);
void *pf_field_copy(const pf_pipeline *pipeline, int field, int64_t index, pinfeed_dtype dtype,
                    pf_arena source_scratch, pf_arena *room, pinfeed_error *err);
