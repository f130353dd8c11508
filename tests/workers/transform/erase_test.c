#include <criterion/criterion.h>
#include <stdio.h>
#include <stdlib.h>

#include "tests/support/photos.h"
#include "tests/workers/transform/harness.h"
#include "workers/transform/operation.h"

enum { WIDTH = 32, HEIGHT = 24, AREA = WIDTH * HEIGHT, KEYS = 12 };

static test_blob make(const char *text, uint64_t key, pf_recipe_options options, pf_draw *draw)
{
    pf_recipe *recipe = must_parse(text, options);
    *draw = must_draw(recipe, key, 50, 40, 1);
    test_blob pixels = test_pixels(50, 40, key);
    pf_image image = pf_image_packed(pixels.data, 50, 40, 3, 3 * 50);
    test_blob result = apply_guarded(recipe, draw, options.channels, &image, key % ARRANGEMENTS,
                                     (pf_destination){.cold = key % 2});
    free(pixels.data);
    pf_recipe_free(recipe);
    return result;
}

/* `values` are those of the box, in the output's units. */
static void expect_box(const char *plain, const char *erased, const float values[3],
                       pf_recipe_options options)
{
    for (uint64_t key = 0; key < KEYS; key++) {
        pf_draw draw;
        test_blob expected = make(plain, key, options, &draw);
        test_blob got = make(erased, key, options, &draw);
        cr_assert_eq(draw.stage_count, 2);
        pf_rect box = draw.stages[1].erase.box;
        cr_assert(box.width < WIDTH && box.height < HEIGHT && pf_rect_area(box));
        for (int i = 0; i < box.width * box.height * options.channels; i++) {
            int c = i % options.channels, inside = i / options.channels;
            size_t pixel = (box.y + inside / box.width) * WIDTH + box.x + inside % box.width;
            size_t at = options.layout == PINFEED_NCHW ? (size_t)c * AREA + pixel
                                                       : pixel * options.channels + c;
            if (options.dtype == PINFEED_U8)
                expected.data[at] = (uint8_t)values[c];
            else
                pf_store_float(expected.data, at, values[c], options.dtype);
        }
        cr_assert(same_bytes(got, expected), "%s, key %d", erased, (int)key);
    }
}

Test(erase, sets_its_box_and_nothing_else_in_each_type_and_layout)
{
    static const pinfeed_dtype dtypes[] = {PINFEED_F32, PINFEED_F16, PINFEED_BF16};
    for (int i = 0; i < 6; i++) {
        pf_recipe_options rgb = {3, dtypes[i % 3], i / 3, pf_simd_best()};
        pf_recipe_options gray = {1, rgb.dtype, rgb.layout, rgb.simd};
        expect_box("Resize((24, 32)), Normalize(imagenet)",
                   "Resize((24, 32)), Normalize(imagenet), RandomErasing(1, value=(1, -2, 0.3))",
                   (float[]){1, -2, 0.3F}, rgb);
        expect_box("Resize((24, 32)), Normalize(0.5, 0.25)",
                   "Resize((24, 32)), ToTensor(), RandomErasing(1), Normalize(0.5, 0.25)",
                   (float[3]){-2}, gray);
        expect_box("Resize((24, 32)), ToDtype(float)",
                   "Resize((24, 32)), RandomErasing(1, value=7), ToDtype(float)",
                   (float[]){7, 7, 7}, rgb);
        expect_box("ToTensor(), Resize((24, 32))", "ToTensor(), Resize((24, 32)), RandomErasing(1)",
                   (float[]){0, 0, 0}, rgb);
        rgb.dtype = PINFEED_U8;
        expect_box("Resize((24, 32))", "Resize((24, 32)), RandomErasing(1, value=[9, 0, 255])",
                   (float[]){9, 0, 255}, rgb);
    }
}

Test(erase, leaves_the_resize_to_write_the_destination)
{
    size_t scratch[2];
    for (int erases = 0; erases < 2; erases++) {
        char text[100];
        snprintf(text, sizeof text, "Resize(176), Normalize(imagenet), RandomErasing(%d)", erases);
        pf_recipe *recipe = must_parse(text, RGB_OPTIONS);
        pf_draw draw = must_draw(recipe, 0, 300, 300, 1);
        cr_assert_eq(draw.stage_count, 1 + erases);
        scratch[erases] = pf_recipe_scratch(recipe, &draw);
        pf_recipe_free(recipe);
    }
    cr_expect_eq(scratch[0], scratch[1]);
}

Test(erase, a_later_crop_flip_or_pad_shows_the_same_image)
{
    static const char *const erasers[] = {
        "CenterCrop((24, 32)), RandomErasing(1, value=3), ToTensor()",
        "CenterCrop((24, 32)), ToTensor(), RandomErasing(1, value='random'), RandomErasing(1)",
    };
    static const char *const moves[] = {
        "CenterCrop((14, 20))",
        "RandomHorizontalFlip(1), CenterCrop((14, 20))",
        "CenterCrop((14, 20)), RandomVerticalFlip(1)",
        "Pad(1), RandomHorizontalFlip(1), CenterCrop((14, 20)), RandomVerticalFlip(1)",
    };
    for (uint64_t key = 0; key < 8 * (uint64_t)KEYS; key++) {
        int move = key % 4;
        char text[200];
        snprintf(text, sizeof text, "%s, %s", erasers[key / 4 % 2], moves[move]);
        pf_draw draw;
        float *whole = (void *)make(erasers[key / 4 % 2], key, RGB_OPTIONS, &draw).data;
        float *part = (void *)make(text, key, RGB_OPTIONS, &draw).data;
        int wrong = 0;
        for (int i = 0; i < 3 * 14 * 20; i++) {
            int x = move & 1 ? 19 - i % 20 : i % 20;
            int y = move & 2 ? 13 - i / 20 % 14 : i / 20 % 14;
            wrong += part[i] != whole[i / (14 * 20) * AREA + (y + 5) * WIDTH + x + 6];
        }
        cr_expect_eq(wrong, 0, "%s", text);
        free(whole);
        free(part);
    }
}
