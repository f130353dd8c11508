/* What a recipe's steps say of all its tails. */
#include <string.h>

#include "workers/transform/device/tail.h"
#include "workers/transform/steps/custom.h"

/* Stages before the last of this many stay in the head. */
enum { MOST_LEVEL_STAGES = 12 };

static bool is_flip(const pf_transform *transform)
{
    return transform == &pf_random_horizontal_flip || transform == &pf_random_vertical_flip;
}

static bool is_resize(const pf_transform *transform)
{
    return transform == &pf_resize || transform == &pf_random_resized_crop;
}

static bool is_erasing(const pf_transform *transform)
{
    return transform == &pf_random_erasing;
}

/* By name, so that a transform which joins one of the catalog's lists is not taken for known. */
static bool changes_levels(const pf_recipe *recipe, const pf_transform *transform)
{
    static const char *const names[] = {
        "ColorJitter",           "GaussianBlur",    "Grayscale",          "RandAugment",
        "RandomAdjustSharpness", "RandomAffine",    "RandomAutocontrast", "RandomEqualize",
        "RandomErasing",         "RandomGrayscale", "RandomInvert",       "RandomPosterize",
        "RandomRotation",        "RandomSolarize",  "TrivialAugmentWide",
    };
    for (const pf_custom *custom = recipe->customs; custom; custom = custom->next) {
        if (transform == &custom->transform)
            return false;
    }
    for (size_t i = 0; i < PF_COUNT(names); i++) {
        if (strcmp(transform->name, names[i]) == 0)
            return true;
    }
    return false;
}

/* A row has room for no more than the output, so a tail's images must be of its size. */
static bool fits_row(const pf_flow *flow, const pf_delivered_form *form)
{
    return flow->channels == form->channels &&
           (!flow->width || (flow->width <= form->width && flow->height <= form->height));
}

/* For the first `count` steps, which work on u8 and make at most `stages` stages. */
static void plan_levels(const pf_recipe *recipe, int count, int stages, bool levels,
                        pf_tail_plan *plan)
{
    const pf_recipe_step *resize = NULL;
    const char *change = NULL; /* the first one, which a later resize would keep in the head */
    for (const pf_recipe_step *step = recipe->steps; step < recipe->steps + count; step++) {
        const pf_transform *transform = step->transform;
        const char *kept = NULL;
        if (transform == &pf_branching || transform == &pf_center_crop || is_flip(transform))
            continue;
        if (is_resize(transform)) {
            bool second = resize && step->before.stages > resize->before.stages;
            kept = change ? change : second ? transform->name : NULL;
            resize = step;
        } else if (transform == &pf_random_crop) { /* it may pad */
            plan->level_stages = PF_MAX(plan->level_stages, stages - step->before.stages);
        } else if (changes_levels(recipe, transform) && fits_row(&step->before, &plan->form)) {
            plan->level_stages = PF_MAX(plan->level_stages, stages - step->before.stages);
            change = change ? change : transform->name;
            kept = !levels || plan->level_stages > MOST_LEVEL_STAGES ? change : NULL;
        } else {
            kept = transform->name;
        }
        plan->host_step = plan->host_step ? plan->host_step : kept;
    }
    plan->level_stages = levels ? PF_MIN(plan->level_stages, MOST_LEVEL_STAGES) : 0;
}

/* The device erases in the output's own coordinates, so no step may move a box afterwards. */
static const char *plan_floats(const pf_recipe *recipe, int first, pf_tail_plan *plan)
{
    for (int i = first; recipe->flow.floats && i < recipe->image_steps; i++) {
        const pf_recipe_step *step = &recipe->steps[i];
        if (is_erasing(step->transform))
            plan->erasures = PF_MAX(plan->erasures, recipe->flow.stages - step->before.stages);
        else if (step->transform != &pf_branching && (!is_flip(step->transform) || plan->erasures))
            return step->transform->name;
    }
    return NULL;
}

const char *pf_plan_tails(const pf_recipe *recipe, int width, int height, bool levels,
                          pf_tail_plan *plan)
{
    *plan = (pf_tail_plan){{pf_recipe_map(recipe), width, height, pf_recipe_channels(recipe),
                            pf_recipe_dtype(recipe), recipe->options.layout}};
    int on_levels = 0;
    while (on_levels < recipe->image_steps && !recipe->steps[on_levels].before.tensor)
        on_levels++;
    const pf_flow *last =
        on_levels < recipe->image_steps ? &recipe->steps[on_levels].before : &recipe->flow;
    plan_levels(recipe, on_levels, last->stages, levels, plan);
    const char *lacking = plan_floats(recipe, on_levels, plan);
    plan->bytes = sizeof(pf_tail) + plan->level_stages * sizeof(pf_tail_stage) +
                  plan->erasures * sizeof(pf_tail_erasure);
    return lacking;
}
