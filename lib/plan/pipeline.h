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

    /* With buckets, each has a variant of the pipeline, which differs in its layout. A slot is
     * filled by its bucket's. The loader's own borrows the layout of the largest. */
    pf_buckets *buckets;
    pf_pipeline *variants;
    const pinfeed_bucket *bucket; /* that the layout is for */
    const pf_size *sizes;         /* of the layout's `image` in each sample */
    const pf_layout *model;       /* see pf_output_model */
};

/* While a later bucket's outputs are chosen: the first bucket's counterpart of one, which knows
 * what the source's files have to tell. Otherwise NULL. */
static inline const pf_output *pf_output_model(const pf_pipeline *pipeline, const pf_output *output)
{
    return pipeline->model ? &pipeline->model->outputs[output - pipeline->layout.outputs] : NULL;
}

/* Without buckets, a pipeline is its own only variant. */
static inline int pf_variant_count(const pf_pipeline *pipeline)
{
    return pipeline->variants ? pipeline->buckets->count : 1;
}

static inline const pf_pipeline *pf_variant(const pf_pipeline *pipeline, int bucket)
{
    return pipeline->variants ? &pipeline->variants[bucket] : pipeline;
}

/* Checks the config, and fills the first three members. It touches no file and no GPU. */
bool pf_pipeline_init(pf_pipeline *pipeline, const pinfeed_source *source,
                      const pinfeed_config *config, pinfeed_error *err);
