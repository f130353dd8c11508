#include "lib/plan/mixing.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "lib/plan/outputs.h"
#include "workers/transform/mix.h"

static bool check_can_mix(const pf_pipeline *pipeline, const pf_output *image, pinfeed_error *err)
{
    const pinfeed_source *source = pipeline->source;
    const pf_layout *layout = &pipeline->layout;
    if (pipeline->batching.micro_batch < pipeline->batching.batch_size)
        return pf_fail(err, PINFEED_ERROR_USAGE,
                       "MixUp and CutMix need the whole batch at once; leave out micro_batch, and "
                       "accumulate over smaller batches");
    for (int i = 0; i < layout->output_count; i++) {
        const pf_output *other = &layout->outputs[i];
        if (other != image && other->input->kind->write)
            return pf_fail(err, PINFEED_ERROR_USAGE,
                           "MixUp and CutMix cannot mix masks or other views, such as \"%s\"",
                           other->tensor.name);
    }
    if (!source->label_field)
        return pf_fail(err, PINFEED_ERROR_USAGE,
                       "MixUp and CutMix need a class label for each image, and this source has "
                       "none");
    int classes = pf_recipe_mix_classes(image->recipe);
    if (classes && classes < source->class_count)
        return pf_fail(err, PINFEED_ERROR_USAGE,
                       "num_classes is %d, but the source has %" PRId64 " classes", classes,
                       source->class_count);
    return layout->outputs[source->label_field].shape.dtype == PINFEED_I64 ||
           pf_fail(err, PINFEED_ERROR_USAGE, "MixUp and CutMix need their labels as i64");
}

/* The soft labels take the name `label`. */
static bool add_soft_labels(pf_layout *layout, pf_output *own, int classes, pinfeed_error *err)
{
    if (strcmp(own->tensor.name, "label") == 0 && !pf_outputs_find(layout, "hard_label")) {
        char *name = strdup("hard_label");
        if (!name)
            return pf_fail_memory(err);
        free((char *)own->tensor.name);
        own->tensor.name = name;
    }
    layout->mix.soft = pf_outputs_add(layout, "label", (pf_shape){PINFEED_F32, 1, {classes}}, err);
    return layout->mix.soft != NULL;
}

static bool add_outputs(pf_pipeline *pipeline, pinfeed_error *err)
{
    pf_layout *layout = &pipeline->layout;
    pf_mix_outputs *mix = &layout->mix;
    pf_output *own = &layout->outputs[pipeline->source->label_field];
    int classes = pf_recipe_mix_classes(layout->image->recipe);
    mix->own = own;
    return (!classes || add_soft_labels(layout, own, classes, err)) &&
           (mix->other = pf_outputs_add(layout, "mixed_label", (pf_shape){PINFEED_I64}, err)) &&
           (mix->weight = pf_outputs_add(layout, "mix_weight", (pf_shape){PINFEED_F32}, err));
}

bool pf_mixing_add_outputs(pf_pipeline *pipeline, pinfeed_error *err)
{
    const pf_layout *layout = &pipeline->layout;
    for (int i = 0; i < layout->output_count; i++) {
        const pf_output *output = &layout->outputs[i];
        if (!output->recipe || !pf_recipe_mixes(output->recipe))
            continue;
        if (!check_can_mix(pipeline, output, err))
            return pf_fail_in(err, "transform");
        return add_outputs(pipeline, err) ||
               pf_fail_in(err, "transform: MixUp and CutMix add fields");
    }
    return true;
}
