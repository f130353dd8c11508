/* Masks. Each pixel of these images and masks holds its own place, so any output says where it
 * came from. */
#include "workers/transform/mask.h"

#include <criterion/criterion.h>
#include <stdio.h>
#include <stdlib.h>

#include "tests/support/guarded.h"
#include "tests/workers/transform/harness.h"
#include "workers/base/random.h"

enum { SIDE = 256, FILL = -7 };

/* Red is the column, green the row and blue 255; the mask has the column in its low byte. */
static uint8_t ramps[SIDE][SIDE][3];
static uint16_t places[SIDE][SIDE];

static const pf_mask place_mask = {(const uint8_t *)places, 2, sizeof *places, sizeof **places};

static void draw_places(void)
{
    for (int y = 0; y < SIDE; y++) {
        for (int x = 0; x < SIDE; x++) {
            memcpy(ramps[y][x], (uint8_t[]){x, y, 255}, 3);
            places[y][x] = (uint16_t)(y * SIDE + x);
        }
    }
}

TestSuite(mask_geometry, .init = draw_places);

static test_blob apply_mask(const pf_draw *draw, const pf_mask *mask, pinfeed_dtype dtype,
                            int64_t fill)
{
    size_t scratch_size = pf_mask_scratch(draw);
    size_t size = (size_t)draw->width * draw->height * pinfeed_dtype_size(dtype);
    uint8_t *scratch = guarded_alloc(scratch_size, 1);
    pf_mask_output out = {guarded_alloc(size, 2), (int)pinfeed_dtype_size(dtype), 1, fill};
    pf_mask_apply(draw, mask, (pf_arena){scratch, scratch_size}, &out);
    test_blob result = test_blob_copy(out.data, size);
    guarded_free(scratch, scratch_size);
    guarded_free(out.data, size);
    return result;
}

/* Each takes an interpolation mode, if it has a %s. */
static const char *const steps[] = {
    "RandomHorizontalFlip()",
    "RandomVerticalFlip()",
    "CenterCrop((70, 91))",
    "RandomCrop((64, 75), padding=9, pad_if_needed=True)",
    "RandomCrop(80, 12, True, padding_mode='edge')",
    "RandomCrop((61, 50), 5, True, padding_mode='reflect')",
    "RandomCrop(58, 7, True, padding_mode='symmetric')",
    "Resize((83, 67), %s)",
    "RandomResizedCrop(72, (0.4, 1), interpolation=%s)",
    "RandomRotation(180, %s)",
    "RandomRotation(60, %s, expand=True)",
    "RandomRotation(40, %s, center=(10, 50))",
    "RandomAffine(30, (0.2, 0.2), (0.7, 1.4), (-20, 20, -10, 10), %s)",
    "RandomAffine(0, (0.3, 0.3), (0.6, 1.7), interpolation=%s)",
    "RandomAffine(0, (0.6, 0.6), interpolation=%s)",
    "RandomPerspective(0.4, 1, %s)",
    "ResizeKeepRatio(80, 0, %s, 0.5, (0.8, 1.2), False, 0.5)",
    "RandomCropOrPad((66, 77))",
};

static void add_steps(char text[512], pf_random *random, int count, const char *mode)
{
    for (int i = 0; i < count; i++) {
        const char *step = steps[pf_random_below(random, PF_COUNT(steps))];
        const char *gap = strstr(step, "%s");
        size_t used = strlen(text);
        snprintf(text + used, 512 - used, "%.*s%s%s, ", (int)(gap ? gap - step : 512), step,
                 gap ? mode : "", gap ? gap + 2 : "");
    }
}

typedef struct pair {
    size_t area;
    uint8_t *image; /* planes */
    int32_t *mask;
} pair;

static pair transform_both(const char *text, uint64_t key, int width, int height)
{
    pf_recipe *recipe = must_parse(text, RGB_OPTIONS);
    pf_draw draw = must_draw(recipe, key, width, height, 1);
    pf_image whole = pf_image_packed((uint8_t *)ramps, width, height, 3, sizeof *ramps);
    test_blob image = apply_guarded(recipe, &draw, 3, &whole, PACKED, (pf_destination){0});
    test_blob mask = apply_mask(&draw, &place_mask, PINFEED_I32, FILL);
    pf_recipe_free(recipe);
    return (pair){image.size / 3, image.data, (int32_t *)mask.data};
}

Test(mask_geometry, shows_the_very_pixels_of_an_image_that_is_sampled_by_nearest)
{
    size_t shown = 0, filled = 0;
    for (uint64_t seed = 0; seed < 600; seed++) {
        pf_random random = {pf_mix(seed)};
        char text[512] = "";
        add_steps(text, &random, (int)(seed % 6), "nearest");
        int width = 1 + (int)pf_random_below(&random, 150);
        pair out = transform_both(text, seed, width, 1 + (int)pf_random_below(&random, 150));
        for (size_t i = 0; i < out.area; i++) {
            const uint8_t *red = out.image + i;
            int32_t expected = red[2 * out.area] ? red[out.area] * SIDE + *red : FILL;
            if (out.mask[i] != expected)
                cr_assert_fail("%s, seed %d: %d at %zu", text, (int)seed, out.mask[i], i);
            ++*(expected == FILL ? &filled : &shown);
        }
        free(out.image);
        free(out.mask);
    }
    cr_expect(shown > filled && filled > shown / 10);
}

/* A filter leaves a ramp a ramp, so the image says where it was sampled to within a level. */
Test(mask_geometry, stays_aligned_with_a_smoothed_image_and_holds_no_new_value)
{
    for (uint64_t seed = 0; seed < 300; seed++) {
        pf_random random = {pf_mix(seed)};
        char text[512] = "";
        add_steps(text, &random, 1, seed % 2 ? "bilinear" : "bicubic");
        add_steps(text, &random, 2, "nearest");
        int width = 60 + (int)pf_random_below(&random, 90);
        int height = 60 + (int)pf_random_below(&random, 90);
        pair out = transform_both(text, seed, width, height);
        size_t disputed = 0;
        for (size_t i = 0; i < out.area; i++) {
            const uint8_t *red = out.image + i;
            int x = out.mask[i] % SIDE, y = out.mask[i] / SIDE;
            disputed += (out.mask[i] == FILL) != (red[2 * out.area] == 0);
            if (out.mask[i] != FILL && (x < 0 || x >= width || y >= height || abs(x - *red) > 1 ||
                                        abs(y - red[out.area]) > 1))
                cr_assert_fail("%s, seed %d: %d at %zu", text, (int)seed, out.mask[i], i);
        }
        cr_assert_eq(disputed, 0, "%s, seed %d", text, (int)seed);
        free(out.image);
        free(out.mask);
    }
}

Test(mask_geometry, is_the_same_whether_or_not_the_image_is_shrunk_on_load)
{
    int shrunk = 0;
    for (uint64_t seed = 0; seed < 400; seed++) {
        pf_random random = {pf_mix(seed)};
        char text[512];
        snprintf(text, sizeof text, "RandomHorizontalFlip(), RandomVerticalFlip(), %s",
                 seed % 2 ? "RandomResizedCrop((3, 5)), " : "Resize(9), RandomCrop(7), ");
        add_steps(text, &random, (int)(seed % 3), "bilinear");
        int width = SIDE - (int)pf_random_below(&random, 40);
        int height = SIDE - (int)pf_random_below(&random, 40);
        pf_draw exact = draw_text(text, seed, width, height, 1);
        pf_draw quick = draw_text(text, seed, width, height, 8);
        shrunk += quick.shrink > 1;
        cr_assert(same_bytes(apply_mask(&exact, &place_mask, PINFEED_I32, FILL),
                             apply_mask(&quick, &place_mask, PINFEED_I32, FILL)),
                  "%s, seed %d", text, (int)seed);
    }
    cr_expect_gt(shrunk, 300);
}

Test(mask_geometry, maps_values_but_not_the_fill_to_each_type)
{
    static const uint8_t stored[] = {1, 2, 3, 0}; /* read as two columns, the right one first */
    static const int32_t classes[] = {50, 60, 70, 80};
    pf_mask mask = {stored + 2, 1, 1, -2, classes};
    pf_draw draw = draw_text("CenterCrop((2, 3))", 0, 2, 2, 1);
    const uint8_t bytes[] = {80, 60, 1, 50, 70, 1};
    const int64_t longs[] = {80, 60, INT64_MIN, 50, 70, INT64_MIN};
    cr_expect(same_bytes(apply_mask(&draw, &mask, PINFEED_U8, 1), test_blob_copy(bytes, 6)));
    cr_expect(same_bytes(apply_mask(&draw, &mask, PINFEED_I64, INT64_MIN),
                         test_blob_copy(longs, sizeof longs)));
}

Test(mask_geometry, is_not_read_when_nothing_of_it_shows)
{
    pf_draw draw = draw_text("RandomRotation((90, 90), center=(500, 0))", 0, 3, 1, 1);
    cr_expect(same_bytes(apply_mask(&draw, NULL, PINFEED_U8, 9), test_blob_copy("\t\t\t", 3)));
}

Test(mask_geometry, skips_colours)
{
    const char *text = "ColorJitter(0.4, 0.4, 0.4, 0.1), GaussianBlur(5), RandomSolarize(9, p=1), "
                       "RandomCrop(30), RandomHorizontalFlip(1)";
    for (uint64_t seed = 0; seed < 200; seed++) {
        pf_draw draw = draw_text(text, seed, 50, 40, 1);
        pair out = transform_both(text, seed, 50, 40);
        int left = (int)draw.geometry.x, top = (int)draw.geometry.y;
        for (int i = 0; i < 30 * 30; i += 7)
            cr_assert_eq(out.mask[i], places[top + i / 30][left + 29 - i % 30]);
        free(out.image);
        free(out.mask);
    }
}

/* Where a policy has warped the image, it has left its colours alone. Returns how often it did. */
static int count_followed_warps(const char *policy)
{
    int warped = 0;
    for (uint64_t seed = 0; seed < 200; seed++) {
        bool moved = draw_text(policy, seed, 50, 40, 1).geometry.warped;
        pair out = transform_both(policy, seed, 50, 40);
        for (size_t i = 0; i < out.area; i++) {
            const uint8_t *red = out.image + i;
            int32_t shown = red[2 * out.area] ? red[out.area] * SIDE + *red : FILL;
            if (out.mask[i] != (moved ? shown : places[i / 50][i % 50]))
                cr_assert_fail("%s, seed %d: %d at %zu", policy, (int)seed, out.mask[i], i);
        }
        warped += moved;
        free(out.image);
        free(out.mask);
    }
    return warped;
}

Test(mask_geometry, follows_a_policy_in_its_warps_and_not_in_its_colours)
{
    int warped = count_followed_warps("TrivialAugmentWide()");
    cr_expect(warped > 45 && warped < 100, "%d of 200, and 5 operations in 14 warp", warped);
    warped = count_followed_warps("RandAugment('rand-m7-mstd1-n1-p1', nearest, 0)");
    cr_expect(warped > 40 && warped < 95, "%d of 200, and 5 operations in 15 warp", warped);
    cr_expect_eq(count_followed_warps("AugMix(), AutoAugment('3a')"), 0);
}
