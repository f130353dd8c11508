/* A filter takes a band of rows at a time, with a margin all round. A kernel runs through a band's
 * plane as if it were one long row, and what it makes of the margins is thrown away. */
#include "workers/transform/ops/filter.h"

#include "workers/transform/ops/gaussian.h"

enum { BAND_ROWS = 32, ROW_ALIGN = 32 };

typedef struct band {
    const pf_stage *stage;
    const pf_colour_kernels *kernels;
    int radius_x, radius_y;
    int most_rows;       /* without the margins */
    ptrdiff_t stride;    /* of a row, with its margins */
    size_t plane;        /* values in each buffer below, for each channel that it has */
    pf_rect rect;        /* what to make now, in the stage's whole image */
    uint8_t *in, *out;   /* every channel; `out` has no margin above or to the left */
    int16_t *wide, *mid; /* one channel of a blur: before its passes, and between them */
    pf_blur_taps across, down;
} band;

static pf_rect with_margins(const pf_stage *stage, pf_rect rect)
{
    return pf_grow_within(stage, rect, stage->colour.filter.radius_x,
                          stage->colour.filter.radius_y);
}

static pf_rect needs(const pf_stage *stage)
{
    return with_margins(stage, stage->view.rect);
}

static band size_band(const pf_stage *stage)
{
    band sized = {stage, NULL, stage->colour.filter.radius_x, stage->colour.filter.radius_y};
    sized.most_rows = PF_MIN(PF_MAX(BAND_ROWS, 2 * sized.radius_y), stage->view.rect.height);
    sized.stride = (ptrdiff_t)pf_align(stage->view.rect.width + 2 * sized.radius_x, ROW_ALIGN);
    size_t values = (size_t)sized.stride * (sized.most_rows + 2 * sized.radius_y);
    /* A kernel runs on to the end of its last run, and looks to the right from there. */
    sized.plane = pf_align(values + PF_COLOUR_RUN + 2 * sized.radius_x, PF_COLOUR_RUN);
    return sized;
}

static size_t scratch_size(const pf_stage *stage, int channels)
{
    size_t plane = size_band(stage).plane;
    return 2 * (pf_array_cost(plane, channels) + pf_array_cost(plane, sizeof(int16_t)));
}

/* Fills a plane's margins, where the image ends, by mirroring it about its last pixels. */
static void reflect(const band *work, uint8_t *plane, pf_rect filled)
{
    ptrdiff_t stride = work->stride;
    int right = work->rect.width + 2 * work->radius_x - filled.x - filled.width;
    int below = work->rect.height + 2 * work->radius_y - filled.y - filled.height;
    for (int y = filled.y; y < filled.y + filled.height; y++) {
        uint8_t *first = plane + y * stride + filled.x, *last = first + filled.width - 1;
        for (int i = 1; i <= filled.x; i++)
            first[-i] = first[i];
        for (int i = 1; i <= right; i++)
            last[i] = last[-i];
    }
    uint8_t *first = plane + filled.y * stride, *last = first + (filled.height - 1) * stride;
    for (int i = 1; i <= filled.y; i++)
        memcpy(first - i * stride, first + i * stride, stride);
    for (int i = 1; i <= below; i++)
        memcpy(last + i * stride, last - i * stride, stride);
}

static void fill_band(const band *work, const pf_image *in, const pf_convert_kernels *convert)
{
    pf_rect there = with_margins(work->stage, work->rect), given = work->stage->in;
    pf_image part = pf_image_crop(
        *in, (pf_rect){there.x - given.x, there.y - given.y, there.width, there.height});
    pf_rect filled = {there.x - work->rect.x + work->radius_x,
                      there.y - work->rect.y + work->radius_y, there.width, there.height};
    pf_planes planes = {work->in + filled.y * work->stride + filled.x, work->stride,
                        (ptrdiff_t)work->plane};
    pf_to_planes(convert, &planes, &part);
    for (int c = 0; c < in->channels; c++)
        reflect(work, work->in + c * work->plane, filled);
}

/* Makes `count` values of a plane. */
typedef void plane_filter(const band *work, uint8_t *to, const uint8_t *from, size_t count);

static void run_bands(band *work, plane_filter *filter, const pf_image *in, const pf_writer *out,
                      pf_arena scratch)
{
    work->kernels = pf_colour_kernels_for(out->ops->simd);
    work->in = pf_must_take(&scratch, work->plane * in->channels);
    work->out = pf_must_take(&scratch, work->plane * in->channels);
    work->wide = pf_must_take(&scratch, work->plane * sizeof(int16_t));
    work->mid = pf_must_take(&scratch, work->plane * sizeof(int16_t));

    pf_rect view = work->stage->view.rect;
    for (int y = 0; y < view.height; y += work->most_rows) {
        int rows = PF_MIN(view.height - y, work->most_rows);
        work->rect = (pf_rect){view.x, view.y + y, view.width, rows};
        fill_band(work, in, out->ops->convert);
        for (int c = 0; c < in->channels; c++)
            filter(work, work->out + c * work->plane, work->in + c * work->plane,
                   pf_align(rows * work->stride, PF_COLOUR_RUN));
        pf_write(out, y,
                 &(pf_image){work->out, view.width, rows, in->channels, work->stride, 1,
                             (ptrdiff_t)work->plane});
    }
}

static void blur_plane(const band *work, uint8_t *to, const uint8_t *from, size_t count)
{
    ptrdiff_t margin = work->radius_y * work->stride;
    work->kernels->widen(work->wide, from, pf_align(count + 2 * margin, PF_COLOUR_RUN));
    work->kernels->blur_down(work->mid, work->wide + margin, count, work->stride, &work->down);
    work->kernels->blur_across(to, work->mid + work->radius_x, count, &work->across);
}

static void blur(const pf_stage *stage, const pf_image *in, const pf_writer *out, pf_arena scratch)
{
    band work = size_band(stage);
    pf_gaussian_taps(stage->colour.filter.amount, work.radius_x, &work.across);
    pf_gaussian_taps(stage->colour.filter.amount, work.radius_y, &work.down);
    run_bands(&work, blur_plane, in, out, scratch);
}

/* Pillow leaves the image's outermost pixels as they are. */
static void sharpen_plane(const band *work, uint8_t *to, const uint8_t *from, size_t count)
{
    const pf_stage *stage = work->stage;
    const pf_rect rect = work->rect;
    from += work->stride + 1;
    work->kernels->sharpen(to, from, count, work->stride, (float)stage->colour.filter.amount);
    for (int y = rect.y; y < rect.y + rect.height; y++, to += work->stride, from += work->stride) {
        if (y == 0 || y == stage->in_height - 1)
            memcpy(to, from, rect.width);
        if (rect.x == 0)
            to[0] = from[0];
        if (rect.x + rect.width == stage->in_width)
            to[rect.width - 1] = from[rect.width - 1];
    }
}

static void sharpen(const pf_stage *stage, const pf_image *in, const pf_writer *out,
                    pf_arena scratch)
{
    band work = size_band(stage);
    run_bands(&work, sharpen_plane, in, out, scratch);
}

const pf_operation pf_blur_operation = {
    needs, scratch_size, blur, .moves_no_pixel = true, .symmetric = true,
};

const pf_operation pf_sharpen_operation = {
    needs, scratch_size, sharpen, .moves_no_pixel = true, .symmetric = true,
};

static void add_filter(pf_draw *draw, const pf_recipe_step *step, const pf_operation *operation,
                       int radius_x, int radius_y, double amount)
{
    pf_draw_stage(draw, step, operation, draw->width, draw->height)->colour =
        (pf_colour){.filter = {radius_x, radius_y, amount}};
}

void pf_draw_blur(pf_draw *draw, const pf_recipe_step *step, double sigma, int radius_x,
                  int radius_y)
{
    bool floats = draw->all_floats || step->before.tensor;
    radius_x = (floats ? pf_gaussian_float_radius : pf_gaussian_radius)(sigma, radius_x);
    radius_y = (floats ? pf_gaussian_float_radius : pf_gaussian_radius)(sigma, radius_y);
    if (radius_x || radius_y)
        add_filter(draw, step, floats ? &pf_float_blur_operation : &pf_blur_operation, radius_x,
                   radius_y, sigma);
}

void pf_draw_sharpness(pf_draw *draw, const pf_recipe_step *step, float factor)
{
    if (draw->width > 2 && draw->height > 2)
        add_filter(draw, step, &pf_sharpen_operation, 1, 1, factor);
}
