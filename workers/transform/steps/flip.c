/* RandomHorizontalFlip and RandomVerticalFlip. */
#include "workers/transform/transform.h"

enum { P };

static bool read_flip(const pf_call *call, void *arguments, pf_flow *flow)
{
    (void)flow;
    double *chance = arguments;
    *chance = 0.5;
    return pf_read_number(call, P, 0, 1, chance);
}

static bool happens(const pf_recipe_step *step, pf_random *random)
{
    const double *chance = step->arguments;
    return pf_random_unit(random) < *chance;
}

static bool draw_horizontal(const pf_recipe_step *step, pf_random *random, pf_draw *draw,
                            pinfeed_error *err)
{
    (void)err;
    pf_draw_flip(draw, happens(step, random), false);
    return true;
}

static bool draw_vertical(const pf_recipe_step *step, pf_random *random, pf_draw *draw,
                          pinfeed_error *err)
{
    (void)err;
    pf_draw_flip(draw, false, happens(step, random));
    return true;
}

const pf_transform pf_random_horizontal_flip = {
    "RandomHorizontalFlip", {"p"}, sizeof(double), read_flip, draw_horizontal, .moves_pixels = true,
};

const pf_transform pf_random_vertical_flip = {
    "RandomVerticalFlip", {"p"}, sizeof(double), read_flip, draw_vertical, .moves_pixels = true,
};
