/* A Gaussian blur on floats. Input rows are blurred across into a ring that holds one output row's
 * taps. As in torchvision, the image is mirrored about its last pixels. */
#include "workers/transform/ops/filter.h"
#include "workers/transform/ops/gaussian.h"

enum { MOST_TAPS = 2 * PF_MAX_BLUR_RADIUS + 1 };

typedef struct blurrer {
    const pf_stage *stage;
    int radius_x, radius_y;
    size_t row, line; /* one channel's values: without the margins, and with them */
    float *lines, *ring;
} blurrer;

static blurrer size_buffers(const pf_stage *stage)
{
    blurrer work = {stage, stage->colour.filter.radius_x, stage->colour.filter.radius_y};
    work.row = pf_align(stage->view.rect.width, PF_BLOCK);
    work.line = pf_align(work.row + 2 * (size_t)work.radius_x, PF_BLOCK);
    return work;
}

static pf_rect needs(const pf_stage *stage)
{
    blurrer work = size_buffers(stage);
    return pf_grow_within(stage, stage->view.rect, work.radius_x, work.radius_y);
}

static size_t scratch_size(const pf_stage *stage, int channels)
{
    blurrer work = size_buffers(stage);
    return pf_array_cost(work.line + (2 * work.radius_y + 2) * work.row, channels * sizeof(float));
}

static int mirrored(int at, int length)
{
    return at < 0 ? -at : at >= length ? 2 * (length - 1) - at : at;
}

/* `y` is a row of the stage's whole input. */
static float *ring_row(const blurrer *work, int y)
{
    return work->ring + (size_t)(y % (2 * work->radius_y + 1)) * work->stage->channels * work->row;
}

static void enter_row(const blurrer *work, const pf_float_input *in, int y, const float *weights)
{
    const pf_stage *stage = work->stage;
    pf_rect view = stage->view.rect;
    int left = stage->in.x - (view.x - work->radius_x);
    int right = view.width + 2 * work->radius_x - left - stage->in.width;
    pf_read_floats(in, y - stage->in.y, (pf_float_rows){work->lines + left, (ptrdiff_t)work->line});
    for (int c = 0; c < stage->channels; c++) {
        float *line = work->lines + c * work->line;
        float *first = line + left, *last = first + stage->in.width - 1;
        for (int i = 1; i <= left; i++)
            first[-i] = first[i];
        for (int i = 1; i <= right; i++)
            last[i] = last[-i];
        const float *taps[MOST_TAPS];
        for (int tap = 0; tap <= 2 * work->radius_x; tap++)
            taps[tap] = line + tap;
        in->kernels->weigh(ring_row(work, y) + c * work->row, taps, weights, 2 * work->radius_x + 1,
                           work->row);
    }
}

static void blur(const pf_stage *stage, const pf_float_input *in, const pf_writer *out,
                 pf_arena scratch)
{
    blurrer work = size_buffers(stage);
    float across[MOST_TAPS], down[MOST_TAPS];
    pf_gaussian_weights(stage->colour.filter.amount, work.radius_x, across);
    pf_gaussian_weights(stage->colour.filter.amount, work.radius_y, down);
    size_t all = stage->channels * work.row;
    int count = 2 * work.radius_y + 1;
    work.lines = pf_take_floats(&scratch, stage->channels * work.line);
    work.ring = pf_take_floats(&scratch, count * all);
    float *result = pf_take_floats(&scratch, all);
    /* What is left over in a block is worked on too, and stray subnormals would be slow. */
    memset(work.lines, 0, stage->channels * work.line * sizeof(float));

    for (int y = 0, next = stage->in.y; y < out->height; y++) {
        int middle = stage->view.rect.y + y;
        for (; next <= PF_MIN(middle + work.radius_y, stage->in_height - 1); next++)
            enter_row(&work, in, next, across);
        const float *taps[MOST_TAPS];
        for (int tap = 0; tap < count; tap++)
            taps[tap] = ring_row(&work, mirrored(middle - work.radius_y + tap, stage->in_height));
        in->kernels->weigh(result, taps, down, count, all);
        pf_write_floats(out, y, (pf_float_rows){result, (ptrdiff_t)work.row}, stage->channels);
    }
}

const pf_operation pf_float_blur_operation = {
    needs, scratch_size, .apply_floats = blur, .moves_no_pixel = true, .symmetric = true,
};
