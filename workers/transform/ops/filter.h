/* The stages that make each pixel from its neighbours. Neither is added if it would do nothing. */
#pragma once

#include "workers/transform/transform.h"

/* The radii are the kernel's, as gaussian.h limits them, and less than the image's sides. */
void pf_draw_blur(pf_draw *draw, const pf_recipe_step *step, double sigma, int radius_x,
                  int radius_y);

void pf_draw_sharpness(pf_draw *draw, const pf_recipe_step *step, float factor);
