#include "workers/transform/wire.h"

#include "workers/codec/upright.h"
#include "workers/transform/operation.h"
#include "workers/transform/ops/taps.h"

int pf_wire_stages(const pf_draw *draw)
{
    return draw->stage_count > 0 && draw->stages->operation == &pf_resample_operation &&
           !draw->stages->floats;
}

static pf_axis axis_of(const pf_stage *stage, bool down)
{
    const pf_resample *how = &stage->resample;
    pf_view view = stage->view;
    if (down)
        return (pf_axis){how->filter, how->y,           stage->in_height,
                         view.rect.y, view.rect.height, view.flip_y};
    return (pf_axis){how->filter, how->x,          stage->in_width,
                     view.rect.x, view.rect.width, view.flip_x};
}

size_t pf_wire_scratch(const pf_decode_job *job, const pf_draw *draw)
{
    size_t size = pf_excerpt_scratch(job);
    if (size == 0 || !pf_wire_stages(draw))
        return size;
    pf_axis across = axis_of(draw->stages, false), down = axis_of(draw->stages, true);
    return pf_add(size, pf_add(pf_taps_scratch(&across), pf_taps_scratch(&down)));
}

/* The stored corner that ends up at the top left shows which axes are mirrored. */
static pf_wire_turn turn_of(int orientation, pf_view source)
{
    pf_rect corner =
        pf_stored_region((pf_rect){source.flip_x, source.flip_y, 1, 1}, orientation, 2, 2);
    return (pf_wire_turn){corner.x, corner.y, pf_orientation_transposes(orientation)};
}

static size_t firsts_size(const pf_weights *weights)
{
    return (size_t)weights->blocks * PF_BLOCK * sizeof *weights->first;
}

static size_t values_size(const pf_weights *weights)
{
    return (size_t)weights->blocks * weights->pairs * sizeof *weights->values;
}

/* Puts them at the end of a payload of `*size` bytes. */
static pf_wire_weights append_weights(const pf_weights *weights, size_t *size)
{
    size_t at = *size;
    *size += firsts_size(weights) + values_size(weights);
    return (pf_wire_weights){(uint32_t)at, (uint32_t)(at + firsts_size(weights)), weights->pairs};
}

static void add_resize(pf_wire_image *image, const pf_stage *stage, pf_arena *scratch, size_t *size)
{
    pf_axis across = axis_of(stage, false), down = axis_of(stage, true);
    image->weights[0] = pf_make_weights(&across, stage->in.x, scratch);
    image->weights[1] = pf_make_weights(&down, stage->in.y, scratch);
    pf_wire_row *row = &image->row;
    row->width = across.count;
    row->height = down.count;
    row->resizes = true;
    row->down_first = stage->resample.down_first;
    row->across = append_weights(&image->weights[0], size);
    row->down = append_weights(&image->weights[1], size);
}

/* Each part is as large as the most that a kernel puts there. */
static void plan_device_scratch(pf_wire_row *row, pf_rect region)
{
    const pf_wire_frame *frame = &row->frame;
    size_t mcus = pf_rect_area(frame->mcus);
    size_t coefficients = mcus * frame->mcu_blocks * 64 * sizeof(int16_t);
    size_t pixels = pf_rect_area(region) * sizeof(uint32_t);

    size_t segments = (size_t)row->scan.segment_count * PF_WIRE_SEGMENT_SIZE;
    size_t samples =
        mcus * (frame->luma_across * frame->luma_down * frame->luma_side * frame->luma_side +
                (frame->components - 1) * frame->chroma_side * frame->chroma_side);
    size_t half_resized =
        row->down_first ? (size_t)region.width * row->height : (size_t)row->width * region.height;
    half_resized *= row->resizes ? sizeof(uint32_t) : 0;

    size_t first = pf_align(PF_MAX(coefficients, pixels), PF_WIRE_SCRATCH_UNIT);
    size_t second = PF_MAX(segments, PF_MAX(samples, half_resized));
    row->second_scratch_at = (uint32_t)first;
    row->scratch_size = first + pf_align(second, PF_WIRE_SCRATCH_UNIT);
}

bool pf_wire_prepare(pf_wire_image *image, const pf_decode_job *job, const pf_draw *draw,
                     pf_simd simd)
{
    pf_arena scratch = job->scratch;
    if (!pf_excerpt_make(&image->excerpt, job, simd, &scratch))
        return false;
    image->used_table = image->excerpt.used_table;
    image->row = (pf_wire_row){
        .kind = PF_ROW_SCAN,
        .width = job->region.width,
        .height = job->region.height,
        .channels = job->channels,
        .scan = image->excerpt.scan,
        .frame = image->excerpt.frame,
        .turn = turn_of(job->header.orientation, draw->source),
    };
    size_t size = image->excerpt.size;
    if (pf_wire_stages(draw))
        add_resize(image, draw->stages, &scratch, &size);
    image->row.payload_size = (uint32_t)size;
    plan_device_scratch(&image->row, job->region);
    return size <= PF_WIRE_MOST_BYTES && image->row.scratch_size <= PF_WIRE_MOST_BYTES;
}

static void write_weights(const pf_weights *weights, pf_wire_weights places, uint8_t *payload)
{
    memcpy(payload + places.first_at, weights->first, firsts_size(weights));
    memcpy(payload + places.values_at, weights->values, values_size(weights));
}

pf_wire_row pf_wire_write(const pf_wire_image *image, uint8_t *payloads, size_t at)
{
    pf_wire_row row = image->row;
    row.payload_at = at;
    pf_excerpt_write(&image->excerpt, payloads + at);
    if (row.resizes) {
        write_weights(&image->weights[0], row.across, payloads + at);
        write_weights(&image->weights[1], row.down, payloads + at);
    }
    return row;
}
