#include "lib/sample/outputs/kinds.h"

#include "lib/sample/outputs/image_depth.h"

/* Boxes are the last to write, as a draw may look at those that have yet to be moved in place. */
const pf_output_kind *const pf_output_kinds[] = {
    &pf_image_kind, &pf_pair_kind, &pf_mask_kind,  &pf_points_kind,
    &pf_boxes_kind, &pf_text_kind, &pf_array_kind, NULL,
};

int pf_rows_axis(const pf_shape *shape, const pf_pipeline *pipeline, const pf_output *image)
{
    const pf_field *pixels = &pipeline->source->fields[image->input->field];
    if (pixels->kind != PF_FIELD_PIXELS)
        return -1;
    pf_image form = pf_pixels_form(pixels, pipeline);
    /* If both fit, as for [3, 3, 3], the channels come last, as they do for an image. */
    for (int axis = 0; axis + 1 < shape->ndim; axis++) {
        if (shape->dims[axis] == form.height && shape->dims[axis + 1] == form.width)
            return axis;
    }
    return -1;
}
