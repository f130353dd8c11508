/* The padding operation. */
#include "workers/transform/operation.h"

/* The pixel that position `at` repeats, on a line of `length` that is extended without end. */
static int fold(int at, int length, pf_border border)
{
    if ((at >= 0 && at < length) || border == PF_BORDER_CONSTANT)
        return at;
    if (border == PF_BORDER_EDGE || length == 1)
        return at < 0 ? 0 : length - 1;
    int repeats_edge = border == PF_BORDER_SYMMETRIC;
    int period = 2 * (length - 1 + repeats_edge);
    int phase = (at % period + period) % period;
    return phase < length ? phase : period - repeats_edge - phase;
}

/* Narrows `count` positions from `start` to the range of the pixels that they show. */
static void narrow(int *start, int *count, int length, pf_border border)
{
    int low = *start;
    int high = *start + *count - 1;
    if (border == PF_BORDER_CONSTANT) {
        low = PF_MAX(low, 0);
        high = PF_MIN(high, length - 1);
    } else {
        low = high = fold(low, length, border);
        for (int i = 1; i < *count; i++) {
            int pixel = fold(*start + i, length, border);
            low = PF_MIN(low, pixel);
            high = PF_MAX(high, pixel);
        }
    }
    *start = low;
    *count = PF_MAX(high - low + 1, 0);
}

static pf_rect needs(const pf_stage *stage)
{
    pf_rect rect = stage->view.rect;
    narrow(&rect.x, &rect.width, stage->in_width, stage->pad.border);
    narrow(&rect.y, &rect.height, stage->in_height, stage->pad.border);
    return pf_rect_area(rect) ? rect : (pf_rect){0};
}

int pf_pad_column(const pf_stage *stage, int x)
{
    pf_rect rect = stage->view.rect;
    x = stage->view.flip_x ? rect.width - 1 - x : x;
    return fold(rect.x + x, stage->in_width, stage->pad.border) - stage->in.x;
}

int pf_pad_row(const pf_stage *stage, int y)
{
    pf_rect rect = stage->view.rect;
    y = stage->view.flip_y ? rect.height - 1 - y : y;
    return fold(rect.y + y, stage->in_height, stage->pad.border) - stage->in.y;
}

static int *list_columns(const pf_stage *stage, pf_arena *scratch)
{
    int *columns = pf_must_take(scratch, stage->view.rect.width * sizeof(int));
    for (int x = 0; x < stage->view.rect.width; x++)
        columns[x] = pf_pad_column(stage, x);
    return columns;
}

static size_t scratch_size(const pf_stage *stage, int channels)
{
    size_t floats = pf_align(stage->view.rect.width, PF_BLOCK) + stage->in.width;
    size_t pixels = stage->floats ? pf_array_cost(floats, channels * sizeof(float))
                                  : pf_array_cost(pf_rect_area(stage->view.rect), channels);
    return pf_add(pixels, pf_array_cost(stage->view.rect.width, sizeof(int)));
}

/* Leaves of `image` the part of the view that lies on it, and returns its place in the output. */
static pf_rect find_inside(const pf_stage *stage, pf_image *image)
{
    const pf_view *view = &stage->view;
    pf_rect inside = view->rect;
    narrow(&inside.x, &inside.width, stage->in_width, PF_BORDER_CONSTANT);
    narrow(&inside.y, &inside.height, stage->in_height, PF_BORDER_CONSTANT);
    if (!pf_rect_area(inside))
        return (pf_rect){0};

    pf_rect from = {inside.x - stage->in.x, inside.y - stage->in.y, inside.width, inside.height};
    pf_rect to = {inside.x - view->rect.x, inside.y - view->rect.y, inside.width, inside.height};
    if (view->flip_x)
        to.x = view->rect.width - to.x - to.width;
    if (view->flip_y)
        to.y = view->rect.height - to.y - to.height;
    *image = pf_image_flip(pf_image_crop(*image, from), view->flip_x, view->flip_y);
    return to;
}

static pf_rect copy_inside(const pf_stage *stage, pf_image in, pf_planes planes,
                           const pf_convert_kernels *kernels)
{
    pf_rect to = find_inside(stage, &in);
    planes.data += to.y * planes.row_stride + to.x;
    if (pf_rect_area(to))
        pf_to_planes(kernels, &planes, &in);
    return to;
}

static void copy_around(const pf_stage *stage, const pf_image *in, pf_planes planes, pf_rect inside,
                        const int *columns)
{
    int width = stage->view.rect.width;
    ptrdiff_t step = in->pixel_stride;
    for (int y = 0; y < stage->view.rect.height; y++) {
        const uint8_t *from = in->data + pf_pad_row(stage, y) * in->row_stride;
        uint8_t *to = planes.data + y * planes.row_stride;
        int done = y >= inside.y && y < inside.y + inside.height ? inside.width : 0;
        for (int c = 0; c < in->channels; c++) {
            for (int x = 0; x < inside.x; x++)
                to[c * planes.plane_stride + x] = from[c * in->channel_stride + columns[x] * step];
            for (int x = inside.x + done; x < width; x++)
                to[c * planes.plane_stride + x] = from[c * in->channel_stride + columns[x] * step];
        }
    }
}

static void apply(const pf_stage *stage, const pf_image *in, const pf_writer *out, pf_arena scratch)
{
    size_t area = pf_rect_area(stage->view.rect);
    pf_planes planes = {pf_must_take(&scratch, area * in->channels), out->width, area};
    bool constant = stage->pad.border == PF_BORDER_CONSTANT;
    for (int c = 0; constant && c < in->channels; c++)
        memset(planes.data + c * area, (int)stage->pad.fill[c], area);
    pf_rect inside = copy_inside(stage, *in, planes, out->ops->convert);
    if (!constant)
        copy_around(stage, in, planes, inside, list_columns(stage, &scratch));

    pf_image padded = pf_image_planar(planes.data, out->width, out->height, in->channels);
    pf_write(out, 0, &padded);
}

static void surround_floats(const pf_stage *stage, const pf_float_input *in, const pf_writer *out,
                            pf_float_rows row)
{
    pf_float_input part = *in;
    pf_rect inside = find_inside(stage, &part.image);
    for (int y = 0; y < out->height; y++) {
        if (y == 0 || y == inside.y + inside.height)
            pf_fill_floats(stage, out, row);
        if (y >= inside.y && y < inside.y + inside.height)
            pf_read_floats(&part, y - inside.y, (pf_float_rows){row.data + inside.x, row.stride});
        pf_write_floats(out, y, row, stage->channels);
    }
}

static void extend_floats(const pf_stage *stage, const pf_float_input *in, const pf_writer *out,
                          pf_float_rows row, pf_arena scratch)
{
    const int *columns = list_columns(stage, &scratch);
    pf_float_rows given = {pf_take_floats(&scratch, (size_t)stage->in.width * stage->channels),
                           stage->in.width};
    pf_float_input part = *in;
    pf_rect inside = find_inside(stage, &part.image);
    for (int y = 0; y < out->height; y++) {
        int done = y >= inside.y && y < inside.y + inside.height ? inside.width : 0;
        if (done)
            pf_read_floats(&part, y - inside.y, (pf_float_rows){row.data + inside.x, row.stride});
        pf_read_floats(in, pf_pad_row(stage, y), given);
        for (int c = 0; c < stage->channels; c++) {
            for (int x = 0; x < inside.x; x++)
                row.data[c * row.stride + x] = given.data[c * given.stride + columns[x]];
            for (int x = inside.x + done; x < out->width; x++)
                row.data[c * row.stride + x] = given.data[c * given.stride + columns[x]];
        }
        pf_write_floats(out, y, row, stage->channels);
    }
}

static void apply_floats(const pf_stage *stage, const pf_float_input *in, const pf_writer *out,
                         pf_arena scratch)
{
    pf_float_rows row = pf_take_row(stage, &scratch);
    if (stage->pad.border == PF_BORDER_CONSTANT)
        surround_floats(stage, in, out, row);
    else
        extend_floats(stage, in, out, row, scratch);
}

const pf_operation pf_pad_operation = {needs, scratch_size, apply, apply_floats};
