/* From a source's fields and the caller's wishes to a loader's outputs. */
#pragma once

#include "lib/plan/pipeline.h"

/* Fills the pipeline's layout, but for its offsets. `kinds` ends with NULL, and its last suits any
 * field. This may read a few of the source's files. The layout must be destroyed either way. */
bool pf_outputs_choose(pf_pipeline *pipeline, const pf_output_kind *const *kinds,
                       pf_warnings *warnings, pinfeed_error *err);

/* Appends one that the loader makes up. NULL if there is no memory. */
pf_output *pf_outputs_add(pf_layout *layout, const char *name, pf_shape shape, pinfeed_error *err);

/* NULL if none has that name. */
pf_output *pf_outputs_find(const pf_layout *layout, const char *name);
