/* The colour transforms' arguments and draws. adjust.c and filter.c make their pixels. */
#include <math.h>

#include "workers/transform/ops/adjust.h"
#include "workers/transform/ops/box_blur.h"
#include "workers/transform/ops/filter.h"
#include "workers/transform/ops/gaussian.h"

bool pf_check_levels(const pf_call *call, const pf_flow *flow)
{
    call->step->needs_levels = true;
    return !flow->tensor ||
           pf_fail_at(call->scanner, call->name.start,
                      "%.*s works on levels from 0 to 255, not on floats; move it before "
                      "ToTensor, ToDtype and Normalize",
                      PF_TEXT(call->name));
}

void pf_draw_colour(pf_draw *draw, const pf_recipe_step *step, pf_colour_kind kind, double amount)
{
    if (kind == PF_HUE)
        amount = trunc(amount * 255);
    else if (kind == PF_SOLARIZE)
        amount = ceil(amount);
    else
        amount = PF_MIN(amount, PF_MAX_BLEND_FACTOR);

    if (kind == PF_SHARPNESS)
        pf_draw_sharpness(draw, step, (float)amount);
    else
        pf_draw_adjustment(draw, step, (pf_adjustment){kind, (float)amount});
}

/* ---- ColorJitter ---- */

/* Its parameters are numbered as their kinds are. */
enum { JITTERS = PF_HUE + 1 };

static double neutral_amount(int kind)
{
    return kind == PF_HUE ? 0 : 1;
}

static bool read_jitter_range(const pf_call *call, int kind, pf_range *range)
{
    double neutral = neutral_amount(kind);
    double least = kind == PF_HUE ? -0.5 : 0, most = kind == PF_HUE ? 0.5 : INFINITY;
    double spread = 0;
    if (pf_is_given(call, kind)) {
        if (call->values[kind].kind != PF_VALUE_NUMBER)
            return pf_read_range(call, kind, least, most, range);
        if (!pf_read_number(call, kind, 0, most, &spread))
            return false;
    }
    *range = (pf_range){PF_MAX(neutral - spread, least), neutral + spread};
    return true;
}

static bool read_jitter(const pf_call *call, void *arguments, pf_flow *flow)
{
    pf_range *ranges = arguments;
    for (int kind = 0; kind < JITTERS; kind++) {
        if (!read_jitter_range(call, kind, &ranges[kind]))
            return false;
    }
    return pf_check_levels(call, flow);
}

static bool draw_jitter(const pf_recipe_step *step, pf_random *random, pf_draw *draw,
                        pinfeed_error *err)
{
    (void)err;
    const pf_range *ranges = step->arguments;
    pf_colour_kind left[JITTERS] = {PF_BRIGHTNESS, PF_CONTRAST, PF_SATURATION, PF_HUE};
    for (int count = JITTERS; count > 0; count--) {
        pf_colour_kind *picked = &left[pf_random_below(random, count)];
        pf_range range = ranges[*picked];
        if (range.low != range.high || range.low != neutral_amount(*picked))
            pf_draw_colour(draw, step, *picked, pf_random_in(random, range));
        *picked = left[count - 1];
    }
    return true;
}

static const pf_transform color_jitter = {
    "ColorJitter",
    {"brightness", "contrast", "saturation", "hue"},
    sizeof(pf_range[JITTERS]),
    read_jitter,
    draw_jitter,
};

/* ---- RandomPhotometricDistort and RandomChannelPermutation ---- */

/* Each of the six orders is as likely. */
static bool draw_permutation(const pf_recipe_step *step, pf_random *random, pf_draw *draw,
                             pinfeed_error *err)
{
    (void)err;
    int last = (int)pf_random_below(random, 3);
    if (draw->channels == 3 && last != 2)
        pf_draw_colour(draw, step, PF_SWAP, 1 - last);
    if (draw->channels == 3 && pf_random_below(random, 2))
        pf_draw_colour(draw, step, PF_SWAP, 2);
    return true;
}

static bool read_permutation(const pf_call *call, void *arguments, pf_flow *flow)
{
    (void)arguments;
    return pf_check_levels(call, flow);
}

static const pf_transform channel_permutation = {
    "RandomChannelPermutation", {NULL}, 1, read_permutation, draw_permutation,
};

typedef struct distort_arguments {
    pf_range ranges[JITTERS];
    double chance;
} distort_arguments;

static bool read_distort(const pf_call *call, void *arguments, pf_flow *flow)
{
    distort_arguments *distort = arguments;
    *distort = (distort_arguments){{{0.875, 1.125}, {0.5, 1.5}, {0.5, 1.5}, {-0.05, 0.05}}, 0.5};
    for (int kind = 0; kind < JITTERS; kind++) {
        if (!pf_read_range(call, kind, kind == PF_HUE ? -0.5 : 0, kind == PF_HUE ? 0.5 : INFINITY,
                           &distort->ranges[kind]))
            return false;
    }
    return pf_read_number(call, JITTERS, 0, 1, &distort->chance) && pf_check_levels(call, flow);
}

static bool draw_distort(const pf_recipe_step *step, pf_random *random, pf_draw *draw,
                         pinfeed_error *err)
{
    static const pf_colour_kind orders[2][JITTERS] = {
        {PF_BRIGHTNESS, PF_CONTRAST, PF_SATURATION, PF_HUE},
        {PF_BRIGHTNESS, PF_SATURATION, PF_HUE, PF_CONTRAST},
    };
    const distort_arguments *distort = step->arguments;
    const pf_colour_kind *order = orders[pf_random_below(random, 2)];
    for (const pf_colour_kind *kind = order; kind < order + JITTERS; kind++) {
        if (pf_random_unit(random) < distort->chance)
            pf_draw_colour(draw, step, *kind, pf_random_in(random, distort->ranges[*kind]));
    }
    return pf_random_unit(random) >= distort->chance || draw_permutation(step, random, draw, err);
}

static const pf_transform photometric_distort = {
    "RandomPhotometricDistort",
    {"brightness", "contrast", "saturation", "hue", "p"},
    sizeof(distort_arguments),
    read_distort,
    draw_distort,
};

/* ---- Grayscale ---- */

static bool read_grayscale(const pf_call *call, void *arguments, pf_flow *flow)
{
    const pf_value *given = &call->values[0];
    int *channels = arguments;
    *channels = 1;
    if (given->kind == PF_VALUE_NUMBER && given->numbers[0] == 3)
        *channels = 3;
    else if (given->kind != PF_VALUE_ABSENT &&
             (given->kind != PF_VALUE_NUMBER || given->numbers[0] != 1))
        return pf_fail_argument(call, 0, "1 or 3");
    flow->channels = *channels;
    return pf_check_levels(call, flow);
}

static bool draw_grayscale(const pf_recipe_step *step, pf_random *random, pf_draw *draw,
                           pinfeed_error *err)
{
    (void)random, (void)err;
    const int *channels = step->arguments;
    pf_draw_colour(draw, step, PF_GRAY, 0);
    pf_draw_channels(draw, *channels);
    return true;
}

static const pf_transform grayscale = {
    "Grayscale", {"num_output_channels"}, sizeof(int), read_grayscale, draw_grayscale,
};

/* ---- GaussianBlur ---- */

enum { KERNEL_SIZE, SIGMA };

typedef struct blur_arguments {
    int width, height; /* of the kernel */
    pf_range sigma;
} blur_arguments;

static bool read_kernel_size(const pf_call *call, blur_arguments *blur)
{
    const pf_value *size = &call->values[KERNEL_SIZE];
    if (pf_is_whole(size, 1, PF_MAX_SIZE_ARGUMENT) && size->count <= 2) {
        blur->width = (int)size->numbers[0];
        blur->height = (int)size->numbers[size->count - 1];
    }
    return (blur->width % 2 && blur->height % 2) ||
           pf_fail_argument(call, KERNEL_SIZE, "an odd number from 1 to %d, or (width, height)",
                            PF_MAX_SIZE_ARGUMENT);
}

static bool read_sigma(const pf_call *call, blur_arguments *blur)
{
    const pf_value *given = &call->values[SIGMA];
    pf_range *sigma = &blur->sigma;
    *sigma = (pf_range){0.1, 2.0};
    if (given->kind == PF_VALUE_ABSENT)
        return true;
    *sigma = (pf_range){given->numbers[0], given->numbers[given->count == 2]};
    if (given->count < 1 || given->count > 2 || sigma->low <= 0 || sigma->low > sigma->high)
        return pf_fail_argument(call, SIGMA, "a number above 0, or (low, high) above 0");
    return PF_MAX(blur->width, blur->height) / 2 <= PF_MAX_BLUR_RADIUS ||
           sigma->high <= PF_MAX_SIGMA ||
           pf_fail_argument(call, SIGMA, "at most %d, or kernel_size at most %d", PF_MAX_SIGMA,
                            2 * PF_MAX_BLUR_RADIUS + 1);
}

/* torchvision mirrors the image once, and fails if the kernel reaches further. */
static bool kernel_fits(const blur_arguments *blur, int width, int height)
{
    return blur->width / 2 < width && blur->height / 2 < height;
}

static bool read_blur(const pf_call *call, void *arguments, pf_flow *flow)
{
    if (!read_kernel_size(call, arguments) || !read_sigma(call, arguments))
        return false;
    if (flow->width && !kernel_fits(arguments, flow->width, flow->height))
        return pf_fail_argument(call, KERNEL_SIZE,
                                "less than twice the image's size, which is %dx%d", flow->width,
                                flow->height);
    flow->floats |= flow->tensor;
    return true;
}

static bool draw_blur(const pf_recipe_step *step, pf_random *random, pf_draw *draw,
                      pinfeed_error *err)
{
    const blur_arguments *blur = step->arguments;
    if (!kernel_fits(blur, draw->width, draw->height))
        return pf_fail(err, PINFEED_ERROR_DATA,
                       "the image is %dx%d, too small for a kernel_size of %dx%d; resize it first",
                       draw->width, draw->height, blur->width, blur->height);
    pf_draw_blur(draw, step, pf_random_in(random, blur->sigma), blur->width / 2, blur->height / 2);
    return true;
}

/* Pillow's takes a radius, which is the sigma. */
static bool names_radius(const pf_call *call)
{
    return call->named;
}

static bool read_pillow_blur(const pf_call *call, void *arguments, pf_flow *flow)
{
    pf_range *radius = arguments;
    if (call->values[0].kind != PF_VALUE_NUMBER)
        return pf_read_range(call, 0, 0, PF_MAX_BOX_SIGMA, radius) && pf_check_levels(call, flow);
    radius->high = call->values[0].numbers[0];
    return pf_read_number(call, 0, 0, PF_MAX_BOX_SIGMA, &radius->low) &&
           pf_check_levels(call, flow);
}

static bool draw_pillow_blur(const pf_recipe_step *step, pf_random *random, pf_draw *draw,
                             pinfeed_error *err)
{
    (void)err;
    const pf_range *radius = step->arguments;
    pf_draw_box_blur(draw, step, (float)pf_random_in(random, *radius));
    return true;
}

static const pf_transform pillow_blur = {
    "GaussianBlur",   {"radius"},       sizeof(pf_range),
    read_pillow_blur, draw_pillow_blur, .is_meant = names_radius,
};

static const pf_transform gaussian_blur = {
    "GaussianBlur", {"kernel_size", "sigma"}, sizeof(blur_arguments), read_blur,
    draw_blur,      .namesake = &pillow_blur,
};

/* ---- One operation, with a probability ---- */

typedef struct sometimes {
    pf_colour_kind kind;
    double amount, chance;
} sometimes;

/* Reads `p`, which is the last parameter of each. */
static bool read_chance(const pf_call *call, sometimes *arguments, const pf_flow *flow,
                        pf_colour_kind kind)
{
    arguments->kind = kind;
    arguments->chance = kind == PF_GRAY ? 0.1 : 0.5;
    return pf_read_number(call, call->parameters[1] ? 1 : 0, 0, 1, &arguments->chance) &&
           pf_check_levels(call, flow);
}

/* The first parameter, which has no default. */
static bool read_amount(const pf_call *call, sometimes *arguments, double most, const char *meaning)
{
    if (call->values[0].kind == PF_VALUE_ABSENT)
        return pf_fail_argument(call, 0, "%s", meaning);
    return pf_read_number(call, 0, 0, most, &arguments->amount);
}

static bool read_random_grayscale(const pf_call *call, void *arguments, pf_flow *flow)
{
    return read_chance(call, arguments, flow, PF_GRAY);
}

static bool read_autocontrast(const pf_call *call, void *arguments, pf_flow *flow)
{
    return read_chance(call, arguments, flow, PF_AUTOCONTRAST);
}

static bool read_equalize(const pf_call *call, void *arguments, pf_flow *flow)
{
    return read_chance(call, arguments, flow, PF_EQUALIZE);
}

static bool read_invert(const pf_call *call, void *arguments, pf_flow *flow)
{
    return read_chance(call, arguments, flow, PF_INVERT);
}

static bool read_solarize(const pf_call *call, void *arguments, pf_flow *flow)
{
    return read_amount(call, arguments, 256, "the level from which to invert, such as 128") &&
           read_chance(call, arguments, flow, PF_SOLARIZE);
}

static bool read_posterize(const pf_call *call, void *arguments, pf_flow *flow)
{
    int bits;
    return pf_read_whole(call, 0, 0, 8, &bits) &&
           read_amount(call, arguments, 8, "how many to keep, from 0 to 8") &&
           read_chance(call, arguments, flow, PF_POSTERIZE);
}

static bool read_sharpness(const pf_call *call, void *arguments, pf_flow *flow)
{
    return read_amount(call, arguments, INFINITY, "0 blurs, 1 changes nothing and 2 sharpens") &&
           read_chance(call, arguments, flow, PF_SHARPNESS);
}

static bool draw_sometimes(const pf_recipe_step *step, pf_random *random, pf_draw *draw,
                           pinfeed_error *err)
{
    (void)err;
    const sometimes *arguments = step->arguments;
    if (pf_random_unit(random) < arguments->chance)
        pf_draw_colour(draw, step, arguments->kind, arguments->amount);
    return true;
}

#define SOMETIMES(name, read, ...)                                                                 \
    (&(const pf_transform){name, {__VA_ARGS__}, sizeof(sometimes), read, draw_sometimes})

const pf_transform *const pf_colour_transforms[] = {
    &color_jitter,
    &photometric_distort,
    &channel_permutation,
    &grayscale,
    &gaussian_blur,
    SOMETIMES("RandomGrayscale", read_random_grayscale, "p"),
    SOMETIMES("RandomAutocontrast", read_autocontrast, "p"),
    SOMETIMES("RandomEqualize", read_equalize, "p"),
    SOMETIMES("RandomInvert", read_invert, "p"),
    SOMETIMES("RandomSolarize", read_solarize, "threshold", "p"),
    SOMETIMES("RandomPosterize", read_posterize, "bits", "p"),
    SOMETIMES("RandomAdjustSharpness", read_sharpness, "sharpness_factor", "p"),
    NULL,
};
