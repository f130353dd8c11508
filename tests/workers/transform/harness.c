#include "tests/workers/transform/harness.h"

#include <criterion/criterion.h>
#include <stdlib.h>

#include "tests/support/guarded.h"
#include "tests/support/photos.h"

pf_recipe *must_parse(const char *text, pf_recipe_options options)
{
    pinfeed_error err;
    pf_recipe *recipe = pf_recipe_parse(text, &options, &err);
    if (!recipe)
        cr_assert_fail("%s: %s", text, err.message);
    return recipe;
}

pf_draw must_draw(const pf_recipe *recipe, uint64_t key, int width, int height, int max_shrink)
{
    pinfeed_error err;
    pf_draw draw;
    if (!pf_recipe_draw(recipe, key, width, height, max_shrink, &draw, &err))
        cr_assert_fail("%s", err.message);
    return draw;
}

pf_draw draw_text(const char *text, uint64_t key, int width, int height, int max_shrink)
{
    pf_recipe *recipe = must_parse(text, RGB_OPTIONS);
    pf_draw draw = must_draw(recipe, key, width, height, max_shrink);
    pf_recipe_free(recipe);
    return draw;
}

/* `memory` has `size` bytes, and the image ends where it does. */
static pf_image arrange(const pf_image *from, arrangement kind, uint8_t *memory, size_t size)
{
    ptrdiff_t width = from->width, height = from->height, channels = from->channels;
    const ptrdiff_t strides[ARRANGEMENTS][3] = {
        [PACKED] = {width * channels, channels, 1},
        [PLANAR] = {width, 1, width * height},
        [WITH_ALPHA] = {width * 4, 4, 1},
        [TRANSPOSED] = {1, height, width * height},
        [BACKWARDS] = {-width * channels, -channels, -1},
    };
    const ptrdiff_t *stride = strides[kind];
    ptrdiff_t last =
        (height - 1) * stride[0] + (width - 1) * stride[1] + (channels - 1) * stride[2];
    uint8_t *first = memory + size - 1 - PF_MAX(last, 0);
    for (int y = 0; y < height; y++) {
        for (int x = 0; x < width; x++) {
            const uint8_t *pixel = pf_image_crop(*from, (pf_rect){x, y, 1, 1}).data;
            for (int c = 0; c < channels; c++)
                first[y * stride[0] + x * stride[1] + c * stride[2]] =
                    pixel[c * from->channel_stride];
        }
    }
    return (pf_image){first, width, height, channels, stride[0], stride[1], stride[2]};
}

test_blob apply_guarded(const pf_recipe *recipe, const pf_draw *draw, int channels,
                        const pf_image *whole, arrangement kind, pf_destination out)
{
    pf_image region = pf_image_crop(*whole, draw->region);
    size_t in_size = (size_t)region.width * region.height * 4;
    size_t scratch_size = pf_recipe_scratch(recipe, draw);
    size_t out_size = (size_t)draw->width * draw->height * channels *
                      (out.before_map ? 1 : pinfeed_dtype_size(pf_recipe_dtype(recipe)));
    uint8_t *in = guarded_alloc(in_size, 0);
    uint8_t *scratch = guarded_alloc(scratch_size, kind);
    out.data = guarded_alloc(out_size, kind);

    if (in_size)
        region = arrange(&region, kind, in, in_size);
    cr_assert(
        pf_recipe_apply(recipe, draw, &region, (pf_arena){scratch, scratch_size}, &out, NULL));
    test_blob result = test_blob_copy(out.data, out_size);
    guarded_free(in, in_size);
    guarded_free(scratch, scratch_size);
    guarded_free(out.data, out_size);
    return result;
}

test_blob apply_text(const char *text, uint64_t key, int width, int height)
{
    pf_recipe *recipe = must_parse(text, RGB_OPTIONS);
    pf_draw draw = must_draw(recipe, key, width, height, 1);
    test_blob pixels = test_pixels(width, height, key);
    pf_image image = pf_image_packed(pixels.data, width, height, 3, 3 * width);
    test_blob result = apply_guarded(recipe, &draw, 3, &image, PACKED, (pf_destination){0});
    free(pixels.data);
    pf_recipe_free(recipe);
    return result;
}

bool same_bytes(test_blob a, test_blob b)
{
    bool same = a.size == b.size && memcmp(a.data, b.data, a.size) == 0;
    free(a.data);
    free(b.data);
    return same;
}
