/* The warp operations. As in Pillow, an output pixel whose middle falls outside the input gets the
 * fill, unblended, and a filter that reaches outside repeats the edge. */
#include <string.h>

#include "workers/transform/operation.h"

enum { BAND_ROWS = 16 };

#define PIXEL (INT64_C(1) << PF_POINT_BITS)

typedef struct span {
    int start, end;
} span;

/* The pixels of a line that the taps around these four coordinates touch. */
static span reach(const int64_t corners[4], int taps, int length)
{
    int64_t low = PF_MIN(PF_MIN(corners[0], corners[1]), PF_MIN(corners[2], corners[3]));
    int64_t high = PF_MAX(PF_MAX(corners[0], corners[1]), PF_MAX(corners[2], corners[3]));
    if (high < -pf_warp_slack(taps) || low >= length * PIXEL + pf_warp_slack(taps))
        return (span){0};
    int start = (int)(PF_MAX(low, 0) / PIXEL) - taps / 2;
    int end = (int)(high / PIXEL) + 1 + taps / 2;
    return (span){PF_MAX(start, 0), PF_MIN(end, length)};
}

static pf_rect needs(const pf_stage *stage)
{
    pf_rect view = stage->view.rect;
    int64_t xs[4], ys[4];
    for (int i = 0; i < 4; i++) {
        pf_point corner = pf_grid_point(&stage->warp.grid, view.x + i % 2 * (view.width - 1),
                                        view.y + i / 2 * (view.height - 1));
        xs[i] = corner.x;
        ys[i] = corner.y;
    }
    span columns = reach(xs, stage->warp.taps, stage->in_width);
    span rows = reach(ys, stage->warp.taps, stage->in_height);
    pf_rect rect = {columns.start, rows.start, columns.end - columns.start, rows.end - rows.start};
    return pf_rect_area(rect) ? rect : (pf_rect){0};
}

pf_grid pf_view_grid(const pf_stage *stage)
{
    const pf_view *view = &stage->view;
    pf_grid grid = stage->warp.grid;
    grid.origin = pf_grid_point(&grid, view->rect.x + (view->flip_x ? view->rect.width - 1 : 0),
                                view->rect.y + (view->flip_y ? view->rect.height - 1 : 0));
    grid.origin.x -= stage->in.x * PIXEL;
    grid.origin.y -= stage->in.y * PIXEL;
    if (view->flip_x)
        grid.across = (pf_point){-grid.across.x, -grid.across.y};
    if (view->flip_y)
        grid.down = (pf_point){-grid.down.x, -grid.down.y};
    return grid;
}

/* Keeps those i of `within` for which start + i * step lies from 0 up to `length`. */
static span clip(span within, int64_t start, int64_t step, int64_t length)
{
    int64_t last = length - 1;
    if (step < 0) {
        start = last - start;
        step = -step;
    }
    if (start > last || (start < 0 && step == 0))
        return (span){0};
    if (step == 0)
        return within;
    int64_t first = PF_MAX(start < 0 ? pf_div_up(-start, step) : 0, within.start);
    int64_t end = PF_MIN((last - start) / step + 1, within.end);
    return first < end ? (span){(int)first, (int)end} : (span){0};
}

/* Of a pixel of the view, in the whole output. */
static pf_vector middle_of(const pf_stage *stage, int x, int y)
{
    const pf_view *view = &stage->view;
    x = view->rect.x + (view->flip_x ? view->rect.width - 1 - x : x);
    y = view->rect.y + (view->flip_y ? view->rect.height - 1 - y : y);
    return (pf_vector){x + 0.5, y + 0.5};
}

static bool is_inside(const pf_stage *stage, pf_vector at)
{
    return at.x >= 0 && at.x < stage->in_width && at.y >= 0 && at.y < stage->in_height;
}

/* Whether the matrix itself takes the view's pixel onto the input. */
static bool lands_inside(const pf_stage *stage, int x, int y)
{
    pf_vector middle = middle_of(stage, x, y);
    return is_inside(stage, pf_matrix_apply(&stage->warp.matrix, middle.x, middle.y));
}

/* The part of row `y` that shows the input. */
static span shown(const pf_stage *stage, const pf_grid *grid, int y)
{
    if (!pf_rect_area(stage->in))
        return (span){0};
    int64_t slack = pf_warp_slack(stage->warp.taps);
    pf_point start = pf_grid_point(grid, 0, y);
    span part = {0, stage->view.rect.width};
    part = clip(part, start.x + slack, grid->across.x, stage->in.width * PIXEL + 2 * slack);
    part = clip(part, start.y + slack, grid->across.y, stage->in.height * PIXEL + 2 * slack);
    while (slack && part.start < part.end && !lands_inside(stage, part.start, y))
        part.start++;
    while (slack && part.start < part.end && !lands_inside(stage, part.end - 1, y))
        part.end--;
    return part;
}

/* The input is copied into a frame of taps / 2 repeated pixels, so that no tap needs a check. */
static size_t framed(const pf_stage *stage, int length)
{
    return (size_t)length + (size_t)(stage->warp.taps / 2 * 2);
}

static size_t framed_area(const pf_stage *stage)
{
    return framed(stage, stage->in.width) * framed(stage, stage->in.height);
}

/* The frame and the filter's half width all but cancel: this is where the first tap is in there. */
static pf_point first_tap(const pf_stage *stage, pf_point at)
{
    pf_point half = {PIXEL / 2, PIXEL / 2};
    return pf_point_step(at, half, stage->warp.taps > 1);
}

/* Fills in the frame around pixels of `size` bytes. */
static void repeat_edges(const pf_stage *stage, uint8_t *data, size_t size)
{
    size_t margin = stage->warp.taps / 2;
    size_t stride = framed(stage, stage->in.width) * size;
    uint8_t *top = data + margin * stride;
    uint8_t *bottom = top + (stage->in.height - 1) * stride;
    for (size_t i = 1; i <= margin; i++) {
        for (uint8_t *row = top; row <= bottom; row += stride) {
            uint8_t *left = row + margin * size;
            uint8_t *right = left + (stage->in.width - 1) * size;
            memcpy(left - i * size, left, size);
            memcpy(right + i * size, right, size);
        }
    }
    for (size_t i = 1; i <= margin; i++) {
        memcpy(top - i * stride, top, stride);
        memcpy(bottom + i * stride, bottom, stride);
    }
}

/* Of the first pixel of the input's row `y`, in pixels from the frame's corner. */
static size_t place_in_frame(const pf_stage *stage, int y)
{
    size_t margin = stage->warp.taps / 2;
    return (y + margin) * framed(stage, stage->in.width) + margin;
}

static size_t band_area(const pf_stage *stage)
{
    return (size_t)stage->view.rect.width * PF_MIN(stage->view.rect.height, BAND_ROWS);
}

static size_t scratch_size(const pf_stage *stage, int channels)
{
    if (stage->floats) /* the frame, a row, and three lists of its points */
        return pf_array_cost(framed_area(stage), channels * sizeof(float)) +
               pf_align(stage->view.rect.width, PF_BLOCK) * (channels + 3) * sizeof(float);
    return pf_arena_cost(framed_area(stage) * channels + PF_PADDING) +
           pf_array_cost(band_area(stage), channels);
}

static const uint8_t *pack_input(const pf_stage *stage, const pf_image *in, const pf_writer *out,
                                 pf_arena *scratch)
{
    if (!pf_rect_area(stage->in))
        return NULL;
    uint8_t *pixels = pf_must_take(scratch, framed_area(stage) * in->channels + PF_PADDING);
    pf_writer packer = {NULL,         in->width, 1,        PINFEED_U8,
                        PINFEED_NHWC, false,     out->ops, out->scratch};
    for (int y = 0; y < in->height; y++) {
        pf_image row = pf_image_crop(*in, (pf_rect){0, y, in->width, 1});
        packer.data = pixels + place_in_frame(stage, y) * in->channels;
        pf_write(&packer, 0, &row);
    }
    repeat_edges(stage, pixels, in->channels);
    return pixels;
}

static pf_warp_line start_lines(const pf_stage *stage, const pf_image *in, const pf_writer *out,
                                pf_arena *scratch)
{
    return (pf_warp_line){
        .pixels = pack_input(stage, in, out, scratch),
        .row_stride = (int)framed(stage, stage->in.width) * in->channels,
        .channels = in->channels,
        .taps = stage->warp.taps,
    };
}

static void apply(const pf_stage *stage, const pf_image *in, const pf_writer *out, pf_arena scratch)
{
    pf_warp_kernel *sample = pf_warp_kernel_for(out->ops->simd);
    pf_grid grid = pf_view_grid(stage);
    pf_warp_line line = start_lines(stage, in, out, &scratch);
    line.step = grid.across;
    uint8_t *planes = pf_must_take(&scratch, band_area(stage) * in->channels);
    for (int top = 0; top < out->height; top += BAND_ROWS) {
        int rows = PF_MIN(out->height - top, BAND_ROWS);
        pf_image band = pf_image_planar(planes, out->width, rows, in->channels);
        for (int c = 0; c < in->channels; c++)
            memset(planes + c * band.channel_stride, (int)stage->warp.fill[c], band.channel_stride);
        for (int y = 0; y < rows; y++) {
            span columns = shown(stage, &grid, top + y);
            line.start = first_tap(stage, pf_grid_point(&grid, columns.start, top + y));
            line.count = columns.end - columns.start;
            sample(planes + y * band.row_stride + columns.start, band.channel_stride, &line);
        }
        pf_write(out, top, &band);
    }
}

/* The points of a row are worked out once, for all its channels. */
typedef struct float_warper {
    const pf_stage *stage;
    const pf_float_kernels *kernels;
    pf_float_rows frame, row;
    int32_t *corners;
    float *across, *down;
} float_warper;

static float_warper start_floats(const pf_stage *stage, const pf_float_input *in, pf_arena *scratch)
{
    size_t area = framed_area(stage), width = stage->view.rect.width;
    float_warper work = {stage, in->kernels};
    work.frame = (pf_float_rows){pf_take_floats(scratch, area * stage->channels), (ptrdiff_t)area};
    work.row = pf_take_row(stage, scratch);
    work.corners = pf_must_take(scratch, width * sizeof *work.corners);
    work.across = pf_take_floats(scratch, width);
    work.down = pf_take_floats(scratch, width);
    for (int y = 0; y < stage->in.height; y++)
        pf_read_floats(
            in, y, (pf_float_rows){work.frame.data + place_in_frame(stage, y), work.frame.stride});
    for (int c = 0; c < stage->channels && pf_rect_area(stage->in); c++)
        repeat_edges(stage, (uint8_t *)(work.frame.data + c * area), sizeof(float));
    return work;
}

/* Of `line`, only the points count. */
static void sample_floats(const float_warper *work, span columns, pf_warp_line line)
{
    const pf_stage *stage = work->stage;
    int stride = (int)framed(stage, stage->in.width), count = columns.end - columns.start;
    for (int i = 0; i < count; i++) {
        pf_point at = pf_line_point(&line, i);
        work->corners[i] = (int32_t)((at.y >> PF_POINT_BITS) * stride + (at.x >> PF_POINT_BITS));
        work->across[i] = pf_fraction(at.x);
        work->down[i] = pf_fraction(at.y);
    }
    pf_float_points points = {count,         stage->warp.taps, stride,
                              work->corners, work->across,     work->down};
    for (int c = 0; c < stage->channels; c++)
        work->kernels->sample(work->row.data + c * work->row.stride + columns.start,
                              work->frame.data + c * work->frame.stride, &points);
}

static void apply_floats(const pf_stage *stage, const pf_float_input *in, const pf_writer *out,
                         pf_arena scratch)
{
    pf_grid grid = pf_view_grid(stage);
    float_warper work = start_floats(stage, in, &scratch);
    for (int y = 0; y < out->height; y++) {
        span columns = shown(stage, &grid, y);
        pf_point start = first_tap(stage, pf_grid_point(&grid, columns.start, y));
        pf_fill_floats(stage, out, work.row);
        sample_floats(&work, columns, (pf_warp_line){.start = start, .step = grid.across});
        pf_write_floats(out, y, work.row, stage->channels);
    }
}

const pf_operation pf_warp_operation = {needs, scratch_size, apply, apply_floats};

/* ---- Perspective: each point takes a division, and the whole input is needed ---- */

bool pf_project(const pf_stage *stage, int x, int y, pf_point *at)
{
    const pf_warp *warp = &stage->warp;
    pf_vector middle = middle_of(stage, x, y);
    pf_vector flat = pf_matrix_apply(&warp->matrix, middle.x, middle.y);
    double depth = warp->depth.x * middle.x + warp->depth.y * middle.y + 1;
    pf_vector point = {flat.x / depth, flat.y / depth};
    bool inside = is_inside(stage, point);
    *at =
        inside ? (pf_point){(int64_t)(point.x * PIXEL), (int64_t)(point.y * PIXEL)} : (pf_point){0};
    return inside;
}

static size_t perspective_scratch(const pf_stage *stage, int channels)
{
    return scratch_size(stage, channels) +
           2 * pf_array_cost(stage->view.rect.width, sizeof(int64_t));
}

/* Lists the first taps of the next run of row `y` that shows the input, from column `x` on. */
static span next_run(const pf_stage *stage, int x, int y, int64_t *xs, int64_t *ys)
{
    span run = {x, x};
    for (pf_point at; run.end < stage->view.rect.width; run.end++) {
        if (pf_project(stage, run.end, y, &at)) {
            at = first_tap(stage, at);
            *xs++ = at.x;
            *ys++ = at.y;
        } else if (run.start == run.end) {
            run.start++;
        } else {
            break;
        }
    }
    return run;
}

static void apply_perspective(const pf_stage *stage, const pf_image *in, const pf_writer *out,
                              pf_arena scratch)
{
    pf_warp_kernel *sample = pf_warp_kernel_for(out->ops->simd);
    pf_warp_line line = start_lines(stage, in, out, &scratch);
    int64_t *xs = pf_must_take(&scratch, out->width * sizeof *xs);
    int64_t *ys = pf_must_take(&scratch, out->width * sizeof *ys);
    line.xs = xs;
    line.ys = ys;
    uint8_t *planes = pf_must_take(&scratch, (size_t)out->width * in->channels);
    pf_image row = pf_image_planar(planes, out->width, 1, in->channels);
    for (int y = 0; y < out->height; y++) {
        for (int c = 0; c < in->channels; c++)
            memset(planes + c * row.channel_stride, (int)stage->warp.fill[c], out->width);
        for (span run = {0}; run.end < out->width;) {
            run = next_run(stage, run.end, y, xs, ys);
            line.count = run.end - run.start;
            sample(planes + run.start, row.channel_stride, &line);
        }
        pf_write(out, y, &row);
    }
}

static void apply_perspective_floats(const pf_stage *stage, const pf_float_input *in,
                                     const pf_writer *out, pf_arena scratch)
{
    float_warper work = start_floats(stage, in, &scratch);
    int64_t *xs = pf_must_take(&scratch, out->width * sizeof *xs);
    int64_t *ys = pf_must_take(&scratch, out->width * sizeof *ys);
    for (int y = 0; y < out->height; y++) {
        pf_fill_floats(stage, out, work.row);
        for (span run = {0}; run.end < out->width;) {
            run = next_run(stage, run.end, y, xs, ys);
            sample_floats(&work, run, (pf_warp_line){.xs = xs, .ys = ys});
        }
        pf_write_floats(out, y, work.row, stage->channels);
    }
}

const pf_operation pf_perspective_operation = {pf_needs_whole, perspective_scratch,
                                               apply_perspective, apply_perspective_floats};
