/* RandomRotation and RandomAffine. */
#include <math.h>

#include "workers/transform/steps/warp_draw.h"

enum { MOST_DEGREES = 1000000, MOST_SHEAR = 89, MOST_SCALE = 1000 };

/* torchvision draws in single precision. Rounding likewise makes a fixed argument the same. */
static double draw_from(pf_random *random, pf_range range)
{
    return (float)pf_random_in(random, range);
}

/* One number, for that far each way, or up to `count` ranges. */
static bool read_angles(const pf_call *call, int parameter, double most, int count,
                        pf_range *ranges)
{
    const pf_value *value = &call->values[parameter];
    const double *numbers = value->numbers;
    bool single = value->kind == PF_VALUE_NUMBER;
    bool valid = single || value->count == 2 || value->count == 2 * count;
    for (int i = 0; valid && i < value->count; i += 2, ranges++) {
        *ranges =
            single ? (pf_range){0 - *numbers, *numbers} : (pf_range){numbers[i], numbers[i + 1]};
        valid = -most <= ranges->low && ranges->low <= ranges->high && ranges->high <= most;
    }
    return valid || pf_fail_argument(
                        call, parameter,
                        "a number from 0 to %.0f, or (low, high)%s with -%.0f <= low <= high "
                        "<= %.0f",
                        most, count == 2 ? " or (x low, x high, y low, y high)" : "", most, most);
}

typedef struct centre {
    pf_vector point;
    bool given;
} centre;

static bool read_centre(const pf_call *call, int parameter, centre *result)
{
    const pf_value *value = &call->values[parameter];
    result->given = pf_is_given(call, parameter);
    if (!result->given)
        return true;
    result->point = (pf_vector){value->numbers[0], value->numbers[1]};
    return (value->count == 2 &&
            fmax(fabs(result->point.x), fabs(result->point.y)) <= PF_MAX_SIZE_ARGUMENT) ||
           pf_fail_argument(call, parameter, "(x, y), each from -%d to %d", PF_MAX_SIZE_ARGUMENT,
                            PF_MAX_SIZE_ARGUMENT);
}

static pf_vector centre_in(const centre *wanted, int width, int height)
{
    return wanted->given ? wanted->point : (pf_vector){width / 2.0, height / 2.0};
}

/* v2 prints the angles as a list of floats, and always an interpolation. */
static bool check_printed_warp(const pf_call *call, int degrees, int interpolation, int fill)
{
    const pf_value *angles = &call->values[degrees];
    bool printed = angles->kind == PF_VALUE_LIST && pf_is_given(call, interpolation) &&
                   memchr(angles->text.start, '.', angles->text.length);
    return !printed || pf_check_printed_fill(call, fill);
}

/* ---- RandomRotation ---- */

enum { TURN_DEGREES, TURN_INTERPOLATION, TURN_EXPAND, TURN_CENTER, TURN_FILL };

typedef struct rotation_arguments {
    pf_range degrees;
    centre centre;
    pf_sampling sampling;
    bool expand;
} rotation_arguments;

/* Turns the input's size into the output's. */
static pf_matrix rotation_by(const rotation_arguments *rotation, double angle, int *width,
                             int *height)
{
    pf_vector pivot = centre_in(&rotation->centre, *width, *height);
    pf_matrix matrix = pf_rotation(angle, pivot);
    if (rotation->expand && !rotation->centre.given && matrix.across.x == 0) {
        /* A quarter turn fits exactly, where expanding would round half a pixel up on each side. */
        int old_width = *width;
        matrix.offset = pf_matrix_apply(&matrix, pivot.x - pivot.y, pivot.y - pivot.x);
        *width = *height;
        *height = old_width;
    } else if (rotation->expand) {
        pf_expand(&matrix, width, height);
    }
    return matrix;
}

static bool read_rotation(const pf_call *call, void *arguments, pf_flow *flow)
{
    rotation_arguments *rotation = arguments;
    if (!read_angles(call, TURN_DEGREES, MOST_DEGREES, 1, &rotation->degrees) ||
        !pf_read_bool(call, TURN_EXPAND, &rotation->expand) ||
        !read_centre(call, TURN_CENTER, &rotation->centre) ||
        !pf_read_sampling(call, TURN_INTERPOLATION, PF_MODE_NEAREST, TURN_FILL, flow,
                          &rotation->sampling))
        return false;
    if (pf_is_given(call, TURN_EXPAND) &&
        !check_printed_warp(call, TURN_DEGREES, TURN_INTERPOLATION, TURN_FILL))
        return false;
    flow->stages++;
    if (flow->width && rotation->degrees.low == rotation->degrees.high)
        rotation_by(rotation, (float)rotation->degrees.low, &flow->width, &flow->height);
    else if (rotation->expand)
        flow->width = flow->height = 0;
    return (int64_t)flow->width * flow->height <= PF_MAX_MADE_PIXELS || !rotation->expand ||
           pf_fail_argument(call, TURN_EXPAND, "False, as the images would have over %d pixels",
                            PF_MAX_MADE_PIXELS);
}

/* An expanded image is rounded up to whole pixels, and the turned one lies in its middle. But
 * torchvision's boxes have it touch the top and the left, which is less than a pixel away. */
static void align_as_torchvision(pf_move *move, int width, int height)
{
    for (int row = 0; row < 2; row++) {
        double *map = move->map[row];
        map[2] = -fmin(map[0] * width, 0) - fmin(map[1] * height, 0);
    }
}

static bool draw_rotation(const pf_recipe_step *step, pf_random *random, pf_draw *draw,
                          pinfeed_error *err)
{
    const rotation_arguments *rotation = step->arguments;
    int width = draw->width;
    int height = draw->height;
    pf_matrix matrix = rotation_by(rotation, draw_from(random, rotation->degrees), &width, &height);
    int old_width = draw->width, old_height = draw->height;
    if (!pf_draw_warp(draw, step, &rotation->sampling, &matrix, width, height, err))
        return false;
    if (rotation->expand && !rotation->centre.given)
        align_as_torchvision(&draw->moves[draw->move_count - 1], old_width, old_height);
    return true;
}

const pf_transform pf_random_rotation = {
    .name = "RandomRotation",
    .parameters = {"degrees", "interpolation", "expand", "center", "fill"},
    .arguments_size = sizeof(rotation_arguments),
    .read = read_rotation,
    .draw = draw_rotation,
    .moves_pixels = true,
};

/* ---- RandomAffine ---- */

enum { DEGREES, TRANSLATE, SCALE, SHEAR, INTERPOLATION, FILL, CENTER };

typedef struct affine_arguments {
    pf_range degrees, scale, shears[2];
    pf_vector translate; /* the most, as shares of the sides */
    centre centre;
    pf_sampling sampling;
} affine_arguments;

static bool read_translate(const pf_call *call, pf_vector *shares)
{
    const pf_value *value = &call->values[TRANSLATE];
    if (!pf_is_given(call, TRANSLATE))
        return true;
    *shares = (pf_vector){value->numbers[0], value->numbers[1]};
    return (value->count == 2 && fmin(shares->x, shares->y) >= 0 &&
            fmax(shares->x, shares->y) <= 1) ||
           pf_fail_argument(call, TRANSLATE, "(across, down), each from 0 to 1");
}

static bool read_affine(const pf_call *call, void *arguments, pf_flow *flow)
{
    affine_arguments *affine = arguments;
    affine->scale = (pf_range){1, 1};
    flow->stages++;
    return read_angles(call, DEGREES, MOST_DEGREES, 1, &affine->degrees) &&
           read_translate(call, &affine->translate) &&
           (!pf_is_given(call, SCALE) ||
            pf_read_range(call, SCALE, 1.0 / MOST_SCALE, MOST_SCALE, &affine->scale)) &&
           (!pf_is_given(call, SHEAR) || read_angles(call, SHEAR, MOST_SHEAR, 2, affine->shears)) &&
           pf_read_sampling(call, INTERPOLATION, PF_MODE_NEAREST, FILL, flow, &affine->sampling) &&
           check_printed_warp(call, DEGREES, INTERPOLATION, FILL) &&
           read_centre(call, CENTER, &affine->centre);
}

static double draw_shift(pf_random *random, double most)
{
    return rint(draw_from(random, (pf_range){-most, most}));
}

static bool draw_affine(const pf_recipe_step *step, pf_random *random, pf_draw *draw,
                        pinfeed_error *err)
{
    const affine_arguments *affine = step->arguments;
    pf_motion motion = {.centre = centre_in(&affine->centre, draw->width, draw->height)};
    motion.angle = draw_from(random, affine->degrees);
    motion.shift.x = draw_shift(random, affine->translate.x * draw->width);
    motion.shift.y = draw_shift(random, affine->translate.y * draw->height);
    motion.scale = draw_from(random, affine->scale);
    motion.shear.x = draw_from(random, affine->shears[0]);
    motion.shear.y = draw_from(random, affine->shears[1]);
    pf_matrix matrix = pf_matrix_of(&motion);
    return pf_draw_warp(draw, step, &affine->sampling, &matrix, draw->width, draw->height, err);
}

const pf_transform pf_random_affine = {
    .name = "RandomAffine",
    .parameters = {"degrees", "translate", "scale", "shear", "interpolation", "fill", "center"},
    .arguments_size = sizeof(affine_arguments),
    .read = read_affine,
    .draw = draw_affine,
    .moves_pixels = true,
};
