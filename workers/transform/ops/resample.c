/* The resize operation. Input rows enter a ring that holds one output row's taps, and each output
 * row is written as soon as it is made. So the work stays in the first-level cache, and overlaps
 * the stores to memory. The pass across comes on the way into the ring, or on the way out. */
#include "workers/transform/ops/float_resample.h"

enum { PREFETCH_ROWS = 3, CACHE_LINE = 64 };

static pf_axis columns_of(const pf_stage *stage)
{
    const pf_view *view = &stage->view;
    return (pf_axis){stage->resample.filter, stage->resample.x, stage->in_width,
                     view->rect.x,           view->rect.width,  view->flip_x};
}

/* Never flipped: the ring needs the rows in order, so they are flipped as they are written. */
static pf_axis rows_of(const pf_stage *stage)
{
    return (pf_axis){stage->resample.filter, stage->resample.y, stage->in_height,
                     stage->view.rect.y, stage->view.rect.height};
}

static int output_row(const pf_stage *stage, int y)
{
    return stage->view.flip_y ? stage->view.rect.height - 1 - y : y;
}

static pf_rect needs(const pf_stage *stage)
{
    pf_axis columns = columns_of(stage);
    pf_axis rows = rows_of(stage);
    pf_rect rect;
    pf_axis_needs(&columns, &rect.x, &rect.width);
    pf_axis_needs(&rows, &rect.y, &rect.height);
    return rect;
}

/* The buffers between the kernels, in values. */
typedef struct buffers {
    size_t margin;              /* on either side of an input row, for the taps outside it */
    size_t in_plane, out_plane; /* one channel of a row, before and after the pass across */
    size_t in_row, out_row;     /* all channels */
    size_t ring_row;
    int ring_rows; /* a power of two */
} buffers;

static buffers size_buffers(const pf_stage *stage, int channels)
{
    pf_axis columns = columns_of(stage);
    pf_axis rows = rows_of(stage);
    buffers sizes = {.margin = pf_align(pf_tap_count(&columns) + 1, PF_BLOCK), .ring_rows = 2};
    sizes.in_plane = pf_align(stage->in.width + 2 * sizes.margin, PF_BLOCK);
    sizes.out_plane = pf_align(columns.count, PF_BLOCK);
    sizes.in_row = pf_align(sizes.in_plane * channels, PF_DOWN_UNIT);
    sizes.out_row = pf_align(sizes.out_plane * channels, PF_DOWN_UNIT);
    sizes.ring_row = stage->resample.down_first ? sizes.in_row : sizes.out_row;
    for (int taps = pf_tap_count(&rows); sizes.ring_rows < taps;)
        sizes.ring_rows *= 2;
    return sizes;
}

static size_t bytes_size(const pf_axis *axis)
{
    return pf_array_cost(pf_div_up(axis->count, PF_BLOCK), sizeof(pf_byte_block));
}

static size_t scratch_size(const pf_stage *stage, int channels)
{
    pf_axis columns = columns_of(stage);
    pf_axis rows = rows_of(stage);
    buffers sizes = size_buffers(stage, channels);
    size_t total = pf_add(pf_taps_scratch(&columns), pf_taps_scratch(&rows));
    if (stage->floats)
        return pf_add(total, pf_float_resample_scratch(stage, &columns, &rows));
    total = pf_add(total, pf_add(bytes_size(&columns), bytes_size(&rows)));
    total = pf_add(total, sizes.in_row + PF_ACROSS_SLACK + sizes.out_row);
    total = pf_add(total, pf_array_cost(sizes.ring_rows, sizes.ring_row));
    return pf_add(total, pf_array_cost(sizes.ring_rows, sizeof(uint8_t *)));
}

typedef struct resizer {
    const pf_pixel_ops *ops;
    const pf_image *in;
    buffers sizes;
    pf_weights across, down;
    uint8_t *line; /* what the pass across reads */
    int line_y;    /* the input row that is there, if that pass is the first */
    uint8_t *ring;
    const uint8_t **taps;
} resizer;

static uint8_t *ring_row(const resizer *work, int y)
{
    return work->ring + (y & (work->sizes.ring_rows - 1)) * work->sizes.ring_row;
}

static void split_row(const resizer *work, uint8_t *to, int y)
{
    const pf_image *in = work->in;
    pf_image row = pf_image_crop(*in, (pf_rect){0, y, in->width, 1});
    pf_planes planes = {to + work->sizes.margin, 0, work->sizes.in_plane};
    pf_to_planes(work->ops->convert, &planes, &row);

    /* A cached image is in memory, and its crop's rows are too short for the CPU to foresee. */
    if (y + PREFETCH_ROWS < in->height && in->pixel_stride == in->channels) {
        const uint8_t *ahead = row.data + PREFETCH_ROWS * row.row_stride;
        for (int at = 0; at < row.width * row.channels; at += CACHE_LINE)
            __builtin_prefetch(ahead + at, 0, 2);
    }
}

static void pass_across(const resizer *work, uint8_t *to)
{
    work->ops->resize->across(to, work->line + work->sizes.margin, work->sizes.in_plane,
                              work->in->channels, &work->across);
}

static void pass_down(const resizer *work, uint8_t *to, int y)
{
    for (int tap = 0; tap < 2 * work->down.pairs; tap++)
        work->taps[tap] = ring_row(work, work->down.first[y] + tap);
    work->ops->resize->down(to, work->taps, work->sizes.ring_row, &work->down, y);
}

/* Planes need no copy, but for the first and last rows: the pass across reads beyond a row's ends,
 * and that must stay within the image. What it finds there weighs nothing. */
static bool serves_in_place(const resizer *work, int y)
{
    const pf_image *in = work->in;
    ptrdiff_t margin = (ptrdiff_t)work->sizes.margin;
    return in->pixel_stride == 1 && y * in->row_stride >= margin &&
           (in->height - 1 - y) * in->row_stride >= margin + PF_ACROSS_SLACK;
}

static void enter_resized(resizer *work, int y)
{
    const pf_image *in = work->in;
    if (serves_in_place(work, y)) {
        work->ops->resize->across(ring_row(work, y), in->data + y * in->row_stride,
                                  in->channel_stride, in->channels, &work->across);
        return;
    }
    if (work->line_y != y)
        split_row(work, work->line, y);
    pass_across(work, ring_row(work, y));
    /* Stores finish in order, so the next line's must not queue behind the output's. */
    if (y + 1 < in->height)
        split_row(work, work->line, work->line_y = y + 1);
}

static pf_weights weights_for(const pf_resize_kernels *kernels, const pf_axis *axis,
                              int first_needed, pf_arena *scratch)
{
    pf_weights weights = pf_make_weights(axis, first_needed, scratch);
    if (kernels->add_bytes)
        kernels->add_bytes(&weights, pf_must_take(scratch, bytes_size(axis)));
    return weights;
}

static void apply(const pf_stage *stage, const pf_image *in, const pf_writer *out, pf_arena scratch)
{
    pf_axis columns = columns_of(stage);
    pf_axis rows = rows_of(stage);
    buffers sizes = size_buffers(stage, in->channels);
    resizer work = {out->ops, in, sizes, .line_y = -1};
    work.across = weights_for(out->ops->resize, &columns, stage->in.x, &scratch);
    work.down = weights_for(out->ops->resize, &rows, stage->in.y, &scratch);
    work.line = pf_must_take(&scratch, sizes.in_row + PF_ACROSS_SLACK);
    work.ring = pf_must_take(&scratch, sizes.ring_rows * sizes.ring_row);
    work.taps = pf_must_take(&scratch, sizes.ring_rows * sizeof *work.taps);
    uint8_t *result = pf_must_take(&scratch, sizes.out_row);
    pf_image out_row = {result, out->width, 1, in->channels, 0, 1, sizes.out_plane};

    int tap_count = pf_tap_count(&rows);
    int next = 0;
    for (int y = 0; y < out->height; y++) {
        int end = PF_MIN(work.down.first[y] + tap_count, in->height);
        next = PF_MAX(next, work.down.first[y]);
        if (stage->resample.down_first) {
            for (; next < end; next++)
                split_row(&work, ring_row(&work, next), next);
            pass_down(&work, work.line, y);
            pass_across(&work, result);
        } else {
            for (; next < end; next++)
                enter_resized(&work, next);
            pass_down(&work, result, y);
        }
        pf_write(out, output_row(stage, y), &out_row);
    }
}

static void apply_floats(const pf_stage *stage, const pf_float_input *in, const pf_writer *out,
                         pf_arena scratch)
{
    pf_axis columns = columns_of(stage);
    pf_axis rows = rows_of(stage);
    pf_float_resample(stage, &columns, &rows, in, out, scratch);
}

const pf_operation pf_resample_operation = {needs, scratch_size, apply, apply_floats};
