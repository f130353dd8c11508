#include "lib/plan/variants.h"

#include <stdlib.h>

#include "lib/plan/outputs.h"

#define RECIPE_BYTES (16 * PF_KIB) /* of a usual one, with its tables */

static bool check_step_is_used(const pf_layout *layout, pinfeed_error *err)
{
    if (!layout->image)
        return pf_fail(err, PINFEED_ERROR_USAGE, "buckets: the source has no images to sort");
    const pf_input *input = layout->image->input;
    for (int i = 0; i < input->output_count; i++) {
        if (pf_recipe_has(input->outputs[i].recipe, PF_FILLS_BUCKET))
            return true;
    }
    return pf_fail(err, PINFEED_ERROR_USAGE,
                   "buckets: the recipe has no Bucket(), which gives an image its bucket's size; "
                   "put that in place of its resize and crop");
}

static int64_t area_of(const pf_pipeline *variant)
{
    return (int64_t)variant->bucket->width * variant->bucket->height;
}

bool pf_variants_choose(pf_pipeline *pipeline, const pf_output_kind *const *kinds,
                        pf_warnings *warnings, pinfeed_error *err)
{
    const char *text = pipeline->settings.config.buckets;
    if (!text)
        return pf_outputs_choose(pipeline, kinds, warnings, err);
    pf_buckets *buckets = pipeline->buckets = pf_buckets_parse(text, err);
    if (!buckets)
        return false;
    const pf_pipeline bare = *pipeline;
    pf_pipeline *variants = pipeline->variants = calloc((size_t)buckets->count, sizeof bare);
    if (!variants)
        return pf_fail_memory(err);
    const pf_pipeline *largest = variants;
    for (int i = 0; i < buckets->count; i++) {
        variants[i] = bare;
        variants[i].bucket = &buckets->list[i];
        variants[i].model = i ? &variants->layout : NULL;
        if (!pf_outputs_choose(&variants[i], kinds, warnings, err) ||
            !check_step_is_used(&variants[i].layout, err))
            return false;
        largest = area_of(&variants[i]) > area_of(largest) ? &variants[i] : largest;
    }
    pipeline->layout = largest->layout;
    pipeline->bucket = largest->bucket;
    return true;
}

void pf_variants_settle(pf_pipeline *pipeline)
{
    if (!pipeline->variants)
        pf_layout_arrange(&pipeline->layout, pipeline->plan.slot_rows);
    for (int i = 0; pipeline->variants && i < pipeline->buckets->count; i++) {
        pf_pipeline *variant = &pipeline->variants[i];
        pf_layout layout = variant->layout;
        pf_layout_arrange(&layout, pipeline->plan.slot_rows);
        *variant = *pipeline;
        variant->layout = layout;
        variant->bucket = &pipeline->buckets->list[i];
        variant->sampler.bucket = i;
    }
}

size_t pf_variants_bytes(const pf_pipeline *pipeline)
{
    if (!pipeline->buckets)
        return 0;
    size_t each = sizeof *pipeline;
    for (int i = 0; i < pipeline->layout.output_count; i++)
        each += sizeof(pf_output) + (pipeline->layout.outputs[i].recipe ? RECIPE_BYTES : 0);
    size_t lists = pf_mul((size_t)pipeline->source->count, sizeof(pf_size) + sizeof(int64_t));
    return pf_add(lists, sizeof(pf_buckets) + (size_t)pipeline->buckets->count * each);
}

void pf_variants_destroy(pf_pipeline *pipeline)
{
    if (!pipeline->variants)
        pf_layout_destroy(&pipeline->layout);
    for (int i = 0; pipeline->variants && i < pipeline->buckets->count; i++)
        pf_layout_destroy(&pipeline->variants[i].layout);
    free(pipeline->variants);
    pf_buckets_free(pipeline->buckets);
}
