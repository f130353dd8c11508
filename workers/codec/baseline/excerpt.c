#include "workers/codec/baseline/excerpt.h"

#include "workers/codec/baseline/seek.h"
#include "workers/codec/jpeg/canvas.h"
#include "workers/codec/jpeg/huffman.h"
#include "workers/codec/upright.h"

enum {
    LONGEST_SCAN = 16 << 20, /* bounds the time that one block of threads can take */

    /* Shorter segments would give more threads work, but too few would fall into step. */
    LEAST_SEGMENT_BITS = 2048,
    LEAST_SEGMENT_MCUS = 4,
    MOST_SEGMENT_BITS = 16384, /* so that one thread is never left with a scan full of rubbish */
};

static bool parse(const pf_decode_job *job, pf_frame *frame)
{
    return job->header.format == PF_FORMAT_JPEG && job->header.seekable && job->region.width > 0 &&
           job->region.height > 0 && pf_frame_parse(job->file, frame) &&
           frame->scan.size <= LONGEST_SCAN;
}

/* There is one for each restart, and for each point of the table. */
static size_t runs_size(const pf_frame *frame, pf_bytes table)
{
    size_t points = pf_div_up(frame->mcu_count, frame->interval) + table.size / PF_SEEK_POINT_SIZE;
    return PF_MIN(points, (size_t)frame->mcu_count) * sizeof(pf_wire_run);
}

static size_t pieces_size(const pf_frame *frame)
{
    return (size_t)pf_frame_mcu_rows(frame) * sizeof(pf_bytes);
}

size_t pf_excerpt_scratch(const pf_decode_job *job)
{
    pf_frame frame;
    if (!parse(job, &frame))
        return 0;
    return pf_scan_scratch(&frame) + pf_arena_cost(runs_size(&frame, job->table)) +
           pf_arena_cost(pieces_size(&frame));
}

static bool codes_are_valid(const pf_frame *frame)
{
    for (int i = 0; i < frame->component_count; i++) {
        if (!pf_code_is_valid(frame->components[i].dc_code, true) ||
            !pf_code_is_valid(frame->components[i].ac_code, false))
            return false;
    }
    return true;
}

static pf_wire_frame describe(const pf_frame *frame, const pf_decode_job *job)
{
    pf_rect region =
        pf_stored_region(job->region, job->header.orientation, pf_shrunk(frame->width, job->shrink),
                         pf_shrunk(frame->height, job->shrink));
    pf_canvas canvas;
    pf_canvas_lay_out(&canvas, frame, job->shrink, region);
    return (pf_wire_frame){
        .components = frame->component_count,
        .luma_across = frame->luma_across,
        .luma_down = frame->luma_down,
        .mcu_blocks = frame->mcu_blocks,
        .mcu_columns = frame->mcu_columns,
        .region = region,
        .mcus = canvas.mcus,
        .luma_side = canvas.planes[0].block_side,
        .chroma_side = canvas.planes[frame->component_count - 1].block_side,
        .chroma_width = canvas.chroma_width,
        .chroma_height = canvas.chroma_height,
        .widen = canvas.widen,
        .heighten = canvas.heighten,
        .smooth = canvas.smooth,
    };
}

/* Goes through the scan once, from one seek point to the next. */
typedef struct cutter {
    pf_excerpt *excerpt;
    const pf_scan *scan;
    pf_bytes table;
    pf_seek_point next; /* where the last run's bits end */
    uint32_t left_out;  /* the bytes before the last piece that do not cross */
} cutter;

/* Makes the bits from `start` to `end` cross. */
static void add_bits(cutter *cut, uint32_t start, uint32_t end)
{
    pf_excerpt *excerpt = cut->excerpt;
    uint32_t covered = excerpt->piece_count ? (cut->next.position + 7) / 8 : 0;
    if (excerpt->piece_count == 0 || start / 8 > covered) {
        excerpt->pieces[excerpt->piece_count++].data = cut->scan->data + start / 8;
        cut->left_out += start / 8 - covered;
    }
    pf_bytes *piece = &excerpt->pieces[excerpt->piece_count - 1];
    piece->size = (size_t)(cut->scan->data + (end + 7) / 8 - piece->data);
}

/* Adds the run that holds `mcu`. False for a forged table whose points are out of order. */
static bool add_run(cutter *cut, int mcu)
{
    const pf_frame *frame = &cut->excerpt->file;
    pf_wire_scan *wire = &cut->excerpt->scan;
    pf_seek_point start =
        mcu == cut->next.mcu ? cut->next : pf_seek_find(cut->table, frame, cut->scan, mcu);
    pf_seek_point end = pf_seek_after(cut->table, frame, cut->scan, mcu);
    if (start.position < cut->next.position || end.position < start.position ||
        end.position > cut->scan->end)
        return false;
    add_bits(cut, start.position, end.position);
    cut->next = end;
    cut->excerpt->runs[wire->run_count++] = (pf_wire_run){
        .mcu = start.mcu,
        .position = start.position - 8 * cut->left_out,
        .limit = end.position - 8 * cut->left_out,
        .first_segment = wire->segment_count,
        .dc = {(int16_t)start.dc[0], (int16_t)start.dc[1], (int16_t)start.dc[2]},
    };
    wire->segment_count += PF_MAX((int)(end.position - start.position) / wire->segment_bits, 1);
    return true;
}

static bool cut_runs(pf_excerpt *excerpt, const pf_scan *scan, pf_bytes table)
{
    pf_wire_scan *wire = &excerpt->scan;
    uint32_t mcu_bits = scan->end / excerpt->file.mcu_count;
    wire->segment_bits =
        (int32_t)PF_CLAMP(mcu_bits * LEAST_SEGMENT_MCUS, LEAST_SEGMENT_BITS, MOST_SEGMENT_BITS);

    cutter cut = {excerpt, scan, table};
    pf_rect mcus = excerpt->frame.mcus;
    for (int row = mcus.y; row < mcus.y + mcus.height; row++) {
        int first = row * excerpt->file.mcu_columns + mcus.x;
        for (int mcu = first; mcu < first + mcus.width; mcu = cut.next.mcu) {
            if (mcu >= cut.next.mcu && !add_run(&cut, mcu))
                return false;
            excerpt->runs[wire->run_count - 1].end_mcu = PF_MIN(cut.next.mcu, first + mcus.width);
        }
    }

    size_t bytes = (cut.next.position + 7) / 8 - cut.left_out;
    wire->runs_at = sizeof(pf_wire_tables);
    wire->words_at = pf_align(wire->runs_at + wire->run_count * sizeof(pf_wire_run), PF_WIRE_ALIGN);
    excerpt->size = wire->words_at + pf_align(bytes + 1, PF_WIRE_ALIGN); /* at least one word */
    wire->word_count = (int32_t)((excerpt->size - wire->words_at) / sizeof(uint32_t));
    return true;
}

bool pf_excerpt_make(pf_excerpt *excerpt, const pf_decode_job *job, pf_simd simd, pf_arena *scratch)
{
    *excerpt = (pf_excerpt){0};
    const pf_frame *frame = &excerpt->file;
    pf_scan scan;
    if (!parse(job, &excerpt->file) || !codes_are_valid(frame) ||
        !pf_scan_read(frame, simd, scratch, &scan))
        return false;
    excerpt->frame = describe(frame, job);
    excerpt->used_table = pf_seek_serves(job->table, job->file, frame);
    excerpt->runs = pf_arena_take(scratch, runs_size(frame, job->table));
    excerpt->pieces = pf_arena_take(scratch, pieces_size(frame));
    return excerpt->runs && excerpt->pieces &&
           cut_runs(excerpt, &scan, excerpt->used_table ? job->table : (pf_bytes){0});
}

static void write_tables(const pf_frame *frame, pf_wire_tables *tables)
{
    *tables = (pf_wire_tables){0};
    memcpy(tables->places, pf_idct_places, sizeof tables->places);
    for (int i = 0; i < frame->component_count; i++) {
        const pf_component *component = &frame->components[i];
        memcpy(&tables->codes[2 * i], component->dc_code, pf_code_spec_size(component->dc_code));
        memcpy(&tables->codes[2 * i + 1], component->ac_code,
               pf_code_spec_size(component->ac_code));
        for (int index = 0; index < 64; index++)
            tables->steps[i][pf_idct_places[index]] =
                (uint16_t)pf_frame_quant_step(component, index);
    }
}

void pf_excerpt_write(const pf_excerpt *excerpt, uint8_t *payload)
{
    const pf_wire_scan *scan = &excerpt->scan;
    write_tables(&excerpt->file, (pf_wire_tables *)payload);
    memcpy(payload + scan->runs_at, excerpt->runs, scan->run_count * sizeof(pf_wire_run));
    uint8_t *out = payload + scan->words_at;
    for (int i = 0; i < excerpt->piece_count; i++)
        out = mempcpy(out, excerpt->pieces[i].data, excerpt->pieces[i].size);
    memset(out, 0, (size_t)(payload + excerpt->size - out));
}
