/* Deep images, and those with many bands. */
#include <stdio.h>
#include <stdlib.h>

#include "tests/lib/expect.h"
#include "tests/support/guarded.h"
#include "tests/workers/transform/harness.h"
#include "workers/base/random.h"

enum { WIDTH = 37, HEIGHT = 45, AREA = WIDTH * HEIGHT, KEYS = 4 };

static const char *const moves[] = {
    "RandomCrop(30), RandomHorizontalFlip(), RandomVerticalFlip()",
    "RandomHorizontalFlip(), RandomResizedCrop((20, 50)), RandomVerticalFlip()",
    "Resize((5, 3), bicubic), Resize(40, lanczos), RandomHorizontalFlip(), CenterCrop(44)",
    "RandomCrop(40, 9, padding_mode=reflect), RandomHorizontalFlip(), Pad((1, 2, -3, 4))",
    "Pad(60), RandomCrop(20), Pad(3, padding_mode=edge)",
    "RandomRotation(40), RandomAffine(20, (0.1, 0.2), (0.7, 1.3), interpolation=bilinear)",
    "RandomPerspective(0.9, 1), RandomErasing(1), RandomHorizontalFlip(), RandomErasing(1)",
    "GaussianBlur((3, 23), (0.5, 4)), RandomCrop(30), RandomHorizontalFlip(), GaussianBlur(9)",
};

static pf_depth depth_of(pinfeed_dtype dtype)
{
    return (pf_depth){dtype, dtype == PINFEED_U16 ? UINT16_MAX : 0};
}

/* Its memory ends at an inaccessible page. As f32, its values are from 0 to 1. */
static pf_image make_image(pinfeed_dtype dtype, int channels, bool planar)
{
    size_t count = (size_t)AREA * channels;
    ptrdiff_t size = pf_value_size(dtype);
    void *values = guarded_alloc(count * size, 1);
    pf_random random = {2};
    for (size_t i = 0; dtype == PINFEED_F32 && i < count; i++)
        ((float *)values)[i] = (float)pf_random_unit(&random);
    if (planar)
        return (pf_image){values, WIDTH,       HEIGHT, channels, WIDTH * size,
                          size,   AREA * size, false,  dtype};
    pf_image image =
        pf_image_packed_as(dtype, values, WIDTH, HEIGHT, channels, WIDTH * size * channels);
    image.padded = false;
    return image;
}

static void free_image(const pf_image *image)
{
    guarded_free((void *)image->data, (size_t)AREA * image->channels * pf_value_size(image->dtype));
}

static test_blob run(const char *text, pf_recipe_options options, const pf_image *image,
                     uint64_t key)
{
    options.channels = image->channels;
    options.deep = pf_is_deep(image->dtype);
    pf_recipe *recipe = must_parse(text, options);
    pf_draw draw;
    pinfeed_error err;
    pf_subject subject = {image->width, image->height, 1, .depth = depth_of(image->dtype)};
    cr_assert(pf_recipe_draw_for(recipe, key, &subject, &draw, &err), "%s", err.message);
    size_t scratch_size = pf_recipe_scratch(recipe, &draw);
    size_t size = (size_t)draw.width * draw.height * draw.channels *
                  pinfeed_dtype_size(pf_recipe_dtype(recipe));
    pf_arena scratch = {guarded_alloc(scratch_size, options.simd), scratch_size};
    pf_destination out = {guarded_alloc(size, options.simd), .cold = key % 2};
    pf_image region = pf_image_crop(*image, draw.region);
    cr_assert(pf_recipe_apply(recipe, &draw, &region, scratch, &out, NULL));
    test_blob result = test_blob_copy(out.data, size);
    guarded_free(scratch.next, scratch_size);
    guarded_free(out.data, size);
    pf_recipe_free(recipe);
    return result;
}

#define AS(type, ...) ((pf_recipe_options){.dtype = (type), .simd = pf_simd_best(), __VA_ARGS__})

static float *floats_of(const char *text, pf_recipe_options options, const pf_image *image)
{
    return (float *)run(text, options, image, 0).data;
}

Test(depth, stored_values_arrive_exactly)
{
    static const pinfeed_dtype dtypes[] = {PINFEED_U8, PINFEED_U16, PINFEED_F32};
    static const int bands[] = {1, 2, 3, 4, 13, 64};
    for (size_t i = 0; i < PF_COUNT(dtypes) * PF_COUNT(bands) * 2; i++) {
        pf_image image = make_image(dtypes[i % 3], bands[i / 3 % 6], i >= 18);
        if (image.dtype == PINFEED_F32)
            memcpy((void *)image.data, (float[]){-0.0F, NAN, -INFINITY, 1e-42F}, 4 * sizeof(float));
        test_blob result =
            run("RandomVerticalFlip(1), Pad(2), RandomVerticalFlip(1), CenterCrop((45, 37))",
                AS(image.dtype, .layout = i >= 18 ? PINFEED_NCHW : PINFEED_NHWC), &image, 0);
        cr_expect_arr_eq(result.data, image.data, result.size, "case %zu", i);
        free(result.data);
        free_image(&image);
    }
}

Test(depth, floats_are_scaled_as_in_torchvision_or_by_the_range)
{
    pf_image image = make_image(PINFEED_U16, 1, false), with_signs = image;
    with_signs.dtype = PINFEED_I16;
    float *results[] = {
        floats_of("", AS(PINFEED_F32), &image),
        floats_of("ToDtype(torch.float32)", AS(0), &image),
        floats_of("ToDtype(torch.float32, scale=True)", AS(0), &with_signs),
        floats_of("Normalize(0.5, 0.25)", AS(0, .range = {-1000, 3000}), &with_signs),
    };
    test_blob levels = run("", AS(0, .range = {1000, 52000}), &image, 0);
    for (int i = 0; i < AREA; i++) {
        uint16_t value = ((const uint16_t *)image.data)[i];
        cr_assert_eq(results[0][i], (float)value * (float)(1.0 / 65535));
        cr_assert_eq(results[1][i], value);
        cr_assert_eq(results[2][i], (int16_t)value);
        cr_assert_float_eq(results[3][i], (((int16_t)value + 1000) / 4000.0 - 0.5) * 4, 1e-5);
        cr_assert_float_eq(levels.data[i], PF_CLAMP((value - 1000) / 200.0, 0, 255), 0.501);
    }
    for (size_t i = 0; i < PF_COUNT(results); i++)
        free(results[i]);
    free(levels.data);
    free_image(&image);
}

Test(depth, every_step_gives_what_it_gives_for_8_bits_after_ToTensor)
{
    pf_image levels = make_image(PINFEED_U8, 3, false), deep = make_image(PINFEED_U16, 3, false);
    for (int i = 0; i < 3 * AREA; i++)
        ((uint16_t *)deep.data)[i] = (uint16_t)(levels.data[i] * 257);
    for (size_t i = 1; i < PF_COUNT(moves) * KEYS; i++) {
        char before[256], after[256];
        const char *steps = moves[i / KEYS];
        snprintf(before, sizeof before, "%s, Normalize(imagenet)", steps);
        snprintf(after, sizeof after, "ToTensor(), %s, Normalize(imagenet)", steps);
        test_blob expected = run(after, AS(0), &levels, i), actual = run(before, AS(0), &deep, i);
        for (size_t at = 0; at < expected.size / sizeof(float); at++)
            cr_assert_float_eq(((float *)actual.data)[at], ((float *)expected.data)[at], 1e-5, "%s",
                               steps);
        free(expected.data);
        free(actual.data);
    }
    free_image(&levels);
    free_image(&deep);
}

Test(depth, each_band_comes_out_as_it_would_alone)
{
    enum { BANDS = 5 };
    pf_image image = make_image(PINFEED_U16, BANDS, false);
    for (size_t i = 0; i < PF_COUNT(moves); i++) {
        char text[512];
        snprintf(text, sizeof text,
                 "Pad(1, (0, 1000, 2000, 3000, 4000)), %s, Normalize((0, 1, 2, 3, 4), (1, 2, 3, 4, "
                 "5)), Pad(1, (0, -1, -2, -3, -4))",
                 moves[i]);
        test_blob all = run(text, AS(0), &image, i);
        for (int c = 0; c < BANDS; c++) {
            pf_image band = image;
            band.data += c * band.channel_stride;
            band.channels = 1;
            snprintf(text, sizeof text, "Pad(1, %d), %s, Normalize(%d, %d), Pad(1, %d)", 1000 * c,
                     moves[i], c, c + 1, -c);
            test_blob alone = run(text, AS(0), &band, i);
            cr_expect_arr_eq(all.data + c * alone.size, alone.data, alone.size, "%s", text);
            free(alone.data);
        }
        free(all.data);
    }
    free_image(&image);
}

Test(depth, every_simd_level_gives_the_same_bytes)
{
    static const pinfeed_dtype stored[] = {PINFEED_U8, PINFEED_U16, PINFEED_I16, PINFEED_F32};
    static const pinfeed_dtype delivered[] = {PINFEED_U8, PINFEED_U16, PINFEED_F16, PINFEED_BF16,
                                              PINFEED_F32};
    pf_random random = {3};
    for (size_t i = 0; i < PF_COUNT(moves) * PF_COUNT(delivered); i++) {
        pf_image image = make_image(stored[pf_random_below(&random, 4)],
                                    1 + (int)pf_random_below(&random, 10), i % 3 == 0);
        if (image.dtype == PINFEED_F32)
            memcpy((uint8_t *)image.data + AREA * sizeof(float) / 8 * 4,
                   (float[]){-NAN, INFINITY, -INFINITY}, 3 * sizeof(float));
        pf_recipe_options options = {.dtype = delivered[i % 5], .layout = i % 2, .range = {0, 200}};
        const char *text = i < 5 ? "RandomRotation(30, bicubic)" : moves[i / 5];
        for (pf_simd level = PF_SIMD_SCALAR + 1; level < PF_SIMD_COUNT; level++) {
            pf_recipe_options vector = options;
            vector.simd = level;
            if (pf_simd_supported(level))
                cr_expect(same_bytes(run(text, options, &image, i), run(text, vector, &image, i)),
                          "%s", text);
        }
        free_image(&image);
    }
}

Test(depth, noise_differs_between_all_rows_and_bands)
{
    enum { BANDS = 6 };
    pf_image image = make_image(PINFEED_F32, BANDS, true);
    static const char *const texts[] = {"ToTensor(), RandomErasing(1, value='random')",
                                        "ToTensor(), RandomErasing(probability=1, mode=rand)"};
    for (size_t i = 0; i < PF_COUNT(texts); i++) {
        float *erased = floats_of(texts[i], AS(0), &image);
        int first = 0;
        while (erased[first] == ((const float *)image.data)[first])
            first++;
        for (int c = 1; c < BANDS; c++) {
            for (int other = 0; other < c; other++) {
                cr_expect_neq(erased[c * AREA + first], erased[other * AREA + first]);
                cr_expect_neq(erased[c * AREA + first], erased[other * AREA + first + WIDTH]);
            }
        }
        free(erased);
    }
    free_image(&image);
}

Test(depth, nan_spreads_no_further_than_the_filter_reaches)
{
    pf_image image = make_image(PINFEED_F32, 1, true);
    ((float *)image.data)[20 * WIDTH + 20] = NAN;
    float *wide = floats_of("Resize((45, 74))", AS(PINFEED_F32), &image);
    float *tall = floats_of("Resize((90, 37))", AS(PINFEED_F32), &image);
    int count = 0;
    for (int i = 0; i < 2 * AREA; i++)
        count += (isnan(wide[i]) != 0) + (isnan(tall[i]) != 0);
    cr_expect_eq(count, 4 + 4);
    free(wide);
    free(tall);
    free_image(&image);
}

Test(depth, a_range_is_two_rising_numbers)
{
    pf_range range;
    pinfeed_error err;
    cr_assert(pf_read_stated_range(" -1e3 : 4095.5", &range, &err));
    cr_expect(range.low == -1000 && range.high == 4095.5);
    static const char *const wrong[] = {"",    "4095",  "0:",     "0,1", "1:1",
                                        "2:1", "0:1:2", "0:1e99", "a:b"};
    for (size_t i = 0; i < PF_COUNT(wrong); i++) {
        cr_expect_not(pf_read_stated_range(wrong[i], &range, &err), "%s", wrong[i]);
        expect_error(&err, PINFEED_ERROR_USAGE, "such as 0:4095");
    }
}

Test(depth, what_would_lose_values_is_refused)
{
    static const struct {
        const char *text;
        pf_recipe_options options;
        const char *words;
    } cases[] = {
        {"ColorJitter(0.1)",
         {4},
         "ColorJitter works only on 8-bit RGB or grey images, and these have 4"},
        {"RandomApply([RandAugment()], 0.5)", {3, PINFEED_U16}, "RandAugment works only on 8-bit"},
        {"GaussianBlur(radius=1), ToTensor()", {1, .range = {0, 9}}, "ToDtype(torch.uint8"},
        {"Pad(1, 300)", {1, .deep = true}, "Pad: the images have become 8-bit"},
        {"ToDtype(torch.uint8)", {1, PINFEED_U16}, "take that step out"},
        {"Normalize((1, 2, 3, 4), 1)", {3}, "for more, set channels"},
        {"Normalize(imagenet)", {13}, "13 channels"},
        {"Normalize(0, (1, 1, 1, 0))", {4}, "other than 0"},
    };
    for (size_t i = 0; i < PF_COUNT(cases); i++) {
        pinfeed_error err;
        cr_assert_null(pf_recipe_parse(cases[i].text, &cases[i].options, &err));
        expect_error(&err, PINFEED_ERROR_USAGE, cases[i].words);
    }
}

Test(depth, every_band_and_the_range_count_in_the_digest)
{
    pf_recipe *recipes[] = {
        must_parse("Pad(1), Normalize(0, 1)", (pf_recipe_options){4}),
        must_parse("Pad(1), Normalize((0, 0, 0, 1), 1)", (pf_recipe_options){4}),
        must_parse("Pad(1, (0, 0, 0, 1)), Normalize(0, 1)", (pf_recipe_options){4}),
        must_parse("Pad(1), Normalize(0, 1)", (pf_recipe_options){4, .range = {0, 9}}),
        must_parse("Pad(1)", (pf_recipe_options){3}),
        must_parse("Pad(1)", (pf_recipe_options){3, .range = {0, 9}}),
    };
    for (size_t i = 0; i < PF_COUNT(recipes); i++) {
        for (size_t other = i + 1; other < PF_COUNT(recipes); other++)
            cr_expect_neq(pf_recipe_digest(recipes[i]), pf_recipe_digest(recipes[other]));
        pf_recipe_free(recipes[i]);
    }
}
