/* RandAugment and TrivialAugmentWide. Both pick among the same operations, each as likely as the
 * next, and differ in how strong those get. */
#include <math.h>

#include "workers/transform/steps/warp_draw.h"

enum { DEFAULT_BINS = 31, MOST_BINS = 65535 };

typedef enum operation {
    IDENTITY,
    SHEAR_X,
    SHEAR_Y,
    TRANSLATE_X,
    TRANSLATE_Y,
    ROTATE,
    BRIGHTNESS,
    COLOR,
    CONTRAST,
    SHARPNESS,
    POSTERIZE,
    SOLARIZE,
    AUTO_CONTRAST,
    EQUALIZE,
    OPERATIONS
} operation;

/* What the last bin does; the first does nothing. */
typedef struct strengths {
    double shear, degrees, colour, lost_bits;
    pf_vector shift;
} strengths;

typedef struct policy_arguments {
    pf_sampling sampling;
    int bins;
    int count, bin; /* RandAugment's */
} policy_arguments;

typedef struct choice {
    operation operation;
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

static pf_matrix matrix_for(const choice *chosen, const strengths *most, const pf_draw *draw)
{
    pf_matrix matrix = PF_IDENTITY;
    if (chosen->operation == SHEAR_X)
        matrix.down.x = either_way(chosen, most->shear);
    else if (chosen->operation == SHEAR_Y)
        matrix.across.y = either_way(chosen, most->shear);
    else if (chosen->operation == TRANSLATE_X)
        matrix.offset.x = -trunc(either_way(chosen, most->shift.x));
    else if (chosen->operation == TRANSLATE_Y)
        matrix.offset.y = -trunc(either_way(chosen, most->shift.y));
    else if (chosen->operation == ROTATE)
        matrix = pf_rotation(either_way(chosen, most->degrees),
                             (pf_vector){draw->width / 2.0, draw->height / 2.0});
    return matrix;
}

static double amount_for(const choice *chosen, const strengths *most)
{
    if (chosen->operation == POSTERIZE)
        return 8 - rintf((float)chosen->bin / (float)((chosen->bins - 1) / most->lost_bits));
    if (chosen->operation == SOLARIZE)
        return spaced(chosen, 255, 0);
    return 1 + either_way(chosen, most->colour);
}

static bool draw_operation(const pf_recipe_step *step, const strengths *most, int bin,
                           pf_random *random, pf_draw *draw, pinfeed_error *err)
{
    static const pf_colour_kind colours[OPERATIONS] = {
        [BRIGHTNESS] = PF_BRIGHTNESS,      [COLOR] = PF_SATURATION,    [CONTRAST] = PF_CONTRAST,
        [SHARPNESS] = PF_SHARPNESS,        [POSTERIZE] = PF_POSTERIZE, [SOLARIZE] = PF_SOLARIZE,
        [AUTO_CONTRAST] = PF_AUTOCONTRAST, [EQUALIZE] = PF_EQUALIZE,
    };
    const policy_arguments *policy = step->arguments;
    choice chosen = {(operation)pf_random_below(random, OPERATIONS), bin, policy->bins};
    chosen.sign = pf_random_below(random, 2) ? -1 : 1;
    if (chosen.operation > ROTATE) {
        pf_draw_colour(draw, step, colours[chosen.operation], amount_for(&chosen, most));
        return true;
    }
    pf_matrix matrix = matrix_for(&chosen, most, draw);
    return pf_draw_warp(draw, step, &policy->sampling, &matrix, draw->width, draw->height, err);
}

/* Both end with these three parameters, from `bins` on. */
static bool read_policy(const pf_call *call, int bins, policy_arguments *policy, pf_flow *flow)
{
    policy->bins = DEFAULT_BINS;
    return pf_check_levels(call, flow) && pf_read_whole(call, bins, 2, MOST_BINS, &policy->bins) &&
           pf_read_sampling(call, bins + 1, bins + 2, flow, &policy->sampling);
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
    const double share = 150.0 / 331;
    strengths most = {0.3, 30, 0.9, 4, {share * draw->width, share * draw->height}};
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
};

/* ---- TrivialAugmentWide ---- */

static bool read_trivial_augment(const pf_call *call, void *arguments, pf_flow *flow)
{
    return read_policy(call, 0, arguments, flow);
}

static bool draw_trivial_augment(const pf_recipe_step *step, pf_random *random, pf_draw *draw,
                                 pinfeed_error *err)
{
    static const strengths most = {0.99, 135, 0.99, 6, {32, 32}};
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
