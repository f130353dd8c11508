#include "workers/transform/depth.h"

#include <float.h>

#include "workers/base/tensor.h"
#include "workers/transform/transform.h"

/* A value v becomes (v - low) * scale. */
typedef struct stretch {
    double low, scale;
} stretch;

static bool scan_number(pf_scanner *scanner, double *number)
{
    pf_value value = {0};
    if (!pf_scan_value(scanner, &value) || value.kind != PF_VALUE_NUMBER)
        return false;
    *number = value.numbers[0];
    return fabs(*number) <= FLT_MAX;
}

bool pf_read_stated_range(const char *text, pf_range *range, pinfeed_error *err)
{
    *range = (pf_range){0};
    pf_scanner scanner = {text, text};
    if (!text || (scan_number(&scanner, &range->low) && pf_scan_take(&scanner, ':') &&
                  scan_number(&scanner, &range->high) && !pf_scan_peek(&scanner) &&
                  range->high - range->low > UINT16_MAX / FLT_MAX))
        return true;
    return pf_fail(err, PINFEED_ERROR_USAGE,
                   "range: \"%s\" is not LOW:HIGH with LOW below HIGH, such as 0:4095", text);
}

static bool has_range(const pf_recipe *recipe)
{
    return recipe->options.range.low < recipe->options.range.high;
}

static bool narrows(const pf_recipe *recipe)
{
    return recipe->flow.narrowed || recipe->options.dtype == PINFEED_U8;
}

static bool has_bands(const pf_recipe *recipe)
{
    return recipe->options.channels != 1 && recipe->options.channels != 3;
}

bool pf_recipe_takes_stored_values(const pf_recipe *recipe)
{
    return !narrows(recipe) || has_range(recipe);
}

bool pf_narrows_by_range(const pf_recipe *recipe)
{
    return narrows(recipe) && has_range(recipe);
}

bool pf_recipe_is_all_floats(const pf_recipe *recipe, pf_depth depth)
{
    return recipe->all_floats || (pf_is_deep(depth.dtype) && !narrows(recipe));
}

/* ---- What cannot be done ---- */

static const char *name_of(pf_depth depth)
{
    return depth.dtype == PINFEED_U16 ? "16-bit"
           : depth.white              ? "32-bit"
                                      : "signed or floating-point";
}

static bool fail_for_levels(const pf_recipe *recipe, pinfeed_status status, const char *why,
                            pinfeed_error *err)
{
    return pf_fail(err, status,
                   "%s works only on 8-bit images, and %s; leave the step out, or start the recipe "
                   "with ToDtype(torch.uint8, scale=True), which keeps 8 bits of the --range",
                   recipe->levels_step, why);
}

bool pf_recipe_check_fit(const pf_recipe *recipe, pf_depth depth, pinfeed_error *err)
{
    if (!pf_is_deep(depth.dtype) || has_range(recipe))
        return true;
    if (narrows(recipe) || (recipe->options.dtype == PINFEED_U16 && depth.dtype != PINFEED_U16))
        return pf_fail(err, PINFEED_ERROR_DATA,
                       "%s values do not fit %s; give the ones that become black and white with "
                       "--range LOW:HIGH%s",
                       name_of(depth), narrows(recipe) ? "u8" : "u16",
                       recipe->flow.narrowed ? "" : ", or keep them all with --dtype f32");
    return true;
}

bool pf_recipe_check_depth(const pf_recipe *recipe, pf_depth depth, pinfeed_error *err)
{
    if (!pf_recipe_check_fit(recipe, depth, err))
        return false;
    return !pf_is_deep(depth.dtype) || has_range(recipe) || !recipe->levels_step ||
           fail_for_levels(recipe, PINFEED_ERROR_DATA, "this one is deeper", err);
}

static bool has_wide_fill(const pf_recipe_step *step)
{
    for (int c = 0; c < step->before.channels && !step->before.tensor; c++) {
        if (step->fill[c] < 0 || step->fill[c] > UINT8_MAX)
            return true;
    }
    return false;
}

bool pf_settle_depth(pf_recipe *recipe, pinfeed_error *err)
{
    const char *wide = NULL;
    for (int i = recipe->step_count - 1; i >= 0; i--) {
        const pf_recipe_step *step = &recipe->steps[i];
        recipe->levels_step = step->needs_levels ? step->transform->name : recipe->levels_step;
        wide = has_wide_fill(step) ? step->transform->name : wide;
    }
    if (wide && narrows(recipe))
        return pf_fail(err, PINFEED_ERROR_USAGE,
                       "%s: the images have become 8-bit by then, so it takes values from 0 to 255",
                       wide);
    if (recipe->flow.narrowed && recipe->options.dtype == PINFEED_U16)
        return pf_fail(err, PINFEED_ERROR_USAGE,
                       "dtype: u16 would hold only the 8 bits that ToDtype(torch.uint8) leaves; "
                       "take that step out");
    recipe->all_floats =
        has_bands(recipe) ||
        (!narrows(recipe) && (wide || has_range(recipe) || recipe->options.dtype == PINFEED_U16));
    if (!recipe->all_floats || !recipe->levels_step)
        return true;
    if (has_bands(recipe))
        return pf_fail(err, PINFEED_ERROR_USAGE,
                       "%s works only on 8-bit RGB or grey images, and these have %d channels; "
                       "leave the step out",
                       recipe->levels_step, recipe->options.channels);
    if (recipe->options.dtype == PINFEED_U16)
        return pf_fail(
            err, PINFEED_ERROR_USAGE,
            "%s works only on 8-bit images, and these are to be u16; leave the step out, "
            "or set --dtype u8 and --range",
            recipe->levels_step);
    return fail_for_levels(recipe, PINFEED_ERROR_USAGE, "these are deeper, or have a range", err);
}

/* ---- Scaling ---- */

static stretch range_to(const pf_recipe *recipe, double white)
{
    pf_range range = recipe->options.range;
    return (stretch){range.low, white / (range.high - range.low)};
}

/* To an integer result's values, or else to the levels that the recipe's own map takes. As in
 * torchvision, 8 bits become the top ones of 16. */
static stretch first_stretch(const pf_recipe *recipe, pf_depth depth)
{
    bool deep = pf_is_deep(depth.dtype), unscaled = recipe->flow.unscaled;
    if (narrows(recipe))
        return (stretch){0, 1};
    if (recipe->options.dtype == PINFEED_U16)
        return has_range(recipe) ? range_to(recipe, UINT16_MAX) : (stretch){0, deep ? 1 : 256};
    if (has_range(recipe))
        return range_to(recipe, unscaled ? 1 : UINT8_MAX);
    return (stretch){0, unscaled || !deep ? 1 : UINT8_MAX / (depth.white ? depth.white : 1)};
}

/* `then` may be NULL. Adding -0 changes no value, where adding 0 would change -0. */
static pf_band_map map_of(stretch first, const pf_affine *then, int channels)
{
    pf_band_map map = {0};
    for (int c = 0; c < channels; c++) {
        map.scale[c] = (float)(first.scale * (then ? then->scale[c] : 1));
        double bias = (then ? then->bias[c] : 0) - first.low * map.scale[c];
        map.bias[c] = bias ? (float)bias : -0.0F;
    }
    return map;
}

static pf_band_map whole_map(const pf_recipe *recipe, stretch first)
{
    bool floats = pf_dtype_is_float(recipe->options.dtype);
    return map_of(first, floats ? &recipe->flow.map : NULL, PF_MAX(recipe->options.channels, 3));
}

pf_band_map pf_narrowing_map(const pf_recipe *recipe)
{
    return map_of(range_to(recipe, UINT8_MAX), NULL, recipe->options.channels);
}

pf_band_map pf_stages_map(const pf_recipe *recipe, pf_depth depth)
{
    return whole_map(recipe, first_stretch(recipe, depth));
}

pf_band_map pf_recipe_band_map(const pf_recipe *recipe, pf_depth depth)
{
    if (pf_narrows_by_range(recipe))
        return whole_map(recipe, range_to(recipe, UINT8_MAX));
    if (narrows(recipe) && pf_is_deep(depth.dtype) && depth.white) /* to its top 8 bits */
        return whole_map(recipe, (stretch){0, 256 / (depth.white + 1)});
    return pf_stages_map(recipe, depth);
}
