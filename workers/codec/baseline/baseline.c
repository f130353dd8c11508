#include "workers/codec/baseline/baseline.h"

#include "workers/codec/baseline/full_walk.h"
#include "workers/codec/baseline/rows.h"

typedef struct decoder_state {
    pf_frame frame;
    pf_seek_plan plan; /* of the table to record */
    bool draws;        /* the region is not empty */
    pf_canvas canvas;

    pf_scan scan;
    pf_codebook *book;
    pf_seek_point *starts; /* of each row of MCUs that the canvas needs */
    int row_count;
} decoder_state;

/* Works out all that follows from the header. */
static bool plan(const pf_visit *visit, decoder_state *decoder)
{
    if (!pf_frame_parse(visit->file, &decoder->frame))
        return false;
    decoder->plan =
        visit->record ? pf_seek_plan_for(visit->file, &decoder->frame) : (pf_seek_plan){0};
    decoder->draws = visit->region.width > 0 && visit->region.height > 0;
    decoder->row_count = 0;
    if (decoder->draws) {
        pf_canvas_lay_out(&decoder->canvas, &decoder->frame, visit->shrink, visit->region);
        decoder->row_count = decoder->canvas.mcus.height;
    }
    return true;
}

static size_t starts_size(const decoder_state *decoder)
{
    return (size_t)decoder->row_count * sizeof(pf_seek_point);
}

static size_t scratch_size(const decoder_state *decoder)
{
    size_t drawing =
        decoder->draws ? pf_arena_cost(sizeof(pf_lanes)) + pf_canvas_scratch(&decoder->canvas) : 0;
    return pf_arena_cost(sizeof(pf_codebook)) + pf_arena_cost(starts_size(decoder)) +
           pf_scan_scratch(&decoder->frame) + pf_arena_cost(decoder->plan.size + PF_PADDING) +
           PF_MAX(pf_full_walk_scratch(&decoder->frame), drawing);
}

static size_t scratch_for(const pf_visit *visit)
{
    decoder_state decoder;
    return plan(visit, &decoder) ? scratch_size(&decoder) : 0;
}

static int first_mcu_of(const decoder_state *decoder, int row)
{
    pf_rect mcus = decoder->canvas.mcus;
    return (mcus.y + row) * decoder->frame.mcu_columns + mcus.x;
}

static void find_starts_in_table(decoder_state *decoder, pf_bytes table)
{
    for (int row = 0; row < decoder->row_count; row++)
        decoder->starts[row] =
            pf_seek_find(table, &decoder->frame, &decoder->scan, first_mcu_of(decoder, row));
}

static bool find_starts_by_walking(decoder_state *decoder, uint8_t *new_table, pf_simd simd,
                                   pf_arena scratch)
{
    for (int row = 0; row < decoder->row_count; row++)
        decoder->starts[row].mcu = first_mcu_of(decoder, row);
    pf_full_walk walk = {&decoder->frame,    &decoder->scan, decoder->book,        decoder->starts,
                         decoder->row_count, new_table,      decoder->plan.spacing};
    return pf_full_walk_run(&walk, simd, scratch);
}

static bool decode(pf_visit *visit, pf_simd simd)
{
    decoder_state decoder;
    pf_arena scratch = visit->scratch;
    if (!plan(visit, &decoder) || scratch.left < scratch_size(&decoder))
        return false;
    decoder.book = pf_arena_take(&scratch, sizeof(pf_codebook));
    decoder.starts = pf_arena_take(&scratch, starts_size(&decoder));
    uint8_t *new_table = pf_arena_take(&scratch, decoder.plan.size + PF_PADDING);

    bool table_serves = pf_seek_serves(visit->table, visit->file, &decoder.frame);
    if (!pf_scan_read(&decoder.frame, simd, &scratch, &decoder.scan) ||
        !pf_codebook_init(decoder.book, &decoder.frame))
        return false;
    if (table_serves)
        find_starts_in_table(&decoder, visit->table);
    else if (!find_starts_by_walking(&decoder, new_table, simd, scratch))
        return false;

    if (decoder.draws) {
        pf_lanes *lanes = pf_arena_take(&scratch, sizeof *lanes);
        pf_lanes_init(lanes, decoder.book, &decoder.scan, simd);
        pf_canvas_init(&decoder.canvas, visit->prefers_planes, simd, &scratch);
        if (!pf_rows_decode(&decoder.scan, decoder.starts, lanes, &decoder.canvas))
            return false;
        visit->pixels = pf_canvas_image(&decoder.canvas);
    }
    if (!table_serves && decoder.plan.size > 0) {
        pf_seek_seal(new_table, decoder.plan, visit->file);
        visit->new_table = (pf_bytes){new_table, decoder.plan.size};
    }
    visit->used_table = table_serves;
    return true;
}

const pf_jpeg_decoder pf_baseline_decoder = {scratch_for, decode};
