/* A pipeline's layouts: one, or one for each bucket. */
#pragma once

#include "lib/plan/pipeline.h"

/* pf_outputs_choose for each. They must be destroyed either way. */
bool pf_variants_choose(pf_pipeline *pipeline, const pf_output_kind *const *kinds,
                        pf_warnings *warnings, pinfeed_error *err);

/* Once all the rest of the pipeline is made: arranges each layout, and gives the variants that. */
void pf_variants_settle(pf_pipeline *pipeline);

/* The memory that buckets take. */
size_t pf_variants_bytes(const pf_pipeline *pipeline);

void pf_variants_destroy(pf_pipeline *pipeline);
