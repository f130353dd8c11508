/* Adjustments run in place on a copy of the image. Those that map level to level are only noted in
 * a table, which is applied when something next needs the pixels. */
#include "workers/transform/ops/adjust.h"

#include "workers/kernels/colour_math.h"

typedef struct canvas {
    const pf_colour_kernels *kernels;
    uint8_t *planes;
    int channels;        /* 1 once the image is gray, whatever the stage gives */
    size_t area, stride; /* the stride is rounded up for the kernels */
    bool pending;        /* the tables have yet to be applied */
    uint8_t tables[3][256];
} canvas;

static uint8_t *plane_of(const canvas *image, int c)
{
    return image->planes + c * image->stride;
}

static void fill_excess(const canvas *image, int c, uint8_t level)
{
    memset(plane_of(image, c) + image->area, level, image->stride - image->area);
}

static void settle(canvas *image)
{
    for (int c = 0; c < image->channels && image->pending; c++)
        image->kernels->look_up(plane_of(image, c), image->stride, image->tables[c]);
    image->pending = false;
}

static void add_table(canvas *image, const uint8_t table[256])
{
    for (int c = 0; c < image->channels; c++) {
        if (image->pending)
            image->kernels->look_up(image->tables[c], 256, table);
        else
            memcpy(image->tables[c], table, 256);
    }
    image->pending = true;
}

static void add_blend(canvas *image, int base, float factor)
{
    uint8_t table[256];
    for (int level = 0; level < 256; level++)
        table[level] = pf_blend(base, level, factor);
    add_table(image, table);
}

static void posterize(canvas *image, int bits)
{
    uint8_t table[256];
    for (int level = 0; level < 256; level++)
        table[level] = pf_posterized(level, bits);
    add_table(image, table);
}

static void solarize(canvas *image, int threshold)
{
    uint8_t table[256];
    for (int level = 0; level < 256; level++)
        table[level] = pf_solarized(level, threshold);
    add_table(image, table);
}

static void solarize_add(canvas *image, int gain)
{
    uint8_t table[256];
    for (int level = 0; level < 256; level++)
        table[level] = pf_solarized_add(level, gain);
    add_table(image, table);
}

static int mean_gray(canvas *image)
{
    settle(image);
    for (int c = 0; c < image->channels; c++)
        fill_excess(image, c, 0);
    uint64_t sum = image->channels == 3 ? image->kernels->sum_gray(image->planes, image->stride)
                                        : image->kernels->sum(image->planes, image->stride);
    return pf_mean_level(sum, image->area);
}

/* These two leave a channel's table alone if they find nothing to spread. */
typedef void spreader(const canvas *image, int c, uint8_t table[256]);

static void autocontrast(const canvas *image, int c, uint8_t table[256])
{
    fill_excess(image, c, *plane_of(image, c));
    pf_level_range range = image->kernels->range(plane_of(image, c), image->stride);
    pf_autocontrast_table(range.low, range.high, table);
}

static void equalize(const canvas *image, int c, uint8_t table[256])
{
    uint32_t histogram[256];
    pf_histogram(plane_of(image, c), image->area, histogram);
    pf_equalize_table(histogram, image->area, table);
}

static void spread(canvas *image, spreader *make_table)
{
    settle(image);
    for (int c = 0; c < image->channels; c++) {
        for (int level = 0; level < 256; level++)
            image->tables[c][level] = (uint8_t)level;
        make_table(image, c, image->tables[c]);
    }
    image->pending = true;
}

static void swap_planes(uint8_t *restrict one, uint8_t *restrict other, size_t count)
{
    uint8_t held[PF_COLOUR_RUN];
    for (size_t at = 0; at < count; at += sizeof held) {
        memcpy(held, one + at, sizeof held);
        memcpy(one + at, other + at, sizeof held);
        memcpy(other + at, held, sizeof held);
    }
}

static void mix_channels(canvas *image, pf_adjustment adjustment)
{
    if (image->channels == 1)
        return;
    settle(image);
    if (adjustment.kind == PF_SATURATION) {
        image->kernels->saturate(image->planes, image->stride, adjustment.amount);
    } else if (adjustment.kind == PF_HUE) {
        image->kernels->turn_hue(image->planes, image->stride, (uint8_t)(int)adjustment.amount);
    } else if (adjustment.kind == PF_SWAP) {
        int kept = (int)adjustment.amount;
        swap_planes(plane_of(image, (kept + 1) % 3), plane_of(image, (kept + 2) % 3),
                    image->stride);
    } else {
        image->kernels->to_gray(image->planes, image->stride);
        image->channels = 1;
    }
}

static void adjust(canvas *image, pf_adjustment adjustment)
{
    switch (adjustment.kind) {
    case PF_BRIGHTNESS:
        add_blend(image, 0, adjustment.amount);
        break;
    case PF_CONTRAST:
        add_blend(image, mean_gray(image), adjustment.amount);
        break;
    case PF_POSTERIZE:
        posterize(image, (int)adjustment.amount);
        break;
    case PF_SOLARIZE:
        solarize(image, (int)adjustment.amount);
        break;
    case PF_SOLARIZE_ADD:
        solarize_add(image, (int)adjustment.amount);
        break;
    case PF_INVERT:
        solarize(image, 0);
        break;
    case PF_AUTOCONTRAST:
        spread(image, autocontrast);
        break;
    case PF_EQUALIZE:
        spread(image, equalize);
        break;
    default:
        mix_channels(image, adjustment);
    }
}

static bool measures_image(pf_colour_kind kind)
{
    return kind == PF_CONTRAST || kind == PF_AUTOCONTRAST || kind == PF_EQUALIZE;
}

static pf_rect needs(const pf_stage *stage)
{
    for (int i = 0; i < stage->colour.adjust.count; i++) {
        if (measures_image(stage->colour.adjust.list[i].kind))
            return pf_needs_whole(stage);
    }
    return pf_needs_view(stage);
}

static size_t plane_stride(const pf_stage *stage)
{
    return pf_align(pf_rect_area(stage->in), PF_COLOUR_RUN);
}

static size_t scratch_size(const pf_stage *stage, int channels)
{
    return pf_array_cost(plane_stride(stage), channels);
}

static void apply(const pf_stage *stage, const pf_image *in, const pf_writer *out, pf_arena scratch)
{
    size_t stride = plane_stride(stage);
    canvas image = {
        .kernels = pf_colour_kernels_for(out->ops->simd),
        .planes = pf_must_take(&scratch, stride * in->channels),
        .channels = in->channels,
        .area = pf_rect_area(stage->in),
        .stride = stride,
    };
    pf_to_planes(out->ops->convert, &(pf_planes){image.planes, in->width, (ptrdiff_t)stride}, in);
    for (int i = 0; i < stage->colour.adjust.count; i++)
        adjust(&image, stage->colour.adjust.list[i]);
    settle(&image);

    pf_image made = pf_image_planar(image.planes, in->width, in->height, stage->channels);
    made.channel_stride = image.channels == 3 ? (ptrdiff_t)stride : 0;
    made = pf_image_view(stage, made);
    pf_write(out, 0, &made);
}

const pf_operation pf_adjust_operation = {
    needs, scratch_size, apply, .moves_no_pixel = true, .symmetric = true,
};

/* A crop since the stage was added hides pixels that a later measure must not count. */
static bool can_join(const pf_stage *stage, pf_colour_kind kind)
{
    pf_rect shown = stage->view.rect;
    bool whole = shown.width == stage->in_width && shown.height == stage->in_height;
    return stage->operation == &pf_adjust_operation &&
           stage->colour.adjust.count < PF_MAX_ADJUSTMENTS && (whole || !measures_image(kind));
}

void pf_draw_adjustment(pf_draw *draw, const pf_recipe_step *step, pf_adjustment adjustment)
{
    if (!draw->stage_count || !can_join(&draw->stages[draw->stage_count - 1], adjustment.kind))
        pf_draw_stage(draw, step, &pf_adjust_operation, draw->width, draw->height)
            ->colour.adjust.count = 0;
    pf_colour *colour = &draw->stages[draw->stage_count - 1].colour;
    colour->adjust.list[colour->adjust.count++] = adjustment;
}
