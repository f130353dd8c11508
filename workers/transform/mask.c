/* Each output pixel is traced back through the stages to the one value that it shows. All stages
 * but warps treat columns and rows apart, so a run of them comes down to one table for each axis.
 */
#include "workers/transform/mask.h"

#include "workers/base/random.h"
#include "workers/kernels/inline.h"
#include "workers/transform/operation.h"
#include "workers/transform/ops/taps.h"

enum { X, Y };
enum { OUTSIDE = -1 };

#define NOWHERE PTRDIFF_MIN

/* What each column, or each row, shows of the image that the tracing has reached. */
typedef struct table {
    int32_t *places;
    int count;
} table;

/* A run of stages without a warp. The rest is of the warp that follows it, if one does. */
typedef struct leg {
    table axes[2];
    pf_grid grid;
    const pf_stage *perspective; /* which has no grid */
} leg;

/* One axis of a view. */
typedef struct range {
    int start, count;
    bool flip;
} range;

static bool is_warp(const pf_stage *stage)
{
    return stage->operation == &pf_warp_operation || stage->operation == &pf_perspective_operation;
}

static range range_of(pf_view view, int axis)
{
    return axis == X ? (range){view.rect.x, view.rect.width, view.flip_x}
                     : (range){view.rect.y, view.rect.height, view.flip_y};
}

/* A resize as it was drawn, before the image was shrunk on load. It takes the pixel under each
 * output's middle, as Pillow does, unless the image has a nearest filter of its own. */
static pf_axis nearest_axis(const pf_stage *stage, int axis, int shrink)
{
    pf_filter filter = stage->resample.filter;
    pf_scaling scaling = axis == X ? stage->resample.x : stage->resample.y;
    int length = axis == X ? stage->in_width : stage->in_height;
    if (shrink > 1) {
        length = (int)((scaling.end - scaling.start) * shrink);
        scaling = (pf_scaling){0, length, scaling.scale * shrink};
    }
    if (filter != PF_TORCH_NEAREST && filter != PF_TORCH_NEAREST_EXACT)
        filter = PF_NEAREST;
    range made = range_of(stage->view, axis);
    return (pf_axis){filter, scaling, length, made.start, made.count, made.flip};
}

static void trace_resize(table *traced, const pf_stage *stage, int axis, int shrink,
                         pf_arena scratch)
{
    pf_axis nearest = nearest_axis(stage, axis, shrink);
    int given = (axis == X ? stage->in.x : stage->in.y) * shrink;
    if (shrink > 1)
        given -= (int)((axis == X ? stage->resample.x : stage->resample.y).start * shrink);
    const int32_t *taps = pf_make_taps(&nearest, given, &scratch).first;
    for (int32_t *place = traced->places; place < traced->places + traced->count; place++)
        *place = *place == OUTSIDE ? OUTSIDE : taps[*place];
}

static void trace_pad(table *traced, const pf_stage *stage, int axis)
{
    int length = axis == X ? stage->in.width : stage->in.height;
    for (int32_t *place = traced->places; place < traced->places + traced->count; place++) {
        if (*place == OUTSIDE)
            continue;
        int from = axis == X ? pf_pad_column(stage, *place) : pf_pad_row(stage, *place);
        *place = from >= 0 && from < length ? from : OUTSIDE;
    }
}

static void trace_range(table *traced, range shown)
{
    for (int32_t *place = traced->places; place < traced->places + traced->count; place++) {
        if (*place != OUTSIDE)
            *place = shown.start + (shown.flip ? shown.count - 1 - *place : *place);
    }
}

/* From the stage's view to the part of the input that it is given. */
static void trace_stage(table *traced, const pf_stage *stage, int axis, int shrink,
                        pf_arena scratch)
{
    if (stage->operation == &pf_resample_operation) {
        trace_resize(traced, stage, axis, shrink, scratch);
    } else if (stage->operation == &pf_pad_operation) {
        trace_pad(traced, stage, axis);
    } else {
        range shown = range_of(stage->view, axis);
        shown.start -= axis == X ? stage->in.x : stage->in.y;
        trace_range(traced, shown);
    }
}

static size_t leg_cost(int width, int height)
{
    return pf_array_cost(width, sizeof(int32_t)) + pf_array_cost(height, sizeof(int32_t));
}

static leg start_leg(int width, int height, pf_arena *scratch)
{
    leg started = {{{.count = width}, {.count = height}}};
    for (table *axis = started.axes; axis < started.axes + 2; axis++) {
        axis->places = pf_must_take(scratch, axis->count * sizeof(int32_t));
        for (int i = 0; i < axis->count; i++)
            axis->places[i] = i;
    }
    return started;
}

/* Fills `legs`, from the output back to the mask, and returns the last. */
static const leg *trace(const pf_draw *draw, leg *legs, pf_arena *scratch)
{
    *legs = start_leg(draw->width, draw->height, scratch);
    for (int i = draw->stage_count - 1; i >= 0; i--) {
        const pf_stage *stage = &draw->stages[i];
        if (is_warp(stage)) {
            *++legs = start_leg(stage->in.width, stage->in.height, scratch);
            if (stage->operation == &pf_perspective_operation)
                legs->perspective = stage;
            else
                legs->grid = pf_view_grid(stage);
            continue;
        }
        for (int axis = X; axis <= Y; axis++)
            trace_stage(&legs->axes[axis], stage, axis, i == 0 ? draw->shrink : 1, *scratch);
    }
    for (int axis = X; axis <= Y; axis++) {
        range source = range_of(draw->source, axis);
        source.start *= draw->shrink;
        source.count *= draw->shrink;
        trace_range(&legs->axes[axis], source);
    }
    return legs;
}

size_t pf_mask_scratch(const pf_draw *draw)
{
    size_t kept =
        leg_cost(draw->width, draw->height) + pf_array_cost(draw->width, sizeof(ptrdiff_t));
    size_t working = 0;
    for (const pf_stage *stage = draw->stages; stage < draw->stages + draw->stage_count; stage++) {
        if (is_warp(stage))
            kept += leg_cost(stage->in.width, stage->in.height);
        for (int axis = X; axis <= Y && stage->operation == &pf_resample_operation; axis++) {
            pf_axis nearest = nearest_axis(stage, axis, 1);
            size_t needed = pf_taps_scratch(&nearest);
            working = PF_MAX(working, needed);
        }
    }
    return pf_add(kept, working);
}

static int look_up(const table *axis, int64_t coordinate)
{
    uint64_t pixel = (uint64_t)coordinate >> PF_POINT_BITS; /* huge if it was negative */
    return pixel < (uint64_t)axis->count ? axis->places[pixel] : OUTSIDE;
}

/* Where in the mask each value of an output row is, given the row that the first leg leads to. */
static void find_row(ptrdiff_t *offsets, const leg *first, const leg *last, int row,
                     const pf_mask *mask)
{
    for (int i = 0; i < first->axes[X].count; i++) {
        int x = first->axes[X].places[i];
        int y = row;
        for (const leg *next = first + 1; next <= last && (x | y) >= 0; next++) {
            pf_point at = pf_grid_point(&next->grid, x, y);
            if (next->perspective && !pf_project(next->perspective, x, y, &at))
                at = (pf_point){-1, -1};
            x = look_up(&next->axes[X], at.x);
            y = look_up(&next->axes[Y], at.y);
        }
        offsets[i] = (x | y) >= 0 ? y * mask->row_stride + x * mask->pixel_stride : NOWHERE;
    }
}

PF_INLINE void copy_values(uint8_t *to, size_t size, pf_mask_output out, pf_mask mask,
                           const ptrdiff_t *offsets, int count)
{
    for (int i = 0; i < count; i++, to += size * (size_t)out.step) {
        int64_t value =
            offsets && offsets[i] != NOWHERE ? pf_mask_value(&mask, offsets[i]) : out.fill;
        memcpy(to, &value, size);
    }
}

/* With no offsets, the whole row gets the fill. */
static void write_row(const pf_mask_output *out, int y, int width, const pf_mask *mask,
                      const ptrdiff_t *offsets)
{
    uint8_t *to = out->data + (size_t)y * width * out->step * out->value_size;
    if (out->value_size == sizeof(uint8_t))
        copy_values(to, sizeof(uint8_t), *out, *mask, offsets, width);
    else if (out->value_size == sizeof(uint16_t))
        copy_values(to, sizeof(uint16_t), *out, *mask, offsets, width);
    else if (out->value_size == sizeof(uint32_t))
        copy_values(to, sizeof(uint32_t), *out, *mask, offsets, width);
    else
        copy_values(to, sizeof(uint64_t), *out, *mask, offsets, width);
}

void pf_mask_apply(const pf_draw *draw, const pf_mask *mask, pf_arena scratch,
                   const pf_mask_output *out)
{
    if (!pf_rect_area(draw->region)) {
        for (int y = 0; y < draw->height; y++)
            write_row(out, y, draw->width, &(pf_mask){0}, NULL);
        return;
    }
    ptrdiff_t *offsets = pf_must_take(&scratch, draw->width * sizeof *offsets);
    leg legs[PF_MAX_STAGES + 1];
    const leg *last = trace(draw, legs, &scratch);
    if (last == legs)
        find_row(offsets, legs, last, 0, mask); /* every row has the same */
    for (int y = 0; y < draw->height; y++) {
        int row = legs->axes[Y].places[y];
        pf_mask from = *mask;
        if (last != legs)
            find_row(offsets, legs, last, row, mask);
        else if (row != OUTSIDE)
            from.data += row * mask->row_stride;
        write_row(out, y, draw->width, &from, row == OUTSIDE ? NULL : offsets);
    }
}

bool pf_mask_needs_fill(const pf_draw *draw)
{
    bool fills = !pf_rect_area(draw->region);
    for (const pf_stage *stage = draw->stages; stage < draw->stages + draw->stage_count; stage++)
        fills |= is_warp(stage) ||
                 (stage->operation == &pf_pad_operation && stage->pad.border == PF_BORDER_CONSTANT);
    return fills;
}

bool pf_recipe_may_fill(const pf_recipe *recipe, int width, int height)
{
    enum { DRAWS = 256 };
    pf_draw draw;
    for (uint64_t key = 0; key < DRAWS; key++) {
        if (pf_recipe_draw(recipe, pf_subkey(0, key), width, height, 1, &draw, NULL) &&
            pf_mask_needs_fill(&draw))
            return true;
    }
    return false;
}
