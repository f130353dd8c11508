/* The resize operation on floats, with nothing rounded or clamped. Input rows are resized across,
 * PF_ACROSS_ROWS at a time, into a ring that holds one output row's taps. */
#include "workers/transform/ops/float_resample.h"

/* The buffers between the kernels, in values. Each has a plane for each channel. */
typedef struct buffers {
    size_t in_row, out_row; /* one channel's */
    size_t work;
    int taps, ring_rows; /* the second is a power of two */
} buffers;

static buffers size_buffers(const pf_stage *stage, const pf_axis *columns, const pf_axis *rows)
{
    buffers sizes = {
        .in_row = pf_align(stage->in.width, PF_BLOCK),
        .out_row = pf_align(columns->count, PF_BLOCK),
        .work = pf_across_room(stage->in.width, pf_tap_count(columns)),
        .taps = pf_tap_count(rows),
        .ring_rows = PF_ACROSS_ROWS,
    };
    while (sizes.ring_rows < sizes.taps + PF_ACROSS_ROWS - 1)
        sizes.ring_rows *= 2;
    return sizes;
}

size_t pf_float_resample_scratch(const pf_stage *stage, const pf_axis *columns, const pf_axis *rows)
{
    buffers sizes = size_buffers(stage, columns, rows);
    size_t plane = PF_ACROSS_ROWS * sizes.in_row + (sizes.ring_rows + (size_t)1) * sizes.out_row;
    size_t values = pf_add(pf_mul(plane, stage->channels), sizes.work);
    size_t lists = pf_array_cost(sizes.taps, sizeof(float *)) +
                   pf_array_cost(sizes.taps, sizeof(float)) + PF_ARENA_ALIGN;
    return pf_add(pf_array_cost(values, sizeof(float)), lists);
}

typedef struct resizer {
    const pf_float_input *in;
    buffers sizes;
    pf_float_resize across;
    pf_taps down;
    float *band, *ring, *result;
    const float **taps;
    float *weights;
} resizer;

static float *ring_row(const resizer *work, int c, int y)
{
    size_t row = (size_t)c * work->sizes.ring_rows + (y & (work->sizes.ring_rows - 1));
    return work->ring + row * work->sizes.out_row;
}

static void enter_band(const resizer *work, int top)
{
    const pf_image *image = &work->in->image;
    ptrdiff_t in_row = (ptrdiff_t)work->sizes.in_row, plane = PF_ACROSS_ROWS * in_row;
    for (int i = 0; i < PF_ACROSS_ROWS; i++)
        pf_read_floats(work->in, PF_MIN(top + i, image->height - 1),
                       (pf_float_rows){work->band + i * in_row, plane});
    for (int c = 0; c < image->channels; c++)
        work->in->kernels->across(
            (pf_float_rows){ring_row(work, c, top), (ptrdiff_t)work->sizes.out_row},
            (pf_float_rows){work->band + c * plane, in_row}, &work->across);
}

static int input_row(const resizer *work, int y, int tap)
{
    return PF_CLAMP(work->down.first[y] + tap, 0, work->in->image.height - 1);
}

static void pass_down(const resizer *work, int y)
{
    int count = 0;
    for (int tap = 0; tap < work->down.count; tap++) {
        work->taps[count] = ring_row(work, 0, input_row(work, y, tap));
        work->weights[count] = pf_tap_weight(&work->down, y, tap);
        count += work->weights[count] != 0;
    }
    size_t length = work->sizes.out_row;
    for (int c = 0; c < work->in->image.channels; c++) {
        for (int tap = 0; c > 0 && tap < count; tap++)
            work->taps[tap] += work->sizes.ring_rows * length;
        work->in->kernels->weigh(work->result + c * length, work->taps, work->weights, count,
                                 length);
    }
}

void pf_float_resample(const pf_stage *stage, const pf_axis *columns, const pf_axis *rows,
                       const pf_float_input *in, const pf_writer *out, pf_arena scratch)
{
    buffers sizes = size_buffers(stage, columns, rows);
    size_t channels = stage->channels;
    resizer work = {in, sizes, {.length = stage->in.width, .count = (int)sizes.out_row}};
    work.across.taps = pf_make_taps(columns, stage->in.x, &scratch);
    work.down = pf_make_taps(rows, stage->in.y, &scratch);
    work.across.work = pf_take_floats(&scratch, sizes.work);
    work.band = pf_take_floats(&scratch, channels * PF_ACROSS_ROWS * sizes.in_row);
    work.ring = pf_take_floats(&scratch, channels * sizes.ring_rows * sizes.out_row);
    work.result = pf_take_floats(&scratch, channels * sizes.out_row);
    work.weights = pf_take_floats(&scratch, sizes.taps);
    work.taps = pf_must_take(&scratch, sizes.taps * sizeof *work.taps);

    for (int y = 0, next = 0; y < out->height; y++) {
        next = PF_MAX(next, input_row(&work, y, 0) / PF_ACROSS_ROWS * PF_ACROSS_ROWS);
        for (; next <= input_row(&work, y, sizes.taps - 1); next += PF_ACROSS_ROWS)
            enter_band(&work, next);
        pass_down(&work, y);
        pf_write_floats(out, stage->view.flip_y ? out->height - 1 - y : y,
                        (pf_float_rows){work.result, (ptrdiff_t)sizes.out_row}, stage->channels);
    }
}
