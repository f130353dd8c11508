/* A plan's cost in bytes, item by item. */
#pragma once

#include "lib/plan/pipeline.h"

pinfeed_memory_plan pf_cost_of(const pf_plan *plan, const pf_pipeline *pipeline);

/* What is resident from the moment that a pool meets these needs. */
pinfeed_memory_plan pf_cost_of_pool(const pf_needs *pool, int device_count);
