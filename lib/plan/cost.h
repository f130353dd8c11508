/* A plan's cost in bytes, item by item. */
#pragma once

#include "lib/plan/plan.h"

pinfeed_memory_plan pf_bill_of(const pf_plan *plan, const pinfeed_source *source,
                               const pf_settings *settings);

/* What is resident from the moment that a pool has this footprint. */
pinfeed_memory_plan pf_bill_of_pool(const pf_footprint *pool, int device_count);
