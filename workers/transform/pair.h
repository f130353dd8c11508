/* A pair's way through its image's draw: the same geometry at a whole multiple of the size, and
 * nothing that only changes colours or draws over them. */
#pragma once

#include "workers/transform/recipe.h"

enum { PF_MOST_PAIR_SCALE = 16 };

/* Turns an image's draw into that of a pair which is `scale` times as wide and as high, and can be
 * decoded at up to 1/max_shrink. The result does not depend on whether the image was shrunk. */
bool pf_draw_for_pair(pf_draw *draw, int scale, int max_shrink, pinfeed_error *err);
