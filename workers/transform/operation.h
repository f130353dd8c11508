/* How a stage is carried out. */
#pragma once

#include "workers/transform/ops/writer.h"
#include "workers/transform/scratch.h"
#include "workers/transform/stage.h"

typedef struct pf_operation {
    /* The part of the input that the stage's view depends on. It may be empty. */
    pf_rect (*needs)(const pf_stage *stage);

    size_t (*scratch)(const pf_stage *stage, int channels); /* those of its input */

    /* Both are given that part, and make the view. */
    void (*apply)(const pf_stage *stage, const pf_image *in, const pf_writer *out,
                  pf_arena scratch);
    void (*apply_floats)(const pf_stage *stage, const pf_float_input *in, const pf_writer *out,
                         pf_arena scratch);

    /* In place of `apply`, for an operation that can fail. */
    bool (*attempt)(const pf_stage *stage, const pf_image *in, const pf_writer *out,
                    pf_arena scratch, pinfeed_error *err);

    /* If it only draws over its input: does that to an output which holds the view's pixels. At the
     * end of a draw this is all that runs, and the stage before writes the destination. */
    void (*paint)(const pf_stage *stage, const pf_writer *out);

    bool moves_no_pixel; /* so a mask skips it, but for its view */
    /* Flipping its input flips its output. Flips are then handed to the stage before it, and its
     * own view has none by the time that it is applied. */
    bool symmetric;
} pf_operation;

/* For `needs`: of an operation on single pixels, and of one that looks at them all. */
pf_rect pf_needs_view(const pf_stage *stage);
pf_rect pf_needs_whole(const pf_stage *stage);

/* Grows `rect` by the radii, as far as the stage's whole input goes. */
pf_rect pf_grow_within(const pf_stage *stage, pf_rect rect, int radius_x, int radius_y);

extern const pf_operation pf_pad_operation, pf_resample_operation, pf_erase_operation,
    pf_adjust_operation, pf_blur_operation, pf_float_blur_operation, pf_box_blur_operation,
    pf_sharpen_operation;

/* Channel `c` of the fill of a stage that works on floats, in the output's units. */
float pf_float_fill(const pf_stage *stage, const pf_writer *out, int c);

/* Sets a row of the stage's view to that, in whole blocks. */
void pf_fill_floats(const pf_stage *stage, const pf_writer *out, pf_float_rows row);

/* Room for such a row. */
static inline pf_float_rows pf_take_row(const pf_stage *stage, pf_arena *scratch)
{
    size_t stride = pf_align(stage->view.rect.width, PF_BLOCK);
    return (pf_float_rows){pf_take_floats(scratch, stride * stage->channels), (ptrdiff_t)stride};
}

/* The column or row of the given input that a padded view shows there; outside it for the fill. */
int pf_pad_column(const pf_stage *stage, int x);
int pf_pad_row(const pf_stage *stage, int y);

static inline pf_image pf_image_flip(pf_image image, bool flip_x, bool flip_y)
{
    if (flip_x) {
        image.data += (image.width - 1) * image.pixel_stride;
        image.pixel_stride = -image.pixel_stride;
    }
    if (flip_y) {
        image.data += (image.height - 1) * image.row_stride;
        image.row_stride = -image.row_stride;
    }
    return image;
}

static inline pf_image pf_image_planar(const uint8_t *data, int width, int height, int channels)
{
    return (pf_image){data, width, height, channels, width, 1, (ptrdiff_t)width * height, false};
}

/* The view's pixels in the input of a stage that moves none. */
static inline pf_image pf_image_view(const pf_stage *stage, pf_image in)
{
    pf_rect rect = stage->view.rect;
    rect.x -= stage->in.x;
    rect.y -= stage->in.y;
    return pf_image_flip(pf_image_crop(in, rect), stage->view.flip_x, stage->view.flip_y);
}
