/* A pair's way through its image's draw: the same geometry at a whole multiple of the size, and
 * nothing that only changes colours or draws over them. */
#pragma once

#include "workers/transform/recipe.h"

enum { PF_MOST_PAIR_SCALE = 16 };

/* Turns an image's draw into that of a pair, whose sides are a whole multiple of the image's. The
 * result does not depend on whether the image was shrunk on load. */
bool pf_draw_for_pair(const pf_recipe *recipe, const pf_subject *pair, pf_draw *draw,
                      pinfeed_error *err);
