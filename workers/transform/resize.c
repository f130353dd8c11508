/* Resize and RandomResizedCrop. */
#include "workers/transform/transform.h"

/* Before ToTensor, torchvision resizes with Pillow, which always antialiases; after it, with torch.
 */
static bool read_filter(const pf_call *call, int interpolation, int antialias, const pf_flow *flow,
                        pf_filter *filter)
{
    enum { NEAREST, NEAREST_EXACT, BILINEAR, BICUBIC };
    static const char *const modes[] = {"nearest", "nearest-exact", "bilinear", "bicubic", NULL};
    const pf_value *value = &call->values[interpolation];
    int mode = BILINEAR;
    bool smooth = true;
    if (value->kind == PF_VALUE_NUMBER) {
        if (!pf_is_whole(value, NEAREST, BICUBIC) || value->numbers[0] == NEAREST_EXACT)
            return pf_fail_argument(call, interpolation,
                                    "nearest, bilinear or bicubic, which Pillow numbers 0, 2 and "
                                    "3; a size of two numbers goes in brackets");
        mode = (int)value->numbers[0];
    } else if (!pf_read_choice(call, interpolation, modes, &mode)) {
        return false;
    }
    if (!pf_read_bool(call, antialias, &smooth))
        return false;

    static const pf_filter pillow[] = {PF_NEAREST, PF_NEAREST, PF_BILINEAR, PF_BICUBIC};
    static const pf_filter torch[] = {PF_TORCH_NEAREST, PF_TORCH_NEAREST_EXACT, PF_TORCH_BILINEAR,
                                      PF_TORCH_BICUBIC};
    *filter = flow->tensor && (mode < BILINEAR || !smooth) ? torch[mode] : pillow[mode];
    return true;
}

static void resample(const pf_recipe_step *step, pf_draw *draw, int width, int height,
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
    pf_draw_stage(draw, step, &pf_resample_operation, width, height)->resample = how;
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
    if (!read_filter(call, RESIZE_INTERPOLATION, RESIZE_ANTIALIAS, flow, &resize->filter))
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
    resample(step, draw, width, height, resize->filter);
    return true;
}

const pf_transform pf_resize = {
    .name = "Resize",
    .parameters = {"size", "interpolation", "max_size", "antialias"},
    .arguments_size = sizeof(resize_arguments),
    .read = read_resize,
    .draw = draw_resize,
};

/* ---- RandomResizedCrop ---- */

enum { CROP_SIZE, CROP_SCALE, CROP_RATIO, CROP_INTERPOLATION, CROP_ANTIALIAS };
enum { ATTEMPTS = 10, RATIO_BITS = 24 };

typedef struct range {
    double low, high;
} range;

typedef struct resized_crop_arguments {
    int width, height;
    range scale, ratio;
    double roots[RATIO_BITS]; /* high / low, to the powers 1/2, 1/4, 1/8... */
    pf_filter filter;
} resized_crop_arguments;

static bool read_range(const pf_call *call, int parameter, range *result)
{
    const pf_value *value = &call->values[parameter];
    if (value->kind == PF_VALUE_ABSENT)
        return true;
    *result = (range){value->numbers[0], value->numbers[1]};
    return (value->count == 2 && result->low >= 0 && result->low <= result->high) ||
           pf_fail_argument(call, parameter, "(low, high), with 0 <= low <= high");
}

static bool read_resized_crop(const pf_call *call, void *arguments, pf_flow *flow)
{
    resized_crop_arguments *crop = arguments;
    crop->scale = (range){0.08, 1};
    crop->ratio = (range){3.0 / 4, 4.0 / 3};
    if (!pf_read_size(call, CROP_SIZE, &crop->width, &crop->height) ||
        !read_range(call, CROP_SCALE, &crop->scale) ||
        !read_range(call, CROP_RATIO, &crop->ratio) ||
        !read_filter(call, CROP_INTERPOLATION, CROP_ANTIALIAS, flow, &crop->filter))
        return false;
    if (crop->ratio.low == 0)
        return pf_fail_argument(call, CROP_RATIO, "above 0");

    double root = crop->ratio.high / crop->ratio.low;
    for (int bit = 0; bit < RATIO_BITS; bit++)
        crop->roots[bit] = root = sqrt(root);
    flow->floats |= flow->tensor;
    flow->width = crop->width;
    flow->height = crop->height;
    return true;
}

/* Log-uniform: low * (high / low)^u, taking u's binary digits one at a time. Unlike exp and log,
 * square roots and products are the same on every platform. */
static double draw_ratio(const resized_crop_arguments *crop, pf_random *random)
{
    uint64_t digits = pf_random_bits(random);
    double ratio = crop->ratio.low;
    for (int bit = 0; bit < RATIO_BITS; bit++) {
        const double factors[] = {1, crop->roots[bit]};
        ratio *= factors[digits >> bit & 1];
    }
    return ratio;
}

static pf_rect draw_box(const resized_crop_arguments *crop, pf_random *random, int width,
                        int height)
{
    for (int attempt = 0; attempt < ATTEMPTS; attempt++) {
        range scale = crop->scale;
        double share = scale.low + (scale.high - scale.low) * pf_random_unit(random);
        double area = share * width * height;
        double ratio = draw_ratio(crop, random);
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
    resample(step, draw, crop->width, crop->height, crop->filter);
    return true;
}

const pf_transform pf_random_resized_crop = {
    .name = "RandomResizedCrop",
    .parameters = {"size", "scale", "ratio", "interpolation", "antialias"},
    .arguments_size = sizeof(resized_crop_arguments),
    .read = read_resized_crop,
    .draw = draw_resized_crop,
};
