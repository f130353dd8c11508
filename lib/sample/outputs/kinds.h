/* The kinds of output. */
#pragma once

#include "lib/plan/pipeline.h"

extern const pf_output_kind pf_image_kind, pf_pair_kind, pf_mask_kind, pf_text_kind, pf_array_kind;
extern const pf_output_kind pf_points_kind, pf_boxes_kind;

/* In the order in which they are shaped and written; those that write nothing come last. */
extern const pf_output_kind *const pf_output_kinds[];

/* If samples of this shape have the height and width of the loader's array of images: the axis that
 * counts their rows, which the columns' follows. Otherwise -1. */
int pf_rows_axis(const pf_shape *shape, const pf_pipeline *pipeline, const pf_output *image);
