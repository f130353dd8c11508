/* Each plane lies in a frame as wide as a box reaches. The kernel runs through it as if it were one
 * long row, and the frame is filled in again before each pass. */
#include "workers/transform/ops/box_blur.h"

enum { PASSES = 3 };

typedef struct frame {
    int width, height, margin;
    ptrdiff_t stride;
    size_t corner; /* where the image starts */
    size_t run;    /* what a pass makes, from there */
    size_t size;
} frame;

static pf_rect needs(const pf_stage *stage)
{
    int reach = PASSES * (stage->colour.box.radius + 1);
    return pf_grow_within(stage, stage->view.rect, reach, reach);
}

static frame frame_for(const pf_stage *stage)
{
    frame plane = {stage->in.width, stage->in.height, stage->colour.box.radius + 1};
    plane.stride = plane.width + 2 * plane.margin;
    plane.corner = plane.margin * (plane.stride + 1);
    plane.run = pf_align(plane.stride * plane.height, PF_COLOUR_RUN);
    plane.size = plane.run + 2 * plane.corner;
    return plane;
}

static size_t scratch_size(const pf_stage *stage, int channels)
{
    return pf_array_cost(frame_for(stage).size, channels + 1);
}

static void repeat_columns(const frame *plane, uint8_t *row)
{
    for (int y = 0; y < plane->height; y++, row += plane->stride) {
        for (int i = 1; i <= plane->margin; i++) {
            row[-i] = row[0];
            row[plane->width - 1 + i] = row[plane->width - 1];
        }
    }
}

static void repeat_rows(const frame *plane, uint8_t *top)
{
    uint8_t *bottom = top + (plane->height - 1) * plane->stride;
    for (int i = 1; i <= plane->margin; i++) {
        memcpy(top - i * plane->stride, top, plane->width);
        memcpy(bottom + i * plane->stride, bottom, plane->width);
    }
}

static void apply(const pf_stage *stage, const pf_image *in, const pf_writer *out, pf_arena scratch)
{
    const pf_colour_kernels *kernels = pf_colour_kernels_for(out->ops->simd);
    frame plane = frame_for(stage);
    uint8_t *planes = pf_must_take(&scratch, plane.size * (in->channels + 1));
    planes += plane.corner;
    pf_to_planes(out->ops->convert, &(pf_planes){planes, plane.stride, (ptrdiff_t)plane.size}, in);
    for (int c = 0; c < in->channels; c++) {
        uint8_t *turns[] = {planes + c * plane.size, planes + in->channels * plane.size};
        for (int pass = 0; pass < 2 * PASSES; pass++) {
            bool across = pass < PASSES;
            (across ? repeat_columns : repeat_rows)(&plane, turns[pass % 2]);
            kernels->box_blur(turns[1 - pass % 2], turns[pass % 2], plane.run,
                              across ? 1 : plane.stride, stage->colour.box);
        }
    }
    pf_image made = {planes,       in->width, in->height,           in->channels,
                     plane.stride, 1,         (ptrdiff_t)plane.size};
    made = pf_image_view(stage, made);
    pf_write(out, 0, &made);
}

const pf_operation pf_box_blur_operation = {
    needs, scratch_size, apply, .moves_no_pixel = true, .symmetric = true,
};

/* The box whose passes have the Gaussian's variance, after Gwosdek and others' "Theoretical
 * Foundations of Gaussian Convolution by Extended Box Filtering". Pillow works it out in floats. */
static pf_box_taps box_for(float sigma)
{
    const uint32_t one = 1U << PF_BOX_BITS;
    float variance = sigma * sigma / PASSES;
    float whole = floorf(((float)sqrt(12.0 * variance + 1) - 1) / 2);
    float part = (2 * whole + 1) * (whole * (whole + 1) - 3 * variance);
    float radius = whole + part / (6 * (variance - (whole + 1) * (whole + 1)));
    pf_box_taps taps = {(int)radius, (uint32_t)((float)one / (2 * radius + 1))};
    uint32_t given = (2 * taps.radius + 1) * taps.inner;
    taps.outer = given < one ? (one - given) / 2 : 0;
    return taps;
}

void pf_draw_box_blur(pf_draw *draw, const pf_recipe_step *step, float sigma)
{
    pf_draw_stage(draw, step, &pf_box_blur_operation, draw->width, draw->height)->colour.box =
        box_for(sigma);
}
