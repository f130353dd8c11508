/* torchvision's policies. They pick among the same operations, whose strengths come in bins. */
#include <math.h>

#include "workers/transform/ops/chains.h"
#include "workers/transform/policies/augment.h"

enum { DEFAULT_BINS = 31, MOST_BINS = 65535, FEW_BINS = 10 };

/* What the last bin does; the first does nothing. */
typedef struct strengths {
    double shear, degrees, colour, lost_bits;
    pf_vector shift;
    int bits; /* that the first bin keeps */
} strengths;

typedef struct policy_arguments {
    pf_sampling sampling;
    int bins;
    int count, bin; /* RandAugment's */
} policy_arguments;

typedef struct choice {
    pf_augment operation;
    int bin, bins;
    double sign;
} choice;

/* Entry `bin` of torch.linspace, which counts from the nearer end, in single precision. Its last
 * digit shows where a shift is cut to whole pixels. */
static double spaced(const choice *chosen, double first, double last)
{
    int steps = chosen->bins - 1;
    float step = ((float)last - (float)first) / (float)steps;
    return chosen->bin < chosen->bins / 2 ? fmaf(step, (float)chosen->bin, (float)first)
                                          : fmaf(step, (float)(chosen->bin - steps), (float)last);
}

static double either_way(const choice *chosen, double most)
{
    return chosen->sign * spaced(chosen, 0, most);
}

static double amount_for(const choice *chosen, const strengths *most)
{
    switch (chosen->operation) {
    case PF_AUGMENT_SHEAR_X:
    case PF_AUGMENT_SHEAR_Y:
        return either_way(chosen, most->shear);
    case PF_AUGMENT_TRANSLATE_X:
        return -trunc(either_way(chosen, most->shift.x));
    case PF_AUGMENT_TRANSLATE_Y:
        return -trunc(either_way(chosen, most->shift.y));
    case PF_AUGMENT_ROTATE:
        return either_way(chosen, most->degrees);
    case PF_AUGMENT_POSTERIZE:
        return (float)most->bits -
               rintf((float)chosen->bin / (float)((chosen->bins - 1) / most->lost_bits));
    case PF_AUGMENT_SOLARIZE:
        return spaced(chosen, 255, 0);
    default:
        return 1 + either_way(chosen, most->colour);
    }
}

static double draw_amount(const policy_arguments *policy, const strengths *most,
                          pf_augment operation, int bin, pf_random *random)
{
    choice chosen = {operation, bin, policy->bins, pf_random_below(random, 2) ? -1 : 1};
    return amount_for(&chosen, most);
}

/* Any up to equalize, each as likely as the next. */
static bool draw_operation(const pf_recipe_step *step, const strengths *most, int bin,
                           pf_random *random, pf_draw *draw, pinfeed_error *err)
{
    const policy_arguments *policy = step->arguments;
    pf_augment operation = (pf_augment)pf_random_below(random, PF_AUGMENT_EQUALIZE + 1);
    double amount = draw_amount(policy, most, operation, bin, random);
    return pf_draw_augment(draw, step, &policy->sampling, operation, amount, err);
}

/* AutoAugment's, which RandAugment has kept. */
static strengths usual_strengths(const pf_draw *draw)
{
    const double share = 150.0 / 331;
    return (strengths){0.3, 30, 0.9, 4, {share * draw->width, share * draw->height}, 8};
}

/* Two of them end with these three parameters, from `bins` on. */
static bool read_policy(const pf_call *call, int bins, policy_arguments *policy, pf_flow *flow)
{
    policy->bins = DEFAULT_BINS;
    return pf_check_levels(call, flow) && pf_read_whole(call, bins, 2, MOST_BINS, &policy->bins) &&
           pf_read_sampling(call, bins + 1, PF_MODE_NEAREST, bins + 2, flow, &policy->sampling);
}

/* ---- RandAugment ---- */

enum { NUM_OPS, MAGNITUDE, NUM_MAGNITUDE_BINS };

static bool read_rand_augment(const pf_call *call, void *arguments, pf_flow *flow)
{
    policy_arguments *policy = arguments;
    policy->count = 2;
    policy->bin = 9;
    if (!read_policy(call, NUM_MAGNITUDE_BINS, policy, flow) ||
        !pf_read_whole(call, NUM_OPS, 0, PF_MAX_STAGES, &policy->count) ||
        !pf_read_whole(call, MAGNITUDE, 0, policy->bins - 1, &policy->bin))
        return false;
    flow->stages += policy->count - 1;
    return policy->bin < policy->bins ||
           pf_fail_argument(call, NUM_MAGNITUDE_BINS, "above magnitude, which is %d", policy->bin);
}

static bool draw_rand_augment(const pf_recipe_step *step, pf_random *random, pf_draw *draw,
                              pinfeed_error *err)
{
    const policy_arguments *policy = step->arguments;
    strengths most = usual_strengths(draw);
    for (int i = 0; i < policy->count; i++) {
        if (!draw_operation(step, &most, policy->bin, random, draw, err))
            return false;
    }
    return true;
}

const pf_transform pf_rand_augment = {
    .name = "RandAugment",
    .parameters = {"num_ops", "magnitude", "num_magnitude_bins", "interpolation", "fill"},
    .arguments_size = sizeof(policy_arguments),
    .read = read_rand_augment,
    .draw = draw_rand_augment,
    .moves_pixels = true,
    .namesake = &pf_timm_rand_augment,
};

/* ---- TrivialAugmentWide ---- */

static bool read_trivial_augment(const pf_call *call, void *arguments, pf_flow *flow)
{
    return read_policy(call, 0, arguments, flow);
}

static bool draw_trivial_augment(const pf_recipe_step *step, pf_random *random, pf_draw *draw,
                                 pinfeed_error *err)
{
    static const strengths most = {0.99, 135, 0.99, 6, {32, 32}, 8};
    const policy_arguments *policy = step->arguments;
    int bin = (int)pf_random_below(random, policy->bins);
    return draw_operation(step, &most, bin, random, draw, err);
}

const pf_transform pf_trivial_augment_wide = {
    .name = "TrivialAugmentWide",
    .parameters = {"num_magnitude_bins", "interpolation", "fill"},
    .arguments_size = sizeof(policy_arguments),
    .read = read_trivial_augment,
    .draw = draw_trivial_augment,
    .moves_pixels = true,
};

/* ---- AutoAugment ---- */

enum { POLICY, AUTO_INTERPOLATION, AUTO_FILL };

typedef struct auto_arguments {
    policy_arguments policy;
    int learned; /* a pf_learned_name */
} auto_arguments;

static bool read_auto_augment(const pf_call *call, void *arguments, pf_flow *flow)
{
    static const char *const names[] = {"imagenet", "cifar10", "svhn", NULL};
    auto_arguments *automatic = arguments;
    automatic->policy.bins = FEW_BINS;
    flow->stages++;
    if (pf_is_given(call, POLICY) && call->values[AUTO_FILL].kind != PF_VALUE_ABSENT &&
        pf_may_be_unprinted(call, AUTO_INTERPOLATION))
        return pf_fail_unprinted(call, AUTO_INTERPOLATION,
                                 "v1 does not print it, so add it, as in interpolation=nearest");
    return pf_check_levels(call, flow) &&
           pf_read_choice(call, POLICY, names, &automatic->learned) &&
           pf_read_sampling(call, AUTO_INTERPOLATION, PF_MODE_NEAREST, AUTO_FILL, flow,
                            &automatic->policy.sampling);
}

static bool draw_auto_augment(const pf_recipe_step *step, pf_random *random, pf_draw *draw,
                              pinfeed_error *err)
{
    const auto_arguments *automatic = step->arguments;
    strengths most = usual_strengths(draw);
    const pf_learned_step *pair =
        pf_learned_policies[automatic->learned][pf_random_below(random, PF_LEARNED_PAIRS)];
    for (const pf_learned_step *next = pair; next < pair + 2; next++) {
        double amount =
            draw_amount(&automatic->policy, &most, next->operation, next->level, random);
        if (pf_random_unit(random) < next->chance &&
            !pf_draw_augment(draw, step, &automatic->policy.sampling, next->operation, amount, err))
            return false;
    }
    return true;
}

const pf_transform pf_auto_augment = {
    .name = "AutoAugment",
    .parameters = {"policy", "interpolation", "fill"},
    .arguments_size = sizeof(auto_arguments),
    .read = read_auto_augment,
    .draw = draw_auto_augment,
    .moves_pixels = true,
    .namesake = &pf_timm_auto_augment,
};

/* ---- AugMix ---- */

enum { SEVERITY, MIXTURE_WIDTH, CHAIN_DEPTH, ALPHA, ALL_OPS, MIX_INTERPOLATION, MIX_FILL };

typedef struct aug_mix_arguments {
    policy_arguments policy;
    pf_chain_shape shape;
    int severity;
    bool all_ops;
} aug_mix_arguments;

static bool read_aug_mix(const pf_call *call, void *arguments, pf_flow *flow)
{
    aug_mix_arguments *mix = arguments;
    mix->policy.bins = FEW_BINS;
    mix->shape = PF_USUAL_CHAINS;
    mix->severity = 3;
    mix->all_ops = true;
    flow->traits |= PF_REPEATS_SCENE;
    return pf_check_levels(call, flow) &&
           pf_read_whole(call, SEVERITY, 1, FEW_BINS, &mix->severity) &&
           pf_read_whole(call, MIXTURE_WIDTH, 1, PF_MAX_CHAINS, &mix->shape.count) &&
           pf_read_whole(call, CHAIN_DEPTH, -1, PF_MAX_LINKS, &mix->shape.links) &&
           pf_read_number(call, ALPHA, 1e-6, 1e6, &mix->shape.alpha) &&
           pf_read_bool(call, ALL_OPS, &mix->all_ops) &&
           pf_read_sampling(call, MIX_INTERPOLATION, PF_MODE_BILINEAR, MIX_FILL, flow,
                            &mix->policy.sampling);
}

/* AugMix works on a tensor even when it is given a Pillow image, and torch's filter fades the image
 * into what lies outside it. Pillow's does the same for an image in a frame of the fill. */
static bool warp_as_torch(pf_draw *draw, const pf_recipe_step *step, const pf_sampling *sampling,
                          pf_matrix matrix, pinfeed_error *err)
{
    int width = draw->width, height = draw->height;
    pf_draw_shift(draw, step, sampling, (pf_rect){-1, -1, width + 2, height + 2});
    matrix.offset = (pf_vector){matrix.offset.x + 1, matrix.offset.y + 1};
    return pf_draw_warp(draw, step, sampling, &matrix, width, height, err);
}

static bool draw_link(const pf_recipe_step *step, pf_random *random, pf_draw *draw,
                      pinfeed_error *err)
{
    enum { ENHANCERS = PF_AUGMENT_SHARPNESS - PF_AUGMENT_ROTATE }; /* which only all_ops has */
    const aug_mix_arguments *mix = step->arguments;
    const pf_sampling *sampling = &mix->policy.sampling;
    strengths most = {0.3, 30, 0.9, 4, {draw->width / 3.0, draw->height / 3.0}, 4};
    int skipped = mix->all_ops ? 0 : ENHANCERS;
    int number = 1 + (int)pf_random_below(random, PF_AUGMENT_EQUALIZE - skipped);
    pf_augment operation = (pf_augment)(number > PF_AUGMENT_ROTATE ? number + skipped : number);
    int bin = (int)pf_random_below(random, mix->severity);
    double amount = draw_amount(&mix->policy, &most, operation, bin, random);
    if (operation <= PF_AUGMENT_ROTATE && sampling->taps > 1)
        return warp_as_torch(draw, step, sampling, pf_augment_matrix(draw, operation, amount), err);
    return pf_draw_augment(draw, step, sampling, operation, amount, err);
}

static bool draw_aug_mix(const pf_recipe_step *step, pf_random *random, pf_draw *draw,
                         pinfeed_error *err)
{
    const aug_mix_arguments *mix = step->arguments;
    return pf_draw_chains(draw, (pf_chains){step, &mix->shape, draw_link, pf_random_bits(random)},
                          err);
}

const pf_transform pf_aug_mix = {
    .name = "AugMix",
    .parameters = {"severity", "mixture_width", "chain_depth", "alpha", "all_ops", "interpolation",
                   "fill"},
    .arguments_size = sizeof(aug_mix_arguments),
    .read = read_aug_mix,
    .draw = draw_aug_mix,
    .namesake = &pf_timm_aug_mix,
};
