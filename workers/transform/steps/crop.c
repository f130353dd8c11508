/* CenterCrop, RandomCrop and Pad, and timm's crops that pad. */
#include <stdlib.h>

#include "workers/transform/transform.h"

enum { SIZE, PADDING, PAD_IF_NEEDED, FILL, PADDING_MODE };
enum { ROUND_DOWN = SIZE + 1 };
enum { PAD_PADDING, PAD_FILL, PAD_MODE };

typedef struct margins {
    int left, top, right, bottom;
} margins;

typedef struct crop_arguments {
    int width, height;
    margins padding; /* a negative one cuts */
    bool pad_if_needed, round_down;
    double fill[3];
    pf_border border;
} crop_arguments;

void pf_map_fill(const pf_recipe_step *step, const double fill[3], float result[3])
{
    for (int c = 0; c < 3; c++) {
        double mapped = fill[c] * step->later.scale[c] + step->later.bias[c];
        result[c] = (float)(step->before.tensor ? mapped : fill[c]);
    }
}

void pf_draw_take(pf_draw *draw, const pf_recipe_step *step, pf_rect rect, pf_border border,
                  const double fill[3])
{
    if (rect.x < 0 || rect.y < 0 || rect.x + rect.width > draw->width ||
        rect.y + rect.height > draw->height) {
        pf_stage *stage = pf_draw_stage(draw, step, &pf_pad_operation, draw->width, draw->height);
        stage->pad.border = border;
        pf_map_fill(step, fill, stage->pad.fill);
    }
    pf_draw_crop(draw, rect);
}

static void take(const pf_recipe_step *step, pf_draw *draw, pf_rect rect)
{
    const crop_arguments *crop = step->arguments;
    pf_draw_take(draw, step, rect, crop->border, crop->fill);
}

static bool read_center_crop(const pf_call *call, void *arguments, pf_flow *flow)
{
    crop_arguments *crop = arguments;
    if (call->values[ROUND_DOWN].kind == PF_VALUE_NUMBER)
        return pf_fail_argument(call, ROUND_DOWN,
                                "True or False; a pair of numbers goes in brackets");
    if (!pf_read_size(call, SIZE, &crop->width, &crop->height) ||
        !pf_read_bool(call, ROUND_DOWN, &crop->round_down))
        return false;
    flow->floats |= flow->tensor && (flow->width < crop->width || flow->height < crop->height);
    flow->width = crop->width;
    flow->height = crop->height;
    return true;
}

/* Half the excess. torchvision rounds a tie to even, and Hugging Face down. Padding puts its odd
 * pixel after the image. */
static int centre_offset(const crop_arguments *crop, int length, int wanted)
{
    int excess = length - wanted;
    return excess / 2 + (excess % 4 == 3 && !crop->round_down);
}

static bool draw_center_crop(const pf_recipe_step *step, pf_random *random, pf_draw *draw,
                             pinfeed_error *err)
{
    (void)random, (void)err;
    const crop_arguments *crop = step->arguments;
    take(step, draw,
         (pf_rect){centre_offset(crop, draw->width, crop->width),
                   centre_offset(crop, draw->height, crop->height), crop->width, crop->height});
    return true;
}

/* v2 takes left, top, right, bottom, but prints left, right, top, bottom. What it prints is known
 * by its list, and by a padding_mode without the quotes that Python would need. */
static bool is_printed_by_v2(const pf_call *call)
{
    const pf_value *mode = &call->values[PADDING_MODE];
    return call->values[SIZE].kind == PF_VALUE_TUPLE && pf_is_given(call, PAD_IF_NEEDED) &&
           mode->kind == PF_VALUE_WORD && mode->word.start == mode->text.start &&
           (call->values[PADDING].kind == PF_VALUE_LIST || !pf_is_given(call, PADDING));
}

static bool read_margins(const pf_call *call, int parameter, margins *padding)
{
    const pf_value *value = &call->values[parameter];
    if (!pf_is_whole(value, -PF_MAX_SIZE_ARGUMENT, PF_MAX_SIZE_ARGUMENT) || 4 % value->count)
        return pf_fail_argument(call, parameter, "1, 2 or 4 whole numbers, of at most %d",
                                PF_MAX_SIZE_ARGUMENT);
    int sides[4];
    for (int i = 0; i < 4; i++)
        sides[i] = (int)value->numbers[i % value->count];
    *padding = (margins){sides[0], sides[1], sides[2], sides[3]};
    return true;
}

static bool read_padding(const pf_call *call, margins *pad)
{
    if (pf_is_given(call, PADDING) && !read_margins(call, PADDING, pad))
        return false;
    if (call->values[PADDING].count == 4 && is_printed_by_v2(call))
        *pad = (margins){pad->left, pad->right, pad->top, pad->bottom};
    return true;
}

static bool read_border(const pf_call *call, int parameter, pf_flow *flow, pf_border *result)
{
    static const char *const borders[] = {"constant", "edge", "reflect", "symmetric", NULL};
    int border = PF_BORDER_CONSTANT;
    bool known = pf_read_choice(call, parameter, borders, &border);
    *result = (pf_border)border;
    flow->traits |= border == PF_BORDER_CONSTANT ? 0 : PF_REPEATS_SCENE;
    return known;
}

bool pf_read_fill(const pf_call *call, int parameter, const pf_flow *flow, double fill[3])
{
    double *all = call->step->fill;
    for (int c = 0; c < PF_MAX_CHANNELS; c++)
        all[c] = fill[c % 3];
    if (!pf_is_given(call, parameter))
        return true;
    if (!pf_read_channels(call, parameter, flow->channels, all))
        return false;
    memcpy(fill, all, 3 * sizeof *fill);
    for (int c = 0; c < flow->channels && !flow->tensor && !flow->deep; c++) {
        if (all[c] < 0 || all[c] > 255)
            return pf_fail_argument(call, parameter, "from 0 to 255");
    }
    return true;
}

bool pf_check_printed_fill(const pf_call *call, int parameter)
{
    return !pf_may_be_unprinted(call, parameter) ||
           pf_fail_unprinted(call, parameter,
                             "v2 does not print a dictionary, so add the image's, as in fill=0, "
                             "with a mask's in mask_fill");
}

/* v1 prints only the size and the padding. Without padding, all that it can hide is pad_if_needed,
 * and a crop that needs that fails. */
static bool check_printed_crop(const pf_call *call, const crop_arguments *crop)
{
    bool pads = pf_is_given(call, PADDING);
    if (is_printed_by_v2(call) && crop->border == PF_BORDER_CONSTANT &&
        (pads || crop->pad_if_needed))
        return pf_check_printed_fill(call, FILL);
    if (pads && call->values[SIZE].kind == PF_VALUE_TUPLE && pf_may_be_unprinted(call, FILL) &&
        pf_may_be_unprinted(call, PADDING_MODE) && pf_may_be_unprinted(call, PAD_IF_NEEDED))
        return pf_fail_unprinted(call, PADDING_MODE,
                                 "v1 prints neither it, fill nor pad_if_needed, so add them, as in "
                                 "padding_mode='constant'");
    return true;
}

/* How many places the crop has along one axis. `before` becomes the padding before the image. */
static int count_places(const crop_arguments *crop, int length, int wanted, int *before, int after)
{
    int excess = length + *before + after - wanted;
    if (excess >= 0 || !crop->pad_if_needed)
        return excess + 1;
    *before -= excess; /* torchvision adds what is missing on both sides */
    return 1 - excess;
}

static bool read_random_crop(const pf_call *call, void *arguments, pf_flow *flow)
{
    crop_arguments *crop = arguments;
    if (!pf_read_size(call, SIZE, &crop->width, &crop->height) ||
        !read_padding(call, &crop->padding) ||
        !pf_read_bool(call, PAD_IF_NEEDED, &crop->pad_if_needed) ||
        !pf_read_fill(call, FILL, flow, crop->fill) ||
        !read_border(call, PADDING_MODE, flow, &crop->border) || !check_printed_crop(call, crop))
        return false;

    margins pad = crop->padding;
    int most_width = flow->width + pad.left + pad.right;
    int most_height = flow->height + pad.top + pad.bottom;
    if (flow->width && !crop->pad_if_needed &&
        (crop->width > most_width || crop->height > most_height))
        return pf_fail_argument(call, SIZE, "at most (%d, %d), the size of the images here",
                                most_height, most_width);
    flow->floats |= flow->tensor && (pf_is_given(call, PADDING) || crop->pad_if_needed);
    flow->width = crop->width;
    flow->height = crop->height;
    return true;
}

/* Negative padding cuts the image before any is added, which reflection would show. */
static bool cut_margins(pf_draw *draw, margins *pad, pinfeed_error *err)
{
    if ((pad->left | pad->top | pad->right | pad->bottom) >= 0)
        return true;
    margins cut = {PF_MAX(-pad->left, 0), PF_MAX(-pad->top, 0), PF_MAX(-pad->right, 0),
                   PF_MAX(-pad->bottom, 0)};
    pf_rect rest = {cut.left, cut.top, draw->width - cut.left - cut.right,
                    draw->height - cut.top - cut.bottom};
    if (rest.width < 1 || rest.height < 1)
        return pf_fail(err, PINFEED_ERROR_DATA, "negative padding leaves nothing of a %dx%d image",
                       draw->width, draw->height);
    pf_draw_crop(draw, rest);
    *pad = (margins){pad->left + cut.left, pad->top + cut.top, pad->right + cut.right,
                     pad->bottom + cut.bottom};
    return true;
}

static bool draw_random_crop(const pf_recipe_step *step, pf_random *random, pf_draw *draw,
                             pinfeed_error *err)
{
    const crop_arguments *crop = step->arguments;
    margins pad = crop->padding;
    if (!cut_margins(draw, &pad, err))
        return false;
    int columns = count_places(crop, draw->width, crop->width, &pad.left, pad.right);
    int rows = count_places(crop, draw->height, crop->height, &pad.top, pad.bottom);
    if (columns < 1 || rows < 1)
        return pf_fail(err, PINFEED_ERROR_DATA,
                       "a %dx%d crop does not fit in a %dx%d image; resize it first, or pass "
                       "pad_if_needed=True",
                       crop->width, crop->height, draw->width, draw->height);
    int y = (int)pf_random_below(random, rows) - pad.top;
    int x = (int)pf_random_below(random, columns) - pad.left;
    take(step, draw, (pf_rect){x, y, crop->width, crop->height});
    return true;
}

static bool read_pad(const pf_call *call, void *arguments, pf_flow *flow)
{
    crop_arguments *crop = arguments;
    if (!read_margins(call, PAD_PADDING, &crop->padding) ||
        !pf_read_fill(call, PAD_FILL, flow, crop->fill) ||
        !read_border(call, PAD_MODE, flow, &crop->border))
        return false;
    if (pf_is_given(call, PAD_MODE) && crop->border == PF_BORDER_CONSTANT &&
        !pf_check_printed_fill(call, PAD_FILL))
        return false;
    flow->floats |= flow->tensor;
    if (!flow->width)
        return true;
    margins pad = crop->padding;
    if (flow->width + PF_MIN(pad.left, 0) + PF_MIN(pad.right, 0) < 1 ||
        flow->height + PF_MIN(pad.top, 0) + PF_MIN(pad.bottom, 0) < 1)
        return pf_fail_argument(call, PAD_PADDING, "one that leaves some of these %dx%d images",
                                flow->width, flow->height);
    flow->width += pad.left + pad.right;
    flow->height += pad.top + pad.bottom;
    return (int64_t)flow->width * flow->height <= PF_MAX_MADE_PIXELS ||
           pf_fail_argument(call, PAD_PADDING, "one that gives at most %d pixels",
                            PF_MAX_MADE_PIXELS);
}

static bool draw_pad(const pf_recipe_step *step, pf_random *random, pf_draw *draw,
                     pinfeed_error *err)
{
    (void)random;
    const crop_arguments *crop = step->arguments;
    margins pad = crop->padding;
    if (!cut_margins(draw, &pad, err))
        return false;
    pf_rect rect = {-pad.left, -pad.top, pad.left + draw->width + pad.right,
                    pad.top + draw->height + pad.bottom};
    if (rect.width > PF_MAX_SIDE || rect.height > PF_MAX_SIDE)
        return pf_fail(err, PINFEED_ERROR_DATA, "a %dx%d image would have a side of over %d",
                       draw->width, draw->height, PF_MAX_SIDE);
    take(step, draw, rect);
    return true;
}

const pf_transform pf_padding = {
    "Pad",
    {"padding", "fill", "padding_mode"},
    sizeof(crop_arguments),
    read_pad,
    draw_pad,
    .moves_pixels = true,
};

const pf_transform pf_center_crop = {
    "CenterCrop",     {"size", "round_down"}, sizeof(crop_arguments),
    read_center_crop, draw_center_crop,       .moves_pixels = true,
};

const pf_transform pf_random_crop = {
    .name = "RandomCrop",
    .parameters = {"size", "padding", "pad_if_needed", "fill", "padding_mode"},
    .arguments_size = sizeof(crop_arguments),
    .read = read_random_crop,
    .draw = draw_random_crop,
    .moves_pixels = true,
};

/* ---- timm's ---- */

static bool read_crop_or_pad(const pf_call *call, void *arguments, pf_flow *flow)
{
    crop_arguments *crop = arguments;
    if (call->values[SIZE].kind == PF_VALUE_TUPLE && pf_may_be_unprinted(call, PAD_FILL) &&
        pf_may_be_unprinted(call, PAD_MODE))
        return pf_fail_unprinted(
            call, PAD_FILL, "timm prints neither it nor padding_mode, so add them, as in fill=0");
    if (!pf_read_size(call, SIZE, &crop->width, &crop->height) ||
        !pf_read_fill(call, PAD_FILL, flow, crop->fill) ||
        !read_border(call, PAD_MODE, flow, &crop->border))
        return false;
    flow->floats |= flow->tensor;
    flow->width = crop->width;
    flow->height = crop->height;
    return true;
}

static int any_offset(pf_random *random, int excess)
{
    return PF_MIN(excess, 0) + (int)pf_random_below(random, abs(excess) + 1);
}

static bool draw_crop_or_pad(const pf_recipe_step *step, pf_random *random, pf_draw *draw,
                             pinfeed_error *err)
{
    (void)err;
    const crop_arguments *crop = step->arguments;
    int y = any_offset(random, draw->height - crop->height);
    int x = any_offset(random, draw->width - crop->width);
    take(step, draw, (pf_rect){x, y, crop->width, crop->height});
    return true;
}

const pf_transform pf_timm_center_crop = {
    "CenterCropOrPad",      {"size", "fill", "padding_mode"},
    sizeof(crop_arguments), read_crop_or_pad,
    draw_center_crop,       .moves_pixels = true,
};

const pf_transform pf_timm_random_crop = {
    "RandomCropOrPad",      {"size", "fill", "padding_mode"},
    sizeof(crop_arguments), read_crop_or_pad,
    draw_crop_or_pad,       .moves_pixels = true,
};
