/* Detection's ways to scale an image with its shape kept, and to put it on a larger canvas. */
#include <math.h>

#include "workers/transform/transform.h"

enum { MOST_FACTOR = 1000 };

/* Sides are cut down to whole pixels, but not to none. */
static bool resize_to(pf_draw *draw, const pf_recipe_step *step, double width, double height,
                      pf_filter filter, pinfeed_error *err)
{
    if (width > PF_MAX_SIDE || height > PF_MAX_SIDE)
        return pf_fail(err, PINFEED_ERROR_DATA, "a %dx%d image would have a side of over %d",
                       draw->width, draw->height, PF_MAX_SIDE);
    pf_draw_resize(draw, step, PF_MAX((int)width, 1), PF_MAX((int)height, 1), filter);
    return true;
}

static void vary_size(pf_flow *flow)
{
    flow->floats |= flow->tensor;
    flow->width = flow->height = 0;
}

/* ---- ScaleJitter ---- */

enum { TARGET_SIZE, SCALE_RANGE, JITTER_INTERPOLATION, JITTER_ANTIALIAS };

typedef struct jitter_arguments {
    pf_range scale;
    int width, height;
    pf_filter filter;
} jitter_arguments;

static bool read_jitter(const pf_call *call, void *arguments, pf_flow *flow)
{
    jitter_arguments *jitter = arguments;
    jitter->scale = (pf_range){0.1, 2};
    vary_size(flow);
    /* torchvision takes this one size as (width, height). */
    int first, second;
    if (!pf_read_size(call, TARGET_SIZE, &second, &first))
        return false;
    jitter->width = first;
    jitter->height = second;
    return pf_read_range(call, SCALE_RANGE, 0, MOST_FACTOR, &jitter->scale) &&
           pf_read_filter(call, JITTER_INTERPOLATION, JITTER_ANTIALIAS, flow, &jitter->filter,
                          NULL);
}

/* In single precision, as torchvision's sizes are. */
static bool draw_jitter(const pf_recipe_step *step, pf_random *random, pf_draw *draw,
                        pinfeed_error *err)
{
    const jitter_arguments *jitter = step->arguments;
    double fit = fmin((double)jitter->width / draw->width, (double)jitter->height / draw->height);
    float ratio = (float)fit * (float)pf_random_in(random, jitter->scale);
    return resize_to(draw, step, (float)draw->width * ratio, (float)draw->height * ratio,
                     jitter->filter, err);
}

static const pf_transform scale_jitter = {
    .name = "ScaleJitter",
    .parameters = {"target_size", "scale_range", "interpolation", "antialias"},
    .arguments_size = sizeof(jitter_arguments),
    .read = read_jitter,
    .draw = draw_jitter,
    .moves_pixels = true,
};

/* ---- RandomShortestSize ---- */

enum { MIN_SIZE, MAX_SIZE, SHORTEST_INTERPOLATION, SHORTEST_ANTIALIAS };

typedef struct shortest_arguments {
    int count, sides[PF_MAX_NUMBERS];
    int max_size; /* or 0 */
    pf_filter filter;
} shortest_arguments;

static bool read_shortest(const pf_call *call, void *arguments, pf_flow *flow)
{
    shortest_arguments *resize = arguments;
    const pf_value *sides = &call->values[MIN_SIZE];
    if (!pf_is_whole(sides, 1, PF_MAX_SIZE_ARGUMENT))
        return pf_fail_argument(call, MIN_SIZE, "a whole number from 1 to %d, or a list of them",
                                PF_MAX_SIZE_ARGUMENT);
    for (; resize->count < sides->count; resize->count++)
        resize->sides[resize->count] = (int)sides->numbers[resize->count];
    vary_size(flow);
    return (!pf_is_given(call, MAX_SIZE) ||
            pf_read_whole(call, MAX_SIZE, 1, PF_MAX_SIZE_ARGUMENT, &resize->max_size)) &&
           pf_read_filter(call, SHORTEST_INTERPOLATION, SHORTEST_ANTIALIAS, flow, &resize->filter,
                          NULL);
}

static bool draw_shortest(const pf_recipe_step *step, pf_random *random, pf_draw *draw,
                          pinfeed_error *err)
{
    const shortest_arguments *resize = step->arguments;
    double side = resize->sides[pf_random_below(random, resize->count)];
    double ratio = side / PF_MIN(draw->width, draw->height);
    if (resize->max_size)
        ratio = fmin(ratio, (double)resize->max_size / PF_MAX(draw->width, draw->height));
    return resize_to(draw, step, draw->width * ratio, draw->height * ratio, resize->filter, err);
}

static const pf_transform shortest_size = {
    .name = "RandomShortestSize",
    .parameters = {"min_size", "max_size", "interpolation", "antialias"},
    .arguments_size = sizeof(shortest_arguments),
    .read = read_shortest,
    .draw = draw_shortest,
    .moves_pixels = true,
};

/* ---- RandomZoomOut ---- */

enum { ZOOM_FILL, SIDE_RANGE, P };

typedef struct zoom_arguments {
    double fill[3], chance;
    pf_range sides;
} zoom_arguments;

static bool read_zoom(const pf_call *call, void *arguments, pf_flow *flow)
{
    zoom_arguments *zoom = arguments;
    zoom->chance = 0.5;
    zoom->sides = (pf_range){1, 4};
    vary_size(flow);
    bool printed = pf_is_given(call, P) && pf_is_given(call, SIDE_RANGE) &&
                   call->values[P].text.start < call->values[SIDE_RANGE].text.start;
    return (!printed || pf_check_printed_fill(call, ZOOM_FILL)) &&
           pf_read_fill(call, ZOOM_FILL, flow, zoom->fill) &&
           pf_read_range(call, SIDE_RANGE, 1, MOST_FACTOR, &zoom->sides) &&
           pf_read_number(call, P, 0, 1, &zoom->chance);
}

static bool draw_zoom(const pf_recipe_step *step, pf_random *random, pf_draw *draw,
                      pinfeed_error *err)
{
    const zoom_arguments *zoom = step->arguments;
    if (pf_random_unit(random) >= zoom->chance)
        return true;
    float ratio = (float)pf_random_in(random, zoom->sides);
    double width = (float)draw->width * ratio, height = (float)draw->height * ratio;
    if (width > PF_MAX_SIDE || height > PF_MAX_SIDE)
        return pf_fail(err, PINFEED_ERROR_DATA, "a %dx%d image would have a side of over %d",
                       draw->width, draw->height, PF_MAX_SIDE);
    pf_rect canvas = {0, 0, (int)width, (int)height};
    canvas.x = (int)((draw->width - canvas.width) * pf_random_unit(random));
    canvas.y = (int)((draw->height - canvas.height) * pf_random_unit(random));
    pf_draw_take(draw, step, canvas, PF_BORDER_CONSTANT, zoom->fill);
    return true;
}

static const pf_transform zoom_out = {
    .name = "RandomZoomOut",
    .parameters = {"fill", "side_range", "p"},
    .arguments_size = sizeof(zoom_arguments),
    .read = read_zoom,
    .draw = draw_zoom,
    .moves_pixels = true,
};

/* ---- PadToSize and Letterbox ---- */

enum { SIZE, FILL, CENTER, INTERPOLATION, NO_ANTIALIAS };

typedef struct canvas_arguments {
    double fill[3];
    int width, height;
    pf_filter filter;
    bool centred;
} canvas_arguments;

static bool read_canvas(const pf_call *call, canvas_arguments *canvas, pf_flow *flow)
{
    if (!pf_read_size(call, SIZE, &canvas->width, &canvas->height))
        return false;
    flow->floats |= flow->tensor;
    flow->width = canvas->width;
    flow->height = canvas->height;
    return pf_read_fill(call, FILL, flow, canvas->fill) &&
           pf_read_bool(call, CENTER, &canvas->centred);
}

static bool read_pad_to_size(const pf_call *call, void *arguments, pf_flow *flow)
{
    int width = flow->width, height = flow->height;
    return read_canvas(call, arguments, flow) &&
           ((flow->width >= width && flow->height >= height) ||
            pf_fail_argument(call, SIZE, "at least (%d, %d), the size of the images here", height,
                             width));
}

static bool draw_pad_to_size(const pf_recipe_step *step, pf_random *random, pf_draw *draw,
                             pinfeed_error *err)
{
    (void)random;
    const canvas_arguments *canvas = step->arguments;
    pf_rect rect = {0, 0, canvas->width, canvas->height};
    if (draw->width > rect.width || draw->height > rect.height)
        return pf_fail(err, PINFEED_ERROR_DATA,
                       "a %dx%d image does not fit in %dx%d; scale it with Letterbox instead, or "
                       "cut it with RandomCrop(size, pad_if_needed=True)",
                       draw->width, draw->height, rect.width, rect.height);
    if (canvas->centred) {
        rect.x = (draw->width - rect.width) / 2;
        rect.y = (draw->height - rect.height) / 2;
    }
    pf_draw_take(draw, step, rect, PF_BORDER_CONSTANT, canvas->fill);
    return true;
}

static const pf_transform pad_to_size = {
    .name = "PadToSize",
    .parameters = {"size", "fill", "center"},
    .arguments_size = sizeof(canvas_arguments),
    .read = read_pad_to_size,
    .draw = draw_pad_to_size,
    .moves_pixels = true,
};

static bool read_letterbox(const pf_call *call, void *arguments, pf_flow *flow)
{
    canvas_arguments *canvas = arguments;
    canvas->centred = true;
    flow->stages++;
    return read_canvas(call, canvas, flow) &&
           pf_read_filter(call, INTERPOLATION, NO_ANTIALIAS, flow, &canvas->filter, NULL);
}

static bool draw_letterbox(const pf_recipe_step *step, pf_random *random, pf_draw *draw,
                           pinfeed_error *err)
{
    const canvas_arguments *canvas = step->arguments;
    double ratio = fmin((double)canvas->width / draw->width, (double)canvas->height / draw->height);
    return resize_to(draw, step, rint(draw->width * ratio), rint(draw->height * ratio),
                     canvas->filter, err) &&
           draw_pad_to_size(step, random, draw, err);
}

static const pf_transform letterbox = {
    .name = "Letterbox",
    .parameters = {"size", "fill", "center", "interpolation"},
    .arguments_size = sizeof(canvas_arguments),
    .read = read_letterbox,
    .draw = draw_letterbox,
    .moves_pixels = true,
};

const pf_transform *const pf_fitting_transforms[] = {
    &scale_jitter, &shortest_size, &zoom_out, &pad_to_size, &letterbox, NULL,
};
