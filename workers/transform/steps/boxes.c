/* The transforms that look at boxes, or act on them alone. */
#include <math.h>

#include "workers/transform/transform.h"

/* ---- RandomIoUCrop ---- */

/* The last is how v2 prints sampler_options. */
enum { MIN_SCALE, MAX_SCALE, MIN_ASPECT, MAX_ASPECT, SAMPLER_OPTIONS, TRIALS, OPTIONS };

/* torchvision would try for ever, if no threshold is 1 and no crop can reach the others. */
enum { MOST_ROUNDS = 100, MOST_TRIALS = 1000 };

typedef struct iou_arguments {
    pf_range scale, aspect;
    int trials, threshold_count;
    double thresholds[PF_MAX_NUMBERS];
} iou_arguments;

static bool read_bounds(const pf_call *call, int low, double most, pf_range *range)
{
    return pf_read_number(call, low, 0, most, &range->low) &&
           pf_read_number(call, low + 1, range->low, most, &range->high) &&
           (range->low <= range->high ||
            pf_fail_argument(call, low, "at most %s", call->parameters[low + 1]));
}

static bool read_iou_crop(const pf_call *call, void *arguments, pf_flow *flow)
{
    iou_arguments *crop = arguments;
    *crop = (iou_arguments){{0.3, 1}, {0.5, 2}, 40, 7, {0, 0.1, 0.3, 0.5, 0.7, 0.9, 1}};
    int listed = pf_is_given(call, OPTIONS) ? OPTIONS : SAMPLER_OPTIONS;
    if (pf_is_given(call, listed)) {
        const pf_value *value = &call->values[listed];
        if (value->count == 0)
            return pf_fail_argument(call, listed, "a list of thresholds, where 1 means no crop");
        crop->threshold_count = value->count;
        for (int i = 0; i < PF_MAX_NUMBERS; i++)
            crop->thresholds[i] = i < value->count ? value->numbers[i] : 0;
    }
    flow->traits |= PF_NEEDS_BOXES;
    flow->width = flow->height = 0;
    return read_bounds(call, MIN_SCALE, 1, &crop->scale) &&
           read_bounds(call, MIN_ASPECT, INFINITY, &crop->aspect) &&
           pf_read_whole(call, TRIALS, 1, MOST_TRIALS, &crop->trials);
}

/* Those of a round's trials that have an allowed shape. */
static int draw_trials(const iou_arguments *crop, pf_random *random, const pf_draw *draw,
                       pf_rect *trials)
{
    int count = 0;
    for (int i = 0; i < crop->trials; i++) {
        int width = (int)((float)draw->width * (float)pf_random_in(random, crop->scale));
        int height = (int)((float)draw->height * (float)pf_random_in(random, crop->scale));
        pf_rect rect = {0, 0, PF_MIN(width, draw->width), PF_MIN(height, draw->height)};
        double aspect = (double)rect.width / PF_MAX(rect.height, 1);
        if (!pf_rect_area(rect) || aspect < crop->aspect.low || aspect > crop->aspect.high)
            continue;
        rect.x = (int)((draw->width - rect.width) * pf_random_unit(random));
        rect.y = (int)((draw->height - rect.height) * pf_random_unit(random));
        trials[count++] = rect;
    }
    return count;
}

static bool is_matched(pf_rect rect, pf_box box, double threshold)
{
    double right = rect.x + rect.width, bottom = rect.y + rect.height;
    double x = (box.x0 + box.x1) / 2, y = (box.y0 + box.y1) / 2;
    if (x <= rect.x || x >= right || y <= rect.y || y >= bottom)
        return false;
    double shared = (PF_MIN(box.x1, right) - PF_MAX(box.x0, rect.x)) *
                    (PF_MIN(box.y1, bottom) - PF_MAX(box.y0, rect.y));
    double both = (box.x1 - box.x0) * (box.y1 - box.y0) + (double)pf_rect_area(rect) - shared;
    return shared >= threshold * both;
}

/* The first trial that some box matches, or `count`. Each box is moved only once this way. */
static int first_matched(const pf_draw *draw, const pf_rect *trials, int count, double threshold)
{
    const pf_subject *subject = draw->subject;
    for (int number = 0; number < subject->box_count && count > 0; number++) {
        pf_box box = subject->box_at(subject->boxes, number);
        if (!pf_move_box(draw, &box) || !pf_box_has_area(box))
            continue;
        for (int i = 0; i < count; i++)
            count = is_matched(trials[i], box, threshold) ? i : count;
    }
    return count;
}

static bool draw_iou_crop(const pf_recipe_step *step, pf_random *random, pf_draw *draw,
                          pinfeed_error *err)
{
    (void)err;
    const iou_arguments *crop = step->arguments;
    for (int round = 0; round < MOST_ROUNDS && draw->subject->box_count > 0; round++) {
        double threshold = crop->thresholds[pf_random_below(random, crop->threshold_count)];
        if (threshold >= 1)
            break;
        pf_rect trials[MOST_TRIALS];
        int count = draw_trials(crop, random, draw, trials);
        int chosen = first_matched(draw, trials, count, threshold);
        if (chosen < count) {
            pf_draw_crop(draw, trials[chosen]);
            draw->moves[draw->move_count - 1].kind = PF_MOVE_CENTRES;
            break;
        }
    }
    return true;
}

static const pf_transform iou_crop = {
    .name = "RandomIoUCrop",
    .parameters = {"min_scale", "max_scale", "min_aspect_ratio", "max_aspect_ratio",
                   "sampler_options", "trials", "options"},
    .arguments_size = sizeof(iou_arguments),
    .read = read_iou_crop,
    .draw = draw_iou_crop,
    .moves_pixels = true,
};

/* ---- SanitizeBoundingBoxes ---- */

enum { MIN_SIZE, MIN_AREA };

typedef struct sanitize_arguments {
    double size, area;
} sanitize_arguments;

static bool read_sanitize(const pf_call *call, void *arguments, pf_flow *flow)
{
    (void)flow;
    sanitize_arguments *least = arguments;
    *least = (sanitize_arguments){1, 1};
    return pf_read_number(call, MIN_SIZE, 1, INFINITY, &least->size) &&
           pf_read_number(call, MIN_AREA, 1, INFINITY, &least->area);
}

static bool draw_sanitize(const pf_recipe_step *step, pf_random *random, pf_draw *draw,
                          pinfeed_error *err)
{
    (void)random, (void)err;
    const sanitize_arguments *least = step->arguments;
    pf_draw_move(draw, (pf_move){PF_MOVE_SANITIZE, .least = {least->size, least->area}});
    return true;
}

static const pf_transform sanitize = {
    .name = "SanitizeBoundingBoxes",
    .parameters = {"min_size", "min_area", "labels_getter"},
    .arguments_size = sizeof(sanitize_arguments),
    .read = read_sanitize,
    .draw = draw_sanitize,
};

/* ---- Those that ask for what boxes are anyway ---- */

static bool read_clamp(const pf_call *call, void *arguments, pf_flow *flow)
{
    (void)arguments, (void)flow;
    return pf_read_choice(call, 0, (const char *[]){"auto", "soft", "hard", NULL}, &(int){0});
}

static bool read_format(const pf_call *call, void *arguments, pf_flow *flow)
{
    (void)arguments, (void)flow;
    const pf_value *format = &call->values[0];
    return (format->kind == PF_VALUE_WORD && pf_text_resembles(format->word, "xyxy")) ||
           pf_fail_argument(call, 0, "XYXY, as boxes always come; convert them in the batch");
}

const pf_transform *const pf_box_transforms[] = {
    &iou_crop,
    &sanitize,
    &(const pf_transform){"ClampBoundingBoxes", {"clamping_mode"}, .read = read_clamp},
    &(const pf_transform){"ConvertBoundingBoxFormat", {"format"}, .read = read_format},
    NULL,
};
