/* When a recipe leaves the size open, the source's first image sets it for all. */
#pragma once

#include "lib/config/settings.h"
#include "workers/transform/recipe.h"

/* The size that `recipe` gives the first image, or the first good one if bad ones are tolerated.
 * `err` is not NULL. */
bool pf_first_image_size(const pinfeed_source *source, const pf_settings *settings,
                         const pf_recipe *recipe, int *width, int *height, pinfeed_error *err);
