/* The stage that changes each pixel by itself, by a list of adjustments. */
#pragma once

#include "workers/transform/transform.h"

/* Joins the last stage's list if it can. The amount is as the kernels take it: a factor up to
 * PF_MAX_BLEND_FACTOR, or a whole number of bits, levels or steps of hue. */
void pf_draw_adjustment(pf_draw *draw, const pf_recipe_step *step, pf_adjustment adjustment);
