/* Resize, RandomResizedCrop, and timm's kin of them. */
#include "workers/transform/transform.h"

/* It counts only for a tensor, where None means False. */
static bool check_antialias(const pf_call *call, int interpolation, int antialias,
                            const pf_flow *flow, bool smooth)
{
    if ((!flow->tensor && !flow->u8_tensor) || !call->parameters[antialias])
        return true;
    bool printed = call->values[0].kind != PF_VALUE_NUMBER && pf_is_given(call, interpolation);
    if (printed && pf_may_be_unprinted(call, antialias))
        return pf_fail_unprinted(
            call, antialias, "v2 does not print None, so add antialias=False or antialias=True");
    return smooth || flow->tensor ||
           pf_fail_argument(
               call, antialias,
               "True for u8 images; to resize without it, convert them to floats first");
}

/* Before ToTensor, torchvision resizes with Pillow, which always antialiases; after it, with torch.
 */
bool pf_read_filter(const pf_call *call, int interpolation, int antialias, const pf_flow *flow,
                    pf_filter *filter, bool *by_coin)
{
    pf_interpolation mode = PF_MODE_BILINEAR;
    bool smooth = true;
    if (!pf_read_interpolation(call, interpolation, &mode) ||
        !pf_read_bool(call, antialias, &smooth))
        return false;
    if (mode >= PF_MODE_BILINEAR && !check_antialias(call, interpolation, antialias, flow, smooth))
        return false;
    if (mode > PF_MODE_BICUBIC && flow->tensor && !smooth)
        return pf_fail_argument(call, antialias, "True with this interpolation");
    if (mode == PF_MODE_RANDOM && !by_coin)
        return pf_fail_argument(call, interpolation, "one filter, such as bilinear");
    if (by_coin)
        *by_coin = mode == PF_MODE_RANDOM;

    static const pf_filter pillow[] = {PF_NEAREST, PF_NEAREST, PF_BILINEAR, PF_BICUBIC,
                                       PF_LANCZOS, PF_BOX,     PF_HAMMING,  PF_BILINEAR};
    static const pf_filter torch[] = {PF_TORCH_NEAREST, PF_TORCH_NEAREST_EXACT, PF_TORCH_BILINEAR,
                                      PF_TORCH_BICUBIC};
    *filter = flow->tensor && (mode < PF_MODE_BILINEAR || !smooth) ? torch[mode] : pillow[mode];
    return true;
}

/* timm's interpolation `random` is bilinear, or by a coin bicubic. */
static pf_filter toss(pf_random *random, pf_filter filter, bool by_coin)
{
    return by_coin && pf_random_below(random, 2) ? PF_BICUBIC : filter;
}

void pf_draw_resize(pf_draw *draw, const pf_recipe_step *step, int width, int height,
                    pf_filter filter)
{
    if (width == draw->width && height == draw->height)
        return;
    int lost_width = draw->width - width;
    int lost_height = draw->height - height;
    pf_resample how = {
        .filter = filter,
        .x = {0, draw->width, (double)draw->width / width},
        .y = {0, draw->height, (double)draw->height / height},
        .down_first = lost_height > 0 && lost_height > 2 * lost_width, /* Pillow 13's rule */
    };
    pf_vector scale = {(double)width / draw->width, (double)height / draw->height};
    pf_draw_stage(draw, step, &pf_resample_operation, width, height)->resample = how;
    pf_draw_move_axes(draw, PF_MOVE_MAP, scale, (pf_vector){0});
}

/* ---- Resize ---- */

enum { RESIZE_SIZE, RESIZE_INTERPOLATION, RESIZE_MAX_SIZE, RESIZE_ANTIALIAS };

typedef struct resize_arguments {
    int width, height;        /* 0 to keep the aspect ratio, */
    int short_side, max_size; /* by one or both of these */
    pf_filter filter;
} resize_arguments;

/* Turns an image's size into its new one. False if that has no pixels, or absurdly many. */
static bool resized(const resize_arguments *resize, int *width, int *height)
{
    if (resize->width) {
        *width = resize->width;
        *height = resize->height;
        return true;
    }
    int *short_side = *width <= *height ? width : height;
    int *long_side = *width <= *height ? height : width;
    int64_t new_short = resize->short_side ? resize->short_side : *short_side;
    int64_t new_long = new_short * *long_side / *short_side;
    if (!resize->short_side || (resize->max_size && new_long > resize->max_size)) {
        new_short = resize->max_size * new_short / new_long;
        new_long = resize->max_size;
    }
    if (new_short < 1 || new_long > PF_MAX_SIDE)
        return false;
    *short_side = (int)new_short;
    *long_side = (int)new_long;
    return true;
}

static bool read_resize(const pf_call *call, void *arguments, pf_flow *flow)
{
    resize_arguments *resize = arguments;
    const pf_value *max_size = &call->values[RESIZE_MAX_SIZE];
    bool limited = pf_is_given(call, RESIZE_MAX_SIZE);
    if (pf_is_given(call, RESIZE_SIZE) || !limited) {
        if (!pf_read_size(call, RESIZE_SIZE, &resize->width, &resize->height))
            return false;
        if (call->values[RESIZE_SIZE].count == 1)
            *resize = (resize_arguments){.short_side = resize->width};
    }
    if (limited && resize->width)
        return pf_fail_argument(call, RESIZE_MAX_SIZE, "None when size gives both sides");
    if (limited && (max_size->count != 1 ||
                    !pf_is_whole(max_size, resize->short_side + 1, PF_MAX_SIZE_ARGUMENT)))
        return pf_fail_argument(call, RESIZE_MAX_SIZE, "a whole number from %d to %d",
                                resize->short_side + 1, PF_MAX_SIZE_ARGUMENT);
    resize->max_size = limited ? (int)max_size->numbers[0] : 0;
    if (!pf_read_filter(call, RESIZE_INTERPOLATION, RESIZE_ANTIALIAS, flow, &resize->filter, NULL))
        return false;

    flow->floats |= flow->tensor;
    if ((flow->width || resize->width) && !resized(resize, &flow->width, &flow->height))
        return pf_fail_at(call->scanner, call->name.start,
                          "Resize: the images here are %dx%d, too thin to keep their shape",
                          flow->width, flow->height);
    return true;
}

static bool draw_resize(const pf_recipe_step *step, pf_random *random, pf_draw *draw,
                        pinfeed_error *err)
{
    (void)random;
    const resize_arguments *resize = step->arguments;
    int width = draw->width;
    int height = draw->height;
    if (!resized(resize, &width, &height))
        return pf_fail(err, PINFEED_ERROR_DATA,
                       "a %dx%d image is too thin to keep its shape; give size as (height, width)",
                       width, height);
    pf_draw_resize(draw, step, width, height, resize->filter);
    return true;
}

const pf_transform pf_resize = {
    .name = "Resize",
    .parameters = {"size", "interpolation", "max_size", "antialias"},
    .arguments_size = sizeof(resize_arguments),
    .read = read_resize,
    .draw = draw_resize,
    .moves_pixels = true,
};

/* ---- RandomResizedCrop ---- */

enum { CROP_SIZE, CROP_SCALE, CROP_RATIO, CROP_INTERPOLATION, CROP_ANTIALIAS };
enum { ATTEMPTS = 10 };

typedef struct resized_crop_arguments {
    int width, height;
    pf_range scale;
    pf_log_range ratio;
    pf_filter filter;
    bool by_coin;
} resized_crop_arguments;

static bool read_resized_crop(const pf_call *call, void *arguments, pf_flow *flow)
{
    resized_crop_arguments *crop = arguments;
    crop->scale = (pf_range){0.08, 1};
    crop->ratio = (pf_log_range){3.0 / 4, 4.0 / 3};
    if (!pf_read_size(call, CROP_SIZE, &crop->width, &crop->height) ||
        !pf_read_range(call, CROP_SCALE, 0, INFINITY, &crop->scale) ||
        !pf_read_log_range(call, CROP_RATIO, &crop->ratio) ||
        !pf_read_filter(call, CROP_INTERPOLATION, CROP_ANTIALIAS, flow, &crop->filter,
                        &crop->by_coin))
        return false;
    flow->floats |= flow->tensor;
    flow->width = crop->width;
    flow->height = crop->height;
    return true;
}

static pf_rect draw_box(const resized_crop_arguments *crop, pf_random *random, int width,
                        int height)
{
    for (int attempt = 0; attempt < ATTEMPTS; attempt++) {
        double area = pf_random_in(random, crop->scale) * width * height;
        double ratio = pf_random_log_in(random, &crop->ratio);
        double box_width = rint(sqrt(area * ratio));
        double box_height = rint(sqrt(area / ratio));
        if (box_width > 0 && box_width <= width && box_height > 0 && box_height <= height) {
            pf_rect box = {.width = (int)box_width, .height = (int)box_height};
            box.y = (int)pf_random_below(random, height - box.height + 1);
            box.x = (int)pf_random_below(random, width - box.width + 1);
            return box;
        }
    }
    pf_rect box = {0, 0, width, height};
    if ((double)width / height < crop->ratio.low)
        box.height = (int)PF_MAX(rint(width / crop->ratio.low), 1);
    else if ((double)width / height > crop->ratio.high)
        box.width = (int)PF_MAX(rint(height * crop->ratio.high), 1);
    box.x = (width - box.width) / 2;
    box.y = (height - box.height) / 2;
    return box;
}

static bool draw_resized_crop(const pf_recipe_step *step, pf_random *random, pf_draw *draw,
                              pinfeed_error *err)
{
    (void)err;
    const resized_crop_arguments *crop = step->arguments;
    pf_draw_crop(draw, draw_box(crop, random, draw->width, draw->height));
    pf_draw_resize(draw, step, crop->width, crop->height,
                   toss(random, crop->filter, crop->by_coin));
    return true;
}

const pf_transform pf_random_resized_crop = {
    .name = "RandomResizedCrop",
    .parameters = {"size", "scale", "ratio", "interpolation", "antialias"},
    .arguments_size = sizeof(resized_crop_arguments),
    .read = read_resized_crop,
    .draw = draw_resized_crop,
    .moves_pixels = true,
};

const pf_transform pf_timm_resized_crop = {
    .name = "RandomResizedCropAndInterpolation",
    .parameters = {"size", "scale", "ratio", "interpolation"},
    .arguments_size = sizeof(resized_crop_arguments),
    .read = read_resized_crop,
    .draw = draw_resized_crop,
    .moves_pixels = true,
};

/* ---- timm's ResizeKeepRatio ---- */

enum {
    KEEP_SIZE,
    LONGEST,
    KEEP_INTERPOLATION,
    SCALE_PROB,
    SCALE_RANGE,
    SCALE_AREA,
    ASPECT_PROB,
    ASPECT_RANGE,
    NO_ANTIALIAS
};

typedef struct keep_ratio_arguments {
    int width, height;
    double longest; /* 0 to cover that size, and 1 to fit in it */
    double scale_chance, aspect_chance;
    pf_range scale;
    pf_log_range aspect;
    pf_filter filter;
    bool by_coin, by_area;
} keep_ratio_arguments;

static bool read_keep_ratio(const pf_call *call, void *arguments, pf_flow *flow)
{
    keep_ratio_arguments *keep = arguments;
    keep->scale = (pf_range){0.85, 1.05};
    keep->aspect = (pf_log_range){0.9, 1.11};
    flow->floats |= flow->tensor;
    flow->width = flow->height = 0;
    if (!pf_read_size(call, KEEP_SIZE, &keep->width, &keep->height) ||
        !pf_read_number(call, LONGEST, 0, 1, &keep->longest) ||
        !pf_read_filter(call, KEEP_INTERPOLATION, NO_ANTIALIAS, flow, &keep->filter,
                        &keep->by_coin) ||
        !pf_read_number(call, SCALE_PROB, 0, 1, &keep->scale_chance) ||
        !pf_read_range(call, SCALE_RANGE, 1e-3, 1e3, &keep->scale) ||
        !pf_read_bool(call, SCALE_AREA, &keep->by_area) ||
        !pf_read_number(call, ASPECT_PROB, 0, 1, &keep->aspect_chance) ||
        !pf_read_log_range(call, ASPECT_RANGE, &keep->aspect))
        return false;
    return keep->scale_chance == 0 || !pf_may_be_unprinted(call, SCALE_AREA) ||
           pf_fail_unprinted(call, SCALE_AREA,
                             "timm does not print it, so add it, as True or False");
}

static bool draw_keep_ratio(const pf_recipe_step *step, pf_random *random, pf_draw *draw,
                            pinfeed_error *err)
{
    const keep_ratio_arguments *keep = step->arguments;
    double across = (double)draw->width / keep->width, down = (double)draw->height / keep->height;
    double ratio = fmax(across, down) * keep->longest + fmin(across, down) * (1 - keep->longest);
    double scale =
        pf_random_unit(random) < keep->scale_chance ? pf_random_in(random, keep->scale) : 1;
    scale = keep->by_area ? 1 / sqrt(scale) : scale;
    double aspect = pf_random_unit(random) < keep->aspect_chance
                        ? sqrt(pf_random_log_in(random, &keep->aspect))
                        : 1;
    double width = rint(draw->width * (scale * aspect) / ratio);
    double height = rint(draw->height * (scale / aspect) / ratio);
    if (!(width >= 1 && height >= 1 && width <= PF_MAX_SIDE && height <= PF_MAX_SIDE))
        return pf_fail(err, PINFEED_ERROR_DATA,
                       "a %dx%d image is too thin to keep its shape; use Resize((height, width))",
                       draw->width, draw->height);
    pf_draw_resize(draw, step, (int)width, (int)height, toss(random, keep->filter, keep->by_coin));
    return true;
}

const pf_transform pf_timm_resize = {
    .name = "ResizeKeepRatio",
    .parameters = {"size", "longest", "interpolation", "random_scale_prob", "random_scale_range",
                   "random_scale_area", "random_aspect_prob", "random_aspect_range"},
    .arguments_size = sizeof(keep_ratio_arguments),
    .read = read_keep_ratio,
    .draw = draw_keep_ratio,
    .moves_pixels = true,
};
