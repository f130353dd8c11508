/* pinfeed_plan: the first steps of opening, which take no memory. */
#include "lib/config/sized.h"
#include "lib/plan/cost.h"
#include "lib/plan/variants.h"
#include "lib/sample/outputs/kinds.h"

pinfeed_status pinfeed_plan(const pinfeed_source *source, const pinfeed_config *config,
                            pinfeed_memory_plan *plan, pinfeed_error *err)
{
    pinfeed_error unwanted;
    err = err ? err : &unwanted;
    pf_pipeline pipeline;
    if (!pf_pipeline_init(&pipeline, source, config, err))
        return err->status;
    pf_settings *settings = &pipeline.settings;
    if (settings->optional_device && !pf_device_current(&settings->devices[0], NULL))
        settings->device_count = 0;

    bool ok = pf_variants_choose(&pipeline, pf_output_kinds, &(pf_warnings){0}, err) &&
              pf_plan_make(&pipeline.plan, &pipeline, err);
    if (ok) {
        pinfeed_memory_plan cost = pf_cost_of(&pipeline.plan, &pipeline);
        size_t sample_bytes = pf_layout_delivered_sample_bytes(&pipeline.layout) - sizeof(int64_t);
        cost.dataset_bytes = (double)sample_bytes * (double)source->count; /* without `index` */
        ok = pf_sized_write(plan, &cost, sizeof cost, "pinfeed_memory_plan", err);
    }
    pf_variants_destroy(&pipeline);
    return ok ? PINFEED_OK : err->status;
}
