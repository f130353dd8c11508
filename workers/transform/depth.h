/* What a recipe makes of values that are not 8-bit levels, and of channels that are not grey or
 * RGB. For a u8 result they are narrowed to levels first. Otherwise every stage works on floats. */
#pragma once

#include "workers/base/error.h"
#include "workers/kernels/floats/floats.h"
#include "workers/transform/chance.h"

struct pf_draw;
struct pf_recipe;

/* How an image's values are stored. Zeroed, it is that of 8-bit levels. */
typedef struct pf_depth {
    pinfeed_dtype dtype; /* as in a pf_image */
    double white;        /* of deep ones: the value that becomes 1, or 0 if they stay as stored */
} pf_depth;

/* Reads the option `range`. NULL gives zeros. */
bool pf_read_stated_range(const char *text, pf_range *range, pinfeed_error *err);

/* Whether the recipe must be given the values that a file stores, and not a decoder's top 8 bits.
 */
bool pf_recipe_takes_stored_values(const struct pf_recipe *recipe);

/* Whether every stage works on floats for such an image. No GPU can then have a part in it. */
bool pf_recipe_is_all_floats(const struct pf_recipe *recipe, pf_depth depth);

/* Whether every image is narrowed by a stated range before the first stage. */
bool pf_narrows_by_range(const struct pf_recipe *recipe);

/* Fails with PINFEED_ERROR_DATA if the result's type cannot hold such an image. */
bool pf_recipe_check_fit(const struct pf_recipe *recipe, pf_depth depth, pinfeed_error *err);

/* Likewise, and also if a step cannot take it. */
bool pf_recipe_check_depth(const struct pf_recipe *recipe, pf_depth depth, pinfeed_error *err);

/* From stored values to the output's, but for any rounding. */
pf_band_map pf_recipe_band_map(const struct pf_recipe *recipe, pf_depth depth);

/* ---- For the rest of a recipe's code ---- */

/* Once the steps are read, and the output's type is chosen. */
bool pf_settle_depth(struct pf_recipe *recipe, pinfeed_error *err);

/* From stored values to levels by the range, and from what the first stage is given to the output.
 */
pf_band_map pf_narrowing_map(const struct pf_recipe *recipe);
pf_band_map pf_stages_map(const struct pf_recipe *recipe, pf_depth depth);
