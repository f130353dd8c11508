/* All that the ring and the workers know of a loader. Once the loader is open only its order
 * changes, and that while no task of its is running. */
#pragma once

#include "lib/config/settings.h"
#include "lib/order/batching.h"
#include "lib/order/sampler.h"
#include "lib/plan/layout.h"
#include "lib/plan/plan.h"

struct pf_pipeline {
    const pinfeed_source *source;
    pf_settings settings;
    pf_batching batching;
    pf_sampler sampler;
    pf_layout layout;
    pf_plan plan;
    struct pf_caches *caches;
};

/* Checks the config, and fills the first three members. It touches no file and no GPU. */
bool pf_pipeline_init(pf_pipeline *pipeline, const pinfeed_source *source,
                      const pinfeed_config *config, pinfeed_error *err);
