#include "lib/plan/pipeline.h"

bool pf_pipeline_init(pf_pipeline *pipeline, const pinfeed_source *source,
                      const pinfeed_config *config, pinfeed_error *err)
{
    *pipeline = (pf_pipeline){source};
    if (!source)
        return pf_fail(err, PINFEED_ERROR_USAGE, "the source is NULL");
    const pinfeed_config *ours = &pipeline->settings.config;
    return pf_settings_read(&pipeline->settings, config, err) &&
           pf_sampler_check(source, ours, err) &&
           pf_batching_init(&pipeline->batching, ours, pf_sampler_length(source, ours), err);
}
