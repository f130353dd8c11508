/* Drawing goes forward through the steps, to make the stages, then back through the stages, to
 * narrow each to what the next one needs. What is left of the source is the region to decode. */
#include "workers/transform/transform.h"

static pf_view *view_before(pf_draw *draw, int stage)
{
    return stage > 0 ? &draw->stages[stage - 1].view : &draw->source;
}

static void crop_view(pf_view *view, pf_rect rect)
{
    view->rect.x += view->flip_x ? view->rect.width - rect.x - rect.width : rect.x;
    view->rect.y += view->flip_y ? view->rect.height - rect.y - rect.height : rect.y;
    view->rect.width = rect.width;
    view->rect.height = rect.height;
}

void pf_draw_crop(pf_draw *draw, pf_rect rect)
{
    pinfeed_geometry *box = &draw->geometry;
    pf_view shown = {{0, 0, draw->width, draw->height}, box->flip_horizontal, box->flip_vertical};
    crop_view(&shown, rect);
    double scale_x = box->width / draw->width;
    double scale_y = box->height / draw->height;
    box->x += shown.rect.x * scale_x;
    box->y += shown.rect.y * scale_y;
    box->width = rect.width == draw->width ? box->width : rect.width * scale_x;
    box->height = rect.height == draw->height ? box->height : rect.height * scale_y;

    crop_view(view_before(draw, draw->stage_count), rect);
    draw->width = rect.width;
    draw->height = rect.height;
    pf_draw_move_axes(draw, PF_MOVE_MAP, (pf_vector){1, 1}, (pf_vector){-rect.x, -rect.y});
}

void pf_draw_flip(pf_draw *draw, bool flip_x, bool flip_y)
{
    if (!flip_x && !flip_y)
        return;
    pf_view *view = view_before(draw, draw->stage_count);
    view->flip_x ^= flip_x;
    view->flip_y ^= flip_y;
    draw->geometry.flip_horizontal ^= flip_x;
    draw->geometry.flip_vertical ^= flip_y;
    pf_draw_move_axes(draw, PF_MOVE_FLIP, (pf_vector){1 - 2 * flip_x, 1 - 2 * flip_y},
                      (pf_vector){flip_x * draw->width, flip_y * draw->height});
}

pf_stage *pf_draw_stage(pf_draw *draw, const pf_recipe_step *step, const pf_operation *operation,
                        int width, int height)
{
    pf_stage *stage = &draw->stages[draw->stage_count++];
    stage->operation = operation;
    stage->step = step;
    stage->floats = step->before.tensor || draw->all_floats;
    stage->in_channels = stage->channels = (uint8_t)draw->channels;
    stage->in_width = draw->width;
    stage->in_height = draw->height;
    stage->view = (pf_view){{0, 0, width, height}};
    draw->width = width;
    draw->height = height;
    return stage;
}

void pf_draw_channels(pf_draw *draw, int channels)
{
    draw->channels = channels;
    draw->stages[draw->stage_count - 1].channels = (uint8_t)channels;
}

pf_rect pf_needs_view(const pf_stage *stage)
{
    return stage->view.rect;
}

pf_rect pf_needs_whole(const pf_stage *stage)
{
    return (pf_rect){0, 0, stage->in_width, stage->in_height};
}

pf_rect pf_grow_within(const pf_stage *stage, pf_rect rect, int radius_x, int radius_y)
{
    int left = PF_MAX(rect.x - radius_x, 0), top = PF_MAX(rect.y - radius_y, 0);
    return (pf_rect){left, top, PF_MIN(rect.x + rect.width + radius_x, stage->in_width) - left,
                     PF_MIN(rect.y + rect.height + radius_y, stage->in_height) - top};
}

/* Moves one axis of the source to the shrunk image. It grows to whole pixels there, and the scaling
 * keeps the box's fractional place within them. */
static void shrink_axis(int *start, int *length, bool flip, int shrink, pf_scaling *scaling)
{
    int end = *start + *length;
    int shrunk_start = *start / shrink;
    int shrunk_end = pf_shrunk(end, shrink);
    int excess = flip ? shrunk_end * shrink - end : *start - shrunk_start * shrink;
    *scaling = (pf_scaling){(double)excess / shrink, (double)(excess + *length) / shrink,
                            scaling->scale / shrink};
    *start = shrunk_start;
    *length = shrunk_end - shrunk_start;
}

/* Shrinking on load leaves some work to the resampler, whose filter then hides how the decoder's
 * differs from it. A small output needs more: its border is a large part of it, and it shrinks even
 * the small, sharpened photos whose fine patterns the decoder's filter lets through. */
static int left_to_resample(pf_rect output)
{
    int side = PF_MIN(output.width, output.height);
    return side >= 128 ? 2 : side >= 16 ? 4 : 8;
}

void pf_draw_shrink(pf_draw *draw, int max_shrink)
{
    pf_stage *first = draw->stages;
    if (draw->stage_count == 0 || first->operation != &pf_resample_operation)
        return;
    pf_resample *resample = &first->resample;
    pf_filter filter = resample->filter;
    if (filter != PF_BILINEAR && filter != PF_BICUBIC && filter != PF_LANCZOS)
        return;
    double scale = PF_MIN(resample->x.scale, resample->y.scale);
    int left = left_to_resample(first->view.rect);
    while (2 * draw->shrink <= max_shrink && 2 * draw->shrink * left <= scale)
        draw->shrink *= 2;

    pf_view *view = &draw->source;
    shrink_axis(&view->rect.x, &view->rect.width, view->flip_x, draw->shrink, &resample->x);
    shrink_axis(&view->rect.y, &view->rect.height, view->flip_y, draw->shrink, &resample->y);
    first->in_width = view->rect.width;
    first->in_height = view->rect.height;
}

static void hand_back_flips(pf_stage *stage, pf_view *before)
{
    pf_view *view = &stage->view;
    if (view->flip_x)
        view->rect.x = stage->in_width - view->rect.x - view->rect.width;
    if (view->flip_y)
        view->rect.y = stage->in_height - view->rect.y - view->rect.height;
    before->flip_x ^= view->flip_x;
    before->flip_y ^= view->flip_y;
    view->flip_x = view->flip_y = false;
}

bool pf_draw_narrow(pf_draw *draw, pinfeed_error *err)
{
    for (int i = draw->stage_count - 1; i >= 0; i--) {
        pf_stage *stage = &draw->stages[i];
        if (pf_rect_area(stage->view.rect) > PF_MAX_MADE_PIXELS)
            return pf_fail(err, PINFEED_ERROR_DATA,
                           "the recipe would make this %dx%d image %dx%d, over the limit of %d "
                           "pixels",
                           draw->geometry.source_width, draw->geometry.source_height,
                           stage->view.rect.width, stage->view.rect.height, PF_MAX_MADE_PIXELS);
        if (stage->operation->symmetric)
            hand_back_flips(stage, view_before(draw, i));
        stage->in = stage->operation->needs(stage);
        if (!pf_rect_area(stage->in)) {
            draw->stage_count -= i;
            memmove(draw->stages, stage, draw->stage_count * sizeof *stage);
            draw->source = (pf_view){0};
            break;
        }
        crop_view(view_before(draw, i), stage->in);
    }
    draw->region = draw->source.rect;
    return true;
}

int pf_next_step(const pf_recipe *recipe, uint64_t key, int step)
{
    while (step < recipe->step_count && recipe->steps[step].transform == &pf_branching) {
        const pf_branch *branch = recipe->steps[step].arguments;
        double roll = pf_random_unit(&(pf_random){pf_subkey(key, branch->roller)});
        step = roll >= branch->taken.low && roll < branch->taken.high ? step + 1 : branch->end;
    }
    return step;
}

void pf_draw_begin(pf_draw *draw, int width, int height, int channels)
{
    draw->width = width;
    draw->height = height;
    draw->channels = channels;
    draw->shrink = 1;
    draw->depth = (pf_depth){0};
    draw->all_floats = false;
    /* If a member is left out, GCC first clears them all with a slow instruction. */
    draw->geometry = (pinfeed_geometry){
        .source_width = width,
        .source_height = height,
        .x = 0,
        .y = 0,
        .width = width,
        .height = height,
        .flip_horizontal = false,
        .flip_vertical = false,
        .warped = false,
        .matrix = {1, 0, 0, 0, 1, 0},
        .visible = {0, 0, width, height},
    };
    draw->source = (pf_view){{0, 0, width, height}};
    draw->stage_count = draw->move_count = 0;
}

bool pf_recipe_draw_for(const pf_recipe *recipe, uint64_t key, const pf_subject *subject,
                        pf_draw *draw, pinfeed_error *err)
{
    int width = subject->width, height = subject->height;
    if (width < 1 || height < 1 || width > PF_MAX_SIDE || height > PF_MAX_SIDE)
        return pf_fail(err, PINFEED_ERROR_DATA, "the image is %dx%d; a side must be from 1 to %d",
                       width, height, PF_MAX_SIDE);
    if (!pf_recipe_check_depth(recipe, subject->depth, err))
        return false;
    pf_draw_begin(draw, width, height, recipe->options.channels);
    draw->depth = subject->depth;
    draw->all_floats = pf_recipe_is_all_floats(recipe, subject->depth);
    draw->subject = subject;
    for (int i = 0; (i = pf_next_step(recipe, key, i)) < recipe->image_steps; i++) {
        const pf_recipe_step *step = &recipe->steps[i];
        pf_random random = {pf_subkey(key, i)};
        if (!step->transform->draw(step, &random, draw, err))
            return pf_fail_in(err, "%s", step->transform->name);
    }
    draw->subject = NULL;
    pf_draw_spare_canvas(draw);
    pf_draw_shrink(draw, subject->max_shrink);
    return pf_draw_narrow(draw, err);
}

bool pf_recipe_draw(const pf_recipe *recipe, uint64_t key, int width, int height, int max_shrink,
                    pf_draw *draw, pinfeed_error *err)
{
    return pf_recipe_draw_for(recipe, key, &(pf_subject){width, height, max_shrink}, draw, err);
}
