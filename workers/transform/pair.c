#include "workers/transform/pair.h"

#include <stdlib.h>

#include "workers/transform/steps/warp_draw.h"

/* ---- Back to what the steps drew ---- */

/* Undoes pf_draw_narrow: a view shows all the input of the stage after it again. */
static void widen(pf_view *view, const pf_stage *next)
{
    pf_rect in = next->in;
    view->rect.x -= view->flip_x ? next->in_width - in.x - in.width : in.x;
    view->rect.y -= view->flip_y ? next->in_height - in.y - in.height : in.y;
    view->rect.width = next->in_width;
    view->rect.height = next->in_height;
}

/* Undoes pf_draw_shrink along one axis. */
static int unshrink(int *start, int *length, bool flip, int shrink, pf_scaling *scaling)
{
    int before = (int)(scaling->start * shrink), end = (int)(scaling->end * shrink);
    *start = *start * shrink + (flip ? *length * shrink - end : before);
    *length = end - before;
    *scaling = (pf_scaling){0, *length, scaling->scale * shrink};
    return *length;
}

static void restore(pf_draw *draw)
{
    pf_view *source = &draw->source;
    pf_stage *first = draw->stages;
    for (int i = 0; i < draw->stage_count; i++)
        widen(i ? &first[i - 1].view : source, &first[i]);
    if (!pf_rect_area(draw->region)) {
        /* The first stage is all fill, and those before it are gone. */
        first->in_width = first->in_height = 0;
        *source = (pf_view){0};
    } else if (draw->shrink > 1) {
        first->in_width = unshrink(&source->rect.x, &source->rect.width, source->flip_x,
                                   draw->shrink, &first->resample.x);
        first->in_height = unshrink(&source->rect.y, &source->rect.height, source->flip_y,
                                    draw->shrink, &first->resample.y);
    }
}

/* ---- The same, larger ---- */

static pf_rect times(pf_rect rect, int scale)
{
    return (pf_rect){rect.x * scale, rect.y * scale, rect.width * scale, rect.height * scale};
}

static pf_scaling scaling_times(pf_scaling axis, int scale)
{
    return (pf_scaling){axis.start * scale, axis.end * scale, axis.scale};
}

/* The grid starts in the middle of the first pixel, which is now nearer to the corner. */
static void enlarge_warp(pf_warp *warp, int scale)
{
    pf_grid *grid = &warp->grid;
    grid->origin.x = grid->origin.x * scale - (grid->across.x + grid->down.x) * (scale - 1) / 2;
    grid->origin.y = grid->origin.y * scale - (grid->across.y + grid->down.y) * (scale - 1) / 2;
    warp->matrix.offset = (pf_vector){warp->matrix.offset.x * scale, warp->matrix.offset.y * scale};
    warp->depth = (pf_vector){warp->depth.x / scale, warp->depth.y / scale};
}

static bool fits(const pf_stage *stage, int scale)
{
    pf_rect view = stage->view.rect;
    int longest = PF_MAX(PF_MAX(stage->in_width, abs(view.x) + view.width),
                         PF_MAX(stage->in_height, abs(view.y) + view.height));
    return scale == 1 || longest <= PF_MAX_SIDE / scale;
}

static bool add_stage(pf_draw *draw, pf_stage stage, int scale, pinfeed_error *err)
{
    stage.floats = stage.step->before.tensor || draw->all_floats;
    stage.in_width *= scale;
    stage.in_height *= scale;
    stage.view.rect = times(stage.view.rect, scale);
    /* Grayscale stays, since the rest of the recipe counts on its channels. */
    if (stage.operation->moves_no_pixel && stage.channels == stage.in_channels) {
        pf_draw_crop(draw, stage.view.rect);
        pf_draw_flip(draw, stage.view.flip_x, stage.view.flip_y);
        return true;
    }
    if (draw->all_floats && stage.operation->moves_no_pixel)
        return pf_fail(err, PINFEED_ERROR_DATA,
                       "%s works only on 8-bit images, and this one is deeper; leave the step out, "
                       "and set channels to 1",
                       stage.step->transform->name);
    if (stage.operation == &pf_resample_operation) {
        stage.resample.x = scaling_times(stage.resample.x, scale);
        stage.resample.y = scaling_times(stage.resample.y, scale);
    } else if (stage.operation == &pf_warp_operation ||
               stage.operation == &pf_perspective_operation) {
        if (!pf_check_warp_input(draw, err))
            return false;
        enlarge_warp(&stage.warp, scale);
    }
    draw->stages[draw->stage_count++] = stage;
    draw->width = stage.view.rect.width;
    draw->height = stage.view.rect.height;
    return true;
}

bool pf_draw_for_pair(const pf_recipe *recipe, const pf_subject *pair, pf_draw *draw,
                      pinfeed_error *err)
{
    restore(draw);
    int count = draw->stage_count, scale = pair->width / draw->geometry.source_width;
    pf_view source = draw->source;
    pf_draw_begin(draw, pair->width, pair->height, draw->channels);
    draw->depth = pair->depth;
    draw->all_floats = pf_recipe_is_all_floats(recipe, pair->depth);
    pf_draw_crop(draw, times(source.rect, scale));
    pf_draw_flip(draw, source.flip_x, source.flip_y);
    for (int i = 0; i < count; i++) {
        if (!fits(&draw->stages[i], scale))
            return pf_fail(err, PINFEED_ERROR_DATA,
                           "the recipe would make a side longer than the limit of %d", PF_MAX_SIDE);
        if (!add_stage(draw, draw->stages[i], scale, err))
            return false;
    }
    pf_draw_shrink(draw, pair->max_shrink);
    return pf_draw_narrow(draw, err);
}
