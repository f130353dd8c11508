/* What a recipe's steps say of all its tails. */
#include <string.h>

#include "workers/transform/device/tail.h"
#include "workers/transform/steps/custom.h"

/* Stages before the last of this many stay in the head. */
enum { MOST_LEVEL_STAGES = 12 };

typedef enum role { LACKING, BRANCHES, FLIPS, CROPS, PADS, RESIZES, CHANGES, ERASES } role;

/* By name, so that a transform which joins one of the catalog's lists is not taken for known. Each
 * stands for its namesakes from other libraries too. */
static const struct {
    const char *name;
    role role;
} known[] = {
    {"AutoAugment", CHANGES},
    {"Bucket", RESIZES},
    {"CenterCrop", CROPS},
    {"CenterCropOrPad", CROPS},
    {"ColorJitter", CHANGES},
    {"GaussianBlur", CHANGES},
    {"Grayscale", CHANGES},
    {"PadToSize", PADS},
    {"RandAugment", CHANGES},
    {"RandomAdjustSharpness", CHANGES},
    {"RandomAffine", CHANGES},
    {"RandomAutocontrast", CHANGES},
    {"RandomCrop", PADS},
    {"RandomCropOrPad", PADS},
    {"RandomEqualize", CHANGES},
    {"RandomErasing", ERASES},
    {"RandomGrayscale", CHANGES},
    {"RandomHorizontalFlip", FLIPS},
    {"RandomInvert", CHANGES},
    {"RandomIoUCrop", CROPS},
    {"RandomPerspective", CHANGES},
    {"RandomPosterize", CHANGES},
    {"RandomResizedCrop", RESIZES},
    {"RandomResizedCropAndInterpolation", RESIZES},
    {"RandomRotation", CHANGES},
    {"RandomShortestSize", RESIZES},
    {"RandomSolarize", CHANGES},
    {"RandomVerticalFlip", FLIPS},
    {"Resize", RESIZES},
    {"ResizeKeepRatio", RESIZES},
    {"SanitizeBoundingBoxes", BRANCHES}, /* as it does nothing to the image */
    {"ScaleJitter", RESIZES},
    {"TrivialAugmentWide", CHANGES},
};

static role role_of(const pf_recipe *recipe, const pf_transform *transform)
{
    if (transform == &pf_branching)
        return BRANCHES;
    for (const pf_custom *custom = recipe->customs; custom; custom = custom->next) {
        if (transform == &custom->transform)
            return LACKING;
    }
    for (size_t i = 0; i < PF_COUNT(known); i++) {
        if (strcmp(transform->name, known[i].name) == 0)
            return known[i].role;
    }
    return LACKING;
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
        role does = role_of(recipe, transform);
        if (does == BRANCHES || does == FLIPS || does == CROPS)
            continue;
        if (does == RESIZES) {
            bool second = resize && step->before.stages > resize->before.stages;
            kept = change ? change : second ? transform->name : NULL;
            resize = step;
        } else if (does == PADS) {
            plan->level_stages = PF_MAX(plan->level_stages, stages - step->before.stages);
        } else if (does != LACKING && fits_row(&step->before, &plan->form)) {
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
        role does = role_of(recipe, step->transform);
        if (does == ERASES)
            plan->erasures = PF_MAX(plan->erasures, recipe->flow.stages - step->before.stages);
        else if (does != BRANCHES && (does != FLIPS || plan->erasures))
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
