#include "workers/arrays/walk.h"

#include <stdlib.h>

#include "workers/base/size.h"

enum {
    CHEAP_GAP = 2048,   /* reading through a gap this long costs less than another system call */
    SHORTEST_LINE = 64, /* elements that a tile keeps for the result's fastest axis */
};

static pf_spot advance(pf_spot place, pf_spot step, int64_t times)
{
    return (pf_spot){place.from + step.from * times, place.to + step.to * times,
                     place.cell + step.cell * times};
}

static bool continues(const pf_box_axis *outer, const pf_box_axis *inner)
{
    pf_spot end = advance((pf_spot){0}, inner->step, inner->length);
    return outer->step.from == end.from && outer->step.to == end.to && outer->step.cell == end.cell;
}

void pf_box_simplify(pf_box *box)
{
    int kept = 0;
    for (int number = 0; number < box->ndim; number++) {
        pf_box_axis axis = box->axes[number];
        if (axis.length == 1)
            continue;
        if (kept > 0 && continues(&box->axes[kept - 1], &axis))
            axis.length *= box->axes[--kept].length;
        box->axes[kept++] = axis;
    }
    if (kept == 0)
        box->axes[kept++] = (pf_box_axis){1, {.from = (int64_t)box->element_size, .to = 1}};
    box->ndim = kept;
}

/* Of axes with equal steps, the later comes first. */
static void order_by_stored_step(const pf_box *box, int *order)
{
    for (int axis = 0; axis < box->ndim; axis++) {
        int at = axis;
        for (; at > 0 &&
               llabs(box->axes[order[at - 1]].step.from) >= llabs(box->axes[axis].step.from);
             at--)
            order[at] = order[at - 1];
        order[at] = axis;
    }
}

void pf_box_sort(pf_box *box)
{
    const pf_box unsorted = *box;
    int order[PINFEED_MAX_DIMS];
    order_by_stored_step(&unsorted, order);
    for (int rank = 0; rank < unsorted.ndim; rank++)
        box->axes[unsorted.ndim - 1 - rank] = unsorted.axes[order[rank]];
}

void pf_tiling_plan(pf_tiling *tiling, pf_box box, bool in_file)
{
    pf_box_simplify(&box);
    *tiling = (pf_tiling){.box = box, .count = 1};
    order_by_stored_step(&box, tiling->order);

    int last = box.ndim - 1;
    /* Less a cache line, so that a line's elements in the tile do not all compete for one cache
     * set. */
    int64_t room = PF_TILE_BYTES / PF_MIN(box.axes[last].length, SHORTEST_LINE) - PF_CACHE_LINE;
    int64_t used = (int64_t)box.element_size;
    for (int rank = 0; rank < box.ndim; rank++) {
        int axis = tiling->order[rank];
        int64_t length = box.axes[axis].length;
        int64_t step = box.axes[axis].step.from;
        if (axis == last)
            room = PF_TILE_BYTES;
        bool joins = in_file && tiling->joined == rank && step > 0 && step <= used + CHEAP_GAP;
        tiling->joined += joins;
        step = joins ? step : PF_MAX(used, 1);
        tiling->in_tile[axis] = step;
        tiling->extent[axis] = PF_MIN(1 + (room - used) / step, length);
        used += (tiling->extent[axis] - 1) * step;
        tiling->count *= pf_div_up(length, tiling->extent[axis]);
    }
}

typedef struct tile {
    pf_box box;
    pf_spot corner;
} tile;

static tile tile_at(const pf_tiling *tiling, int64_t number)
{
    tile cut = {tiling->box};
    for (int rank = 0; tiling->count > 1 && rank < cut.box.ndim; rank++) {
        pf_box_axis *axis = &cut.box.axes[tiling->order[rank]];
        int64_t extent = tiling->extent[tiling->order[rank]];
        int64_t along = pf_div_up(axis->length, extent);
        int64_t first = number % along * extent;
        number /= along;
        cut.corner = advance(cut.corner, axis->step, first);
        axis->length = PF_MIN(extent, axis->length - first);
    }
    return cut;
}

/* Reads the part of a tile that the first `ranks` axes of the order span. */
static bool read_tile(const pf_box_walk *walk, const pf_box *box, int ranks, int64_t from,
                      uint8_t *to, pinfeed_error *err)
{
    const pf_tiling *tiling = walk->tiling;
    if (ranks == tiling->joined) {
        size_t size = box->element_size;
        for (int rank = 0; rank < ranks; rank++) {
            const pf_box_axis *axis = &box->axes[tiling->order[rank]];
            size += (size_t)((axis->length - 1) * axis->step.from);
        }
        return pf_storage_read(walk->bytes, (uint64_t)from, to, size, err);
    }
    int axis = tiling->order[ranks - 1];
    for (int64_t at = 0; at < box->axes[axis].length; at++) {
        if (!read_tile(walk, box, ranks - 1, from + at * box->axes[axis].step.from,
                       to + at * tiling->in_tile[axis], err))
            return false;
    }
    return true;
}

static void visit_lines(const pf_box_walk *walk, const pf_box *box, int ranks, const uint8_t *data,
                        pf_spot place, int64_t onward)
{
    int last = box->ndim - 1;
    if (ranks > 0 && walk->tiling->order[ranks - 1] == last)
        ranks--;
    if (ranks == 0) {
        const pf_box_axis *along = &box->axes[last];
        pf_line line = {data + place.from, along->length, along->step,
                        place.to,          place.cell,    onward};
        walk->visit(walk->context, &line);
        return;
    }
    const pf_box_axis *axis = &box->axes[walk->tiling->order[ranks - 1]];
    for (int64_t at = 0; at < axis->length; at++)
        visit_lines(walk, box, ranks - 1, data, advance(place, axis->step, at), axis->step.to);
}

bool pf_box_walk_run(const pf_box_walk *walk, pinfeed_error *err)
{
    const pf_tiling *tiling = walk->tiling;
    int ndim = tiling->box.ndim;
    int64_t end = pf_share(tiling->count, walk->slice + 1, walk->slices);
    for (int64_t number = pf_share(tiling->count, walk->slice, walk->slices); number < end;
         number++) {
        tile cut = tile_at(tiling, number);
        const uint8_t *data = walk->bytes->data;
        cut.corner.from += walk->origin;
        if (walk->bytes->in_file) {
            if (!read_tile(walk, &cut.box, ndim, cut.corner.from, walk->tile, err))
                return false;
            for (int axis = 0; axis < ndim; axis++)
                cut.box.axes[axis].step.from = tiling->in_tile[axis];
            cut.corner.from = 0;
            data = walk->tile;
        }
        visit_lines(walk, &cut.box, ndim, data, cut.corner, 0);
    }
    return true;
}
