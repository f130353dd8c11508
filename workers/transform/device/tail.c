/* From a draw's stages to the device's. Each description is false if the device lacks the stage. */
#include "workers/transform/device/tail.h"

#include <string.h>

#include "workers/transform/ops/gaussian.h"

static pf_rect from_corner(pf_rect rect, pf_rect of)
{
    return (pf_rect){rect.x - of.x, rect.y - of.y, rect.width, rect.height};
}

static void set_fill(pf_tail_stage *to, const float fill[3])
{
    for (int c = 0; c < 3; c++)
        to->fill[c] = (uint8_t)fill[c];
}

static bool describe_adjustment(pf_adjustment from, pf_tail_adjustment *to)
{
    static const struct {
        pf_colour_kind kind;
        pf_level_change change;
    } known[] = {
        {PF_BRIGHTNESS, PF_CHANGE_BRIGHTNESS},
        {PF_CONTRAST, PF_CHANGE_CONTRAST},
        {PF_SATURATION, PF_CHANGE_SATURATION},
        {PF_HUE, PF_CHANGE_HUE},
        {PF_POSTERIZE, PF_CHANGE_POSTERIZE},
        {PF_SOLARIZE, PF_CHANGE_SOLARIZE},
        {PF_INVERT, PF_CHANGE_SOLARIZE},
        {PF_SOLARIZE_ADD, PF_CHANGE_SOLARIZE_ADD},
        {PF_AUTOCONTRAST, PF_CHANGE_AUTOCONTRAST},
        {PF_EQUALIZE, PF_CHANGE_EQUALIZE},
        {PF_GRAY, PF_CHANGE_GRAY},
    };
    for (size_t i = 0; i < PF_COUNT(known); i++) {
        if (known[i].kind == from.kind) {
            *to = (pf_tail_adjustment){known[i].change, from.kind == PF_INVERT ? 0 : from.amount};
            return true;
        }
    }
    return false;
}

static bool describe_adjustments(const pf_stage *stage, pf_tail_stage *to)
{
    _Static_assert((int)PF_MAX_ADJUSTMENTS <= (int)PF_TAIL_ADJUSTMENTS, "they must all fit");
    to->kind = PF_TAIL_ADJUST;
    to->adjust.count = stage->colour.adjust.count;
    for (int i = 0; i < to->adjust.count; i++) {
        if (!describe_adjustment(stage->colour.adjust.list[i], &to->adjust.list[i]))
            return false;
    }
    return true;
}

static bool describe_taps(double sigma, int radius, pf_tail_taps *to)
{
    if (radius > PF_TAIL_BLUR_RADIUS)
        return false;
    pf_blur_taps taps;
    pf_gaussian_taps(sigma, radius, &taps);
    to->radius = (int16_t)radius;
    memcpy(to->weights, taps.weights, (radius + 1) * sizeof *taps.weights);
    return true;
}

static bool describe_blur(const pf_stage *stage, pf_tail_stage *to)
{
    double sigma = stage->colour.filter.amount;
    to->kind = PF_TAIL_BLUR;
    return describe_taps(sigma, stage->colour.filter.radius_x, &to->blur.across) &&
           describe_taps(sigma, stage->colour.filter.radius_y, &to->blur.down);
}

static bool describe_box_blur(const pf_stage *stage, pf_tail_stage *to)
{
    to->kind = PF_TAIL_BOX_BLUR;
    to->box = stage->colour.box;
    return true;
}

static bool describe_sharpening(const pf_stage *stage, pf_tail_stage *to)
{
    to->kind = PF_TAIL_SHARPEN;
    to->sharpness = (float)stage->colour.filter.amount;
    return true;
}

static bool describe_warp(const pf_stage *stage, pf_tail_stage *to)
{
    const pf_matrix *matrix = &stage->warp.matrix;
    pf_grid grid = pf_view_grid(stage);
    to->kind = PF_TAIL_WARP;
    to->view = stage->view.rect;
    to->warp = (pf_tail_warp){
        .origin = grid.origin,
        .across = grid.across,
        .down = grid.down,
        .taps = stage->warp.taps,
        .whole_width = stage->in_width,
        .whole_height = stage->in_height,
        .matrix = {{matrix->across.x, matrix->down.x, matrix->offset.x},
                   {matrix->across.y, matrix->down.y, matrix->offset.y}},
    };
    set_fill(to, stage->warp.fill);
    return true;
}

static bool describe_perspective(const pf_stage *stage, pf_tail_stage *to)
{
    describe_warp(stage, to);
    to->kind = PF_TAIL_PERSPECTIVE;
    to->warp.depth[0] = stage->warp.depth.x;
    to->warp.depth[1] = stage->warp.depth.y;
    return true;
}

static bool describe_padding(const pf_stage *stage, pf_tail_stage *to)
{
    to->kind = PF_TAIL_COPY;
    set_fill(to, stage->pad.fill);
    return stage->pad.border == PF_BORDER_CONSTANT;
}

static bool describe_hole(const pf_stage *stage, pf_tail_stage *to)
{
    to->kind = PF_TAIL_COPY;
    to->hole = from_corner(stage->erase.box, stage->in);
    set_fill(to, stage->erase.value);
    return !stage->erase.noisy;
}

static bool describe(const pf_stage *stage, const pf_delivered_form *form, pf_tail_stage *to)
{
    static const struct {
        const pf_operation *operation;
        bool (*describe)(const pf_stage *stage, pf_tail_stage *to);
    } known[] = {
        {&pf_adjust_operation, describe_adjustments},
        {&pf_blur_operation, describe_blur},
        {&pf_sharpen_operation, describe_sharpening},
        {&pf_warp_operation, describe_warp},
        {&pf_pad_operation, describe_padding},
        {&pf_erase_operation, describe_hole},
        {&pf_box_blur_operation, describe_box_blur},
        {&pf_perspective_operation, describe_perspective},
    };
    /* A row has room for no more than the output, and a head is never empty. */
    if (!pf_rect_area(stage->in) || stage->in.width > form->width ||
        stage->in.height > form->height || stage->in_channels != form->channels)
        return false;
    memset(to, 0, sizeof *to);
    to->width = stage->in.width;
    to->height = stage->in.height;
    to->view = from_corner(stage->view.rect, stage->in);
    to->flip_x = stage->view.flip_x;
    to->flip_y = stage->view.flip_y;
    for (size_t i = 0; i < PF_COUNT(known); i++) {
        if (known[i].operation == stage->operation)
            return known[i].describe(stage, to);
    }
    return false;
}

/* The plan has found that the stages on floats are these and no others, so only a bug traps. */
static void describe_erasures(const pf_tail_plan *plan, const pf_stage *stages, int count,
                              pf_tail_erasure *to)
{
    for (const pf_stage *stage = stages; stage < stages + count; stage++, to++) {
        if (stage->operation != &pf_erase_operation || count > plan->erasures)
            __builtin_trap();
        *to = (pf_tail_erasure){stage->erase.box, .key = stage->erase.key,
                                .noisy = stage->erase.noisy};
        memcpy(to->value, stage->erase.value, sizeof to->value);
        memcpy(to->spread, stage->erase.spread, sizeof to->spread);
    }
}

void pf_cut_tail(const pf_tail_plan *plan, pf_draw *draw, pf_tail *tail)
{
    int on_levels = draw->stage_count;
    while (on_levels > 0 && draw->stages[on_levels - 1].floats)
        on_levels--;

    /* They are found from the last one back, and then moved up to the start of their room. */
    pf_tail_stage *stages = (void *)(tail + 1);
    int count = 0, room = plan->level_stages;
    while (count < PF_MIN(room, on_levels) &&
           describe(&draw->stages[on_levels - 1 - count], &plan->form, &stages[room - 1 - count]))
        count++;
    memmove(stages, stages + room - count, count * sizeof *stages);

    *tail = (pf_tail){count, draw->stage_count - on_levels};
    describe_erasures(plan, draw->stages + on_levels, tail->erasure_count,
                      (void *)(stages + count));
    draw->stage_count = on_levels - count;
    if (count) {
        draw->width = stages->width;
        draw->height = stages->height;
    }
}

pf_row_mix pf_row_mix_of(const pf_mix_draw *draw, int64_t partner)
{
    return (pf_row_mix){(int32_t)partner, draw->kind == PF_MIX_BLEND, (float)draw->weight,
                        (float)(1 - draw->weight), draw->box};
}
