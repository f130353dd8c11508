/* A recipe's life, and what can be asked of it. */
#include "workers/transform/recipe.h"

#include <stdlib.h>
#include <string.h>

#include "workers/base/digest.h"
#include "workers/base/tensor.h"
#include "workers/transform/parse/parse.h"
#include "workers/transform/steps/custom.h"

static bool choose_dtype(pf_recipe *recipe, pinfeed_error *err)
{
    pinfeed_dtype *dtype = &recipe->options.dtype;
    bool floats = recipe->flow.tensor || recipe->flow.mixing == PF_MIX_BLEND;
    pinfeed_dtype named = recipe->flow.dtype;
    if (!named && !recipe->flow.narrowed)
        named = recipe->options.usual_dtype;
    if (*dtype == PINFEED_DTYPE_DEFAULT)
        *dtype = floats && !pf_dtype_is_float(named) ? PINFEED_F32 : named ? named : PINFEED_U8;
    bool whole = *dtype == PINFEED_U8 || *dtype == PINFEED_U16;
    if (whole && floats)
        return pf_fail(err, PINFEED_ERROR_USAGE,
                       "dtype: %s cannot hold what ToTensor, Normalize and MixUp give; take them "
                       "out of the recipe, or ask for f16, bf16 or f32",
                       pinfeed_dtype_name(*dtype));
    if (whole || *dtype == PINFEED_F16 || *dtype == PINFEED_BF16 || *dtype == PINFEED_F32)
        return true;
    const char *name = pinfeed_dtype_name(*dtype);
    return pf_fail(err, PINFEED_ERROR_USAGE,
                   "dtype: images can be u8, u16, f16, bf16 or f32, not %s", name ? name : "that");
}

static void settle_maps(pf_recipe *recipe)
{
    const pf_affine *whole = &recipe->flow.map;
    for (int c = 0; c < 3; c++) {
        recipe->map.scale[c] = (float)whole->scale[c];
        recipe->map.bias[c] = (float)whole->bias[c];
    }
    for (int c = 0; c < PF_MAX_CHANNELS; c++) {
        for (int i = 0; i < recipe->step_count; i++) {
            pf_recipe_step *step = &recipe->steps[i];
            step->later.scale[c] = whole->scale[c] / step->before.map.scale[c];
            step->later.bias[c] = whole->bias[c] - step->before.map.bias[c] * step->later.scale[c];
        }
    }
    pf_pixel_ops_init(&recipe->ops, recipe->options.simd, &recipe->map);
}

/* Resume states hold this, so a transform's arguments must keep their layout. */
static uint64_t digest_of(const pf_recipe *recipe)
{
    uint64_t digest = pf_digest_bytes(recipe->flow.tensor, &recipe->map, sizeof recipe->map);
    /* What no 8-bit RGB recipe has, and which therefore leaves the digests of those alone. */
    bool more = recipe->all_floats || pf_narrows_by_range(recipe);
    if (more) {
        pf_band_map map = pf_recipe_band_map(recipe, (pf_depth){0});
        digest = pf_digest_bytes(digest, &map, sizeof map);
    }
    for (int i = 0; i < recipe->step_count; i++) {
        const pf_recipe_step *step = &recipe->steps[i];
        if (more)
            digest = pf_digest_bytes(digest, step->fill, sizeof step->fill);
        digest = pf_digest_text(digest, step->transform->name);
        digest = pf_digest_bytes(digest, step->arguments, step->transform->arguments_size);
        digest = pf_digest_number(digest, step->before.tensor);
    }
    return digest;
}

pf_recipe *pf_recipe_parse(const char *text, const pf_recipe_options *options, pinfeed_error *err)
{
    if (options->channels < 1 || options->channels > PF_MAX_CHANNELS) {
        pf_error_set(err, PINFEED_ERROR_USAGE, "channels: images can have 1 to %d, not %d",
                     PF_MAX_CHANNELS, options->channels);
        return NULL;
    }
    text = text ? text : "";
    size_t most = options->max_bytes ? (size_t)options->max_bytes : PF_MAX_RECIPE_BYTES;
    if (strnlen(text, most + 1) > most) {
        pf_error_set(err, PINFEED_ERROR_USAGE,
                     "a recipe may have at most %zu bytes; raise max_recipe_bytes", most);
        return NULL;
    }
    pf_recipe *recipe = calloc(1, sizeof *recipe);
    if (!recipe) {
        (void)pf_fail_memory(err);
        return NULL;
    }
    recipe->options = *options;
    recipe->flow = (pf_flow){options->channels, .deep = options->deep, .bucket = options->bucket};
    for (int c = 0; c < PF_MAX_CHANNELS; c++)
        recipe->flow.map.scale[c] = 1 / 255.0;
    if (!pf_customs_copy(&recipe->customs, options->customs, options->custom_count, err) ||
        !pf_parse_steps(recipe, text, err) || !choose_dtype(recipe, err) ||
        !pf_settle_depth(recipe, err)) {
        pf_recipe_free(recipe);
        return NULL;
    }
    settle_maps(recipe);
    recipe->digest = digest_of(recipe);
    return recipe;
}

void pf_recipe_free(pf_recipe *recipe)
{
    if (!recipe)
        return;
    for (int i = 0; i < recipe->step_count; i++)
        free(recipe->steps[i].arguments);
    free(recipe->steps);
    pf_customs_free(recipe->customs);
    free(recipe);
}

bool pf_recipe_is_blank(const char *text)
{
    return !text || text[strspn(text, " \t\r\n")] == '\0';
}

bool pf_recipe_moves_pixels(const pf_recipe *recipe)
{
    for (int i = 0; i < recipe->image_steps; i++) {
        if (recipe->steps[i].transform->moves_pixels)
            return true;
    }
    return false;
}

bool pf_recipe_has(const pf_recipe *recipe, pf_trait trait)
{
    return recipe->flow.traits & trait;
}

pinfeed_dtype pf_recipe_dtype(const pf_recipe *recipe)
{
    return recipe->options.dtype;
}

int pf_recipe_channels(const pf_recipe *recipe)
{
    return recipe->flow.channels;
}

uint64_t pf_recipe_digest(const pf_recipe *recipe)
{
    return recipe->digest;
}

bool pf_recipe_fixed_size(const pf_recipe *recipe, int *width, int *height)
{
    if (!recipe->flow.width)
        return false;
    *width = recipe->flow.width;
    *height = recipe->flow.height;
    return true;
}

pf_pixel_map pf_recipe_map(const pf_recipe *recipe)
{
    return pf_dtype_is_float(recipe->options.dtype) ? recipe->map : PF_NO_MAP;
}

bool pf_recipe_ends_in_map(const pf_recipe *recipe)
{
    return pf_dtype_is_float(recipe->options.dtype) && !recipe->flow.floats;
}
