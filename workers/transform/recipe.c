/* From text to a recipe. */
#include "workers/transform/recipe.h"

#include <stdlib.h>
#include <string.h>

#include "workers/base/tensor.h"
#include "workers/transform/transform.h"

static const pf_transform *const transforms[] = {
    &pf_random_resized_crop,
    &pf_resize,
    &pf_center_crop,
    &pf_random_crop,
    &pf_random_horizontal_flip,
    &pf_random_vertical_flip,
    &pf_to_tensor,
    &pf_normalize,
    NULL,
};

enum { MAX_NESTING = 16 };

static const pf_transform *find_transform(const pf_scanner *scanner, pf_text name)
{
    static const pf_transform *const *const lists[] = {transforms, pf_colour_transforms,
                                                       pf_warp_transforms};
    const char *nearest = "Compose";
    for (size_t i = 0; i < PF_COUNT(lists); i++) {
        for (const pf_transform *const *entry = lists[i]; *entry; entry++) {
            if (pf_text_is(name, (*entry)->name))
                return *entry;
            nearest = pf_nearest_name(name, (const char *[]){nearest, (*entry)->name, NULL});
        }
    }
    pf_scan_error(scanner, name.start, "unknown transform \"%.*s\"; the nearest is %s",
                  PF_TEXT(name), nearest);
    return NULL;
}

static bool parse_step(pf_scanner *scanner, pf_text name, pf_recipe *recipe)
{
    const pf_transform *transform = find_transform(scanner, name);
    if (!transform)
        return false;
    pf_call call = {scanner, name, transform->parameters};
    if (!pf_scan_call(&call))
        return false;
    if (!transform->draw)
        return transform->read(&call, NULL, &recipe->flow);

    if (recipe->step_count == PF_MAX_STEPS)
        return pf_fail_at(scanner, name.start, "a recipe may have at most %d steps", PF_MAX_STEPS);
    pf_recipe_step *step = &recipe->steps[recipe->step_count++];
    *step = (pf_recipe_step){transform, calloc(1, transform->arguments_size), recipe->flow};
    if (!step->arguments)
        return pf_fail_memory(scanner->err);
    recipe->flow.stages++;
    if (!transform->read(&call, step->arguments, &recipe->flow))
        return false;
    return recipe->flow.stages <= PF_MAX_STAGES ||
           pf_fail_at(scanner, name.start, "a recipe may do at most %d operations on an image",
                      PF_MAX_STAGES);
}

/* Steps and groups of steps, up to `closer`. torchvision prints no commas between them. */
static bool parse_steps(pf_scanner *scanner, char closer, int depth, pf_recipe *recipe)
{
    if (depth > MAX_NESTING)
        return pf_fail_at(scanner, scanner->at, "the recipe is nested too deeply");
    pf_text name;
    pf_scan_keyword(scanner, &name); /* train = Compose(transforms=[...]) */
    while (pf_scan_peek(scanner) != closer) {
        bool ok;
        if (!*scanner->at)
            ok = pf_scan_expected(scanner, closer == ')' ? "\")\"" : "\"]\"");
        else if (pf_scan_take(scanner, '['))
            ok = parse_steps(scanner, ']', depth + 1, recipe);
        else if (pf_scan_take(scanner, '('))
            ok = parse_steps(scanner, ')', depth + 1, recipe);
        else if (!pf_scan_name(scanner, &name))
            ok = pf_scan_expected(scanner, "a transform");
        else if (pf_text_is(name, "Compose"))
            ok = pf_scan_peek(scanner) == '(' || pf_scan_expected(scanner, "\"(\"");
        else
            ok = parse_step(scanner, name, recipe);
        if (!ok)
            return false;
        pf_scan_take(scanner, ',');
    }
    scanner->at += closer != '\0';
    return true;
}

static bool choose_dtype(pf_recipe *recipe, pinfeed_error *err)
{
    pinfeed_dtype *dtype = &recipe->options.dtype;
    if (*dtype == PINFEED_DTYPE_DEFAULT)
        *dtype = recipe->flow.tensor ? PINFEED_F32 : PINFEED_U8;
    if (*dtype == PINFEED_U8 && recipe->flow.tensor)
        return pf_fail(err, PINFEED_ERROR_USAGE,
                       "dtype: u8 cannot hold what ToTensor and Normalize give; take them out of "
                       "the recipe, or ask for f16, bf16 or f32");
    if (*dtype == PINFEED_U8 || *dtype == PINFEED_F16 || *dtype == PINFEED_BF16 ||
        *dtype == PINFEED_F32)
        return true;
    const char *name = pinfeed_dtype_name(*dtype);
    return pf_fail(err, PINFEED_ERROR_USAGE, "dtype: images can be u8, f16, bf16 or f32, not %s",
                   name ? name : "that");
}

static void settle_maps(pf_recipe *recipe)
{
    const pf_affine *whole = &recipe->flow.map;
    for (int c = 0; c < 3; c++) {
        recipe->map.scale[c] = (float)whole->scale[c];
        recipe->map.bias[c] = (float)whole->bias[c];
        for (pf_recipe_step *step = recipe->steps; step < recipe->steps + recipe->step_count;
             step++) {
            step->later.scale[c] = whole->scale[c] / step->before.map.scale[c];
            step->later.bias[c] = whole->bias[c] - step->before.map.bias[c] * step->later.scale[c];
        }
    }
    pf_pixel_ops_init(&recipe->ops, recipe->options.simd, &recipe->map);
}

static uint64_t digest_bytes(uint64_t digest, const void *data, size_t size)
{
    for (const uint8_t *byte = data; size--; byte++)
        digest = pf_subkey(digest, *byte);
    return digest;
}

static uint64_t digest_of(const pf_recipe *recipe)
{
    uint64_t digest = digest_bytes(recipe->flow.tensor, &recipe->map, sizeof recipe->map);
    for (const pf_recipe_step *step = recipe->steps; step < recipe->steps + recipe->step_count;
         step++) {
        digest = digest_bytes(digest, step->transform->name, strlen(step->transform->name) + 1);
        digest = digest_bytes(digest, step->arguments, step->transform->arguments_size);
        digest = pf_subkey(digest, step->before.tensor);
    }
    return digest;
}

pf_recipe *pf_recipe_parse(const char *text, const pf_recipe_options *options, pinfeed_error *err)
{
    if (options->channels != 1 && options->channels != 3) {
        pf_error_set(err, PINFEED_ERROR_USAGE, "channels: images can have 1 or 3, not %d",
                     options->channels);
        return NULL;
    }
    text = text ? text : "";
    if (strnlen(text, PF_MAX_RECIPE_BYTES + 1) > PF_MAX_RECIPE_BYTES) {
        pf_error_set(err, PINFEED_ERROR_USAGE, "a recipe may have at most %d bytes",
                     PF_MAX_RECIPE_BYTES);
        return NULL;
    }
    pf_recipe *recipe = calloc(1, sizeof *recipe);
    if (!recipe) {
        (void)pf_fail_memory(err);
        return NULL;
    }
    recipe->options = *options;
    recipe->flow = (pf_flow){options->channels, .map.scale = {1 / 255.0, 1 / 255.0, 1 / 255.0}};
    pf_scanner scanner = {text, text, err};
    if (!parse_steps(&scanner, '\0', 0, recipe) || !choose_dtype(recipe, err)) {
        pf_recipe_free(recipe);
        return NULL;
    }
    settle_maps(recipe);
    recipe->digest = digest_of(recipe);
    return recipe;
}

void pf_recipe_free(pf_recipe *recipe)
{
    for (int i = 0; recipe && i < recipe->step_count; i++)
        free(recipe->steps[i].arguments);
    free(recipe);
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

bool pf_recipe_final_map(const pf_recipe *recipe, pf_pixel_map *map)
{
    *map = recipe->map;
    return pf_dtype_is_float(recipe->options.dtype) && !recipe->flow.floats;
}
