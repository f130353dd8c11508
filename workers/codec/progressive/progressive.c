#include "workers/codec/progressive/progressive.h"

#include "workers/codec/format.h"
#include "workers/codec/progressive/sweep.h"

/* A table's size depends on the scans, so this is room for the largest. */
static size_t table_room(const pf_visit *visit)
{
    return visit->record ? pf_seal_budget(visit->file) + PF_PADDING : 0;
}

static size_t scratch_for(const pf_visit *visit)
{
    pf_frame frame;
    if (!pf_script_read_frame(visit->file, &frame))
        return 0;
    size_t size =
        pf_script_scratch(&frame) + pf_arena_cost(table_room(visit)) + pf_sweep_scratch(&frame);
    if (pf_rect_is_empty(visit->region))
        return size;
    pf_canvas canvas;
    pf_canvas_lay_out(&canvas, &frame, visit->shrink, visit->region);
    return size + pf_canvas_scratch(&canvas);
}

/* Has the sweep use the visit's table, or else record one if that is wanted. */
static void choose_table(const pf_visit *visit, pf_arena *scratch, pf_sweep *sweep)
{
    if (pf_grid_read(visit->table, sweep->script, visit->file, &sweep->grid)) {
        sweep->table = visit->table.data;
        return;
    }
    sweep->grid = pf_grid_plan(sweep->script, visit->file);
    if (visit->record && sweep->grid.size > 0) {
        sweep->new_table = pf_arena_take(scratch, table_room(visit));
        memset(sweep->new_table, 0, table_room(visit));
    }
}

static bool decode(pf_visit *visit, pf_simd simd)
{
    size_t needed = scratch_for(visit);
    pf_arena scratch = visit->scratch;
    pf_script script;
    if (needed == 0 || scratch.left < needed ||
        !pf_script_read(visit->file, simd, &scratch, &script))
        return false;
    pf_sweep sweep = {&script};
    choose_table(visit, &scratch, &sweep);
    pf_canvas canvas;
    if (!pf_rect_is_empty(visit->region)) {
        pf_canvas_lay_out(&canvas, &script.frame, visit->shrink, visit->region);
        pf_canvas_init(&canvas, visit->prefers_planes, simd, &scratch);
        sweep.canvas = &canvas;
    }
    if (!pf_sweep_run(&sweep, simd, scratch))
        return false;

    if (sweep.canvas)
        visit->pixels = pf_canvas_image(&canvas);
    if (sweep.new_table) {
        pf_grid_seal(&sweep.grid, sweep.new_table, visit->file);
        visit->new_table = (pf_bytes){sweep.new_table, sweep.grid.size};
    }
    visit->used_table = sweep.table != NULL;
    return true;
}

const pf_jpeg_decoder pf_progressive_decoder = {scratch_for, decode};
