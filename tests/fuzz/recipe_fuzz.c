/* Any text is refused with a cause and its place or step, or is a recipe that keeps its promises: a
 * region inside the image, a true size, enough scratch, and the same bytes on every SIMD level. */
#include "tests/fuzz/fuzz.h"
#include "workers/transform/mix.h"

enum { MAX_SIDE = 200, MAX_BYTES = 1 << 18 };

static uint8_t *noise(size_t size, uint64_t seed)
{
    uint8_t *bytes = malloc(size + !size);
    for (size_t i = 0; i < size; i++)
        bytes[i] = (uint8_t)((seed + i) * PF_GOLDEN_RATIO >> 56);
    return bytes;
}

static bool scribble(void *user, const pinfeed_canvas *canvas)
{
    (void)user;
    for (int i = 0; i < canvas->width * canvas->height * canvas->channels; i++)
        canvas->pixels[i] ^= (uint8_t)(canvas->key + i);
    return true;
}

static uint8_t *apply(const pf_recipe *recipe, const pf_draw *draw, int channels, size_t size)
{
    int width = draw->region.width;
    int height = draw->region.height;
    int row = width * channels * pf_value_size(draw->depth.dtype);
    uint8_t *pixels = noise((size_t)row * height, 0);
    pf_image image = pf_image_packed_as(draw->depth.dtype, pixels, width, height, channels, row);
    image.padded = false;
    size_t scratch_size = pf_recipe_scratch(recipe, draw);
    uint8_t *scratch = aligned_alloc(PF_ARENA_ALIGN, scratch_size);
    uint8_t *out = noise(size, (uintptr_t)recipe);
    pf_recipe_apply(recipe, draw, &image, (pf_arena){scratch, scratch_size},
                    &(pf_destination){out, .cold = true}, NULL);
    free(scratch);
    free(pixels);
    return out;
}

static const char *check_draw(const pf_recipe *recipe, const pf_draw *draw)
{
    pf_rect region = draw->region;
    if (region.x < 0 || region.y < 0 ||
        region.x + region.width > pf_shrunk(draw->geometry.source_width, draw->shrink) ||
        region.y + region.height > pf_shrunk(draw->geometry.source_height, draw->shrink))
        return "the region is outside the image";
    int width, height;
    if (pf_recipe_fixed_size(recipe, &width, &height) &&
        (width != draw->width || height != draw->height))
        return "the fixed size is not the drawn one";
    if (draw->channels != pf_recipe_channels(recipe))
        return "the channels are not the drawn ones";
    pf_batch_mix batch = {recipe, draw->stage_count, draw->width, draw->height, 4};
    pf_mix_draw mix = pf_mix_of_row(&batch, draw->width % batch.rows);
    if (!(mix.weight >= 0 && mix.weight <= 1) || mix.box.x < 0 || mix.box.y < 0 ||
        mix.box.x + mix.box.width > draw->width || mix.box.y + mix.box.height > draw->height)
        return "the mix is out of range";
    if (pf_recipe_ends_in_map(recipe) && !draw->all_floats && draw->stage_count > 0 &&
        draw->stages[draw->stage_count - 1].floats)
        return "a stage follows the final map";
    return NULL;
}

static void run(const char *text, pf_recipe_options options, const pf_recipe *scalar,
                pf_random *random)
{
    int width = 1 + (int)pf_random_below(random, MAX_SIDE);
    int height = 1 + (int)pf_random_below(random, MAX_SIDE / 4);
    static const pf_depth depths[] = {{0}, {PINFEED_U16, UINT16_MAX}, {PINFEED_I16}, {PINFEED_F32}};
    pf_subject subject = {width, height, 8};
    subject.depth = depths[options.deep ? pf_random_below(random, PF_COUNT(depths)) : 0];
    pf_draw draw;
    if (!pf_recipe_draw_for(scalar, pf_random_bits(random), &subject, &draw, NULL))
        return;
    fuzz_report(check_draw(scalar, &draw));
    size_t size = (size_t)draw.width * draw.height * draw.channels *
                  pinfeed_dtype_size(pf_recipe_dtype(scalar));
    if (pf_add(size, pf_recipe_scratch(scalar, &draw)) > MAX_BYTES)
        return;

    int channels = options.deep ? options.channels : pf_random_below(random, 4) ? 3 : 1;
    uint8_t *expected = apply(scalar, &draw, channels, size);
    for (options.simd = PF_SIMD_SCALAR + 1; options.simd < PF_SIMD_COUNT; options.simd++) {
        if (!pf_simd_supported(options.simd))
            continue;
        pf_recipe *recipe = pf_recipe_parse(text, &options, NULL);
        uint8_t *got = apply(recipe, &draw, channels, size);
        fuzz_report(memcmp(got, expected, size) == 0 ? NULL : "SIMD levels differ");
        free(got);
        pf_recipe_free(recipe);
    }
    free(expected);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const pinfeed_dtype dtypes[] = {0, PINFEED_F16, PINFEED_BF16, PINFEED_F32};
    static const pinfeed_custom_transform own = {sizeof own, "Own", scribble, NULL};
    pf_random random = {fuzz_hash(data, size)};
    uint64_t choices = pf_random_bits(&random);
    pf_recipe_options options = {
        .channels = choices & 7 ? 3 : 1,
        .dtype = dtypes[choices >> 3 & 3],
        .layout = choices >> 5 & 1,
        .simd = PF_SIMD_SCALAR,
        .customs = &own,
        .custom_count = 1,
    };
    if (choices >> 6 & 1) {
        options.deep = true;
        options.channels = 1 + (int)pf_random_below(&random, 10);
        options.range.high = choices >> 7 & 1 ? 200 : 0;
    }
    char *text = strndup((const char *)data, size);

    pinfeed_error err;
    pf_recipe *recipe = pf_recipe_parse(text, &options, &err);
    if (recipe)
        run(text, options, recipe, &random);
    else if (err.status != PINFEED_ERROR_USAGE ||
             !(strstr(err.message, "column ") || strstr(err.message, "8-bit") ||
               strstr(err.message, "dtype: ")))
        fuzz_report("an error has no column");
    pf_recipe_free(recipe);
    free(text);
    return 0;
}
