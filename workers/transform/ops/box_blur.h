/* Pillow's Gaussian blur, byte for byte: three box blurs along each axis, which repeat the edge. */
#pragma once

#include "workers/transform/transform.h"

/* A box's radius is less than the sigma. */
enum { PF_MAX_BOX_SIGMA = PF_MAX_BOX_RADIUS };

void pf_draw_box_blur(pf_draw *draw, const pf_recipe_step *step, float sigma);
