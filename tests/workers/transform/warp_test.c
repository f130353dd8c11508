/* RandomRotation, RandomAffine and the policies. */
#include <criterion/criterion.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "tests/support/photos.h"
#include "tests/workers/transform/harness.h"
#include "workers/transform/matrix.h"

#define RADIANS (3.14159265358979323846 / 180)

Test(warp, has_its_own_sines_and_cosines)
{
    for (int tenths = -7300; tenths <= 7300; tenths += 7) {
        double angle = tenths / 10.0 * RADIANS;
        cr_assert_float_eq(pf_direction(angle).x, cos(angle), 2e-16, "%d", tenths);
        cr_assert_float_eq(pf_direction(angle).y, sin(angle), 2e-16, "%d", tenths);
    }
    cr_expect(pf_direction(0).x == 1 && pf_direction(0).y == 0);
    pf_vector down = pf_direction(-90 * RADIANS), diagonal = pf_direction(45 * RADIANS);
    cr_expect(down.x == 0x1.1a62633145c07p-54 && down.y == -1);
    cr_expect(diagonal.x == 0x1.6a09e667f3bcdp-1 && diagonal.y == 0x1.6a09e667f3bccp-1);
    pf_vector across = pf_rotation(9000 + 180, (pf_vector){0}).across;
    cr_expect(across.x == -1 && across.y == 0);
}

static void expect_same(const char *text, const char *plain)
{
    for (int key = 0; key < 8; key++)
        cr_assert(same_bytes(apply_text(text, key, 41, 30), apply_text(plain, key, 41, 30)),
                  "%s\nis not\n%s", text, plain);
}

Test(warp, loses_nothing_in_quarter_turns)
{
    expect_same("RandomRotation(0, bicubic), RandomAffine(0, interpolation=bilinear)", "");
    expect_same("RandomRotation((180, 180), bilinear)",
                "RandomHorizontalFlip(1), RandomVerticalFlip(1)");
    expect_same("RandomRotation((90, 90), bicubic, True), RandomRotation((-90, -90), expand=True)",
                "");
    expect_same("CenterCrop(30), RandomAffine((90, 90))",
                "CenterCrop(30), RandomRotation((270, 270))");

    test_blob pixels = test_pixels(41, 30, 0);
    test_blob turned = apply_text("RandomRotation((90, 90), expand=True)", 0, 41, 30);
    for (size_t y = 0; y < 41; y++) {
        for (size_t x = 0; x < 30; x++)
            cr_assert_eq(turned.data[y * 30 + x], pixels.data[3 * (x * 41 + 40 - y)]);
    }
    free(pixels.data);
    free(turned.data);
}

static double red_at(const uint8_t *pixels, int width, int height, double x, double y)
{
    return pixels[3 * (size_t)(PF_CLAMP(y, 0, height - 1) * width + PF_CLAMP(x, 0, width - 1))];
}

Test(warp, interpolates_and_fills_as_the_formula_says)
{
    enum { WIDTH = 53, HEIGHT = 38, FILL = 201 };
    test_blob pixels = test_pixels(WIDTH, HEIGHT, 3);
    test_blob out = apply_text("RandomAffine((25, 25), None, (0.75, 0.75), None, bilinear, "
                               "(201, 0, 0), (20, 11))",
                               3, WIDTH, HEIGHT);
    double c = cos(25 * RADIANS) / 0.75, s = sin(25 * RADIANS) / 0.75;
    for (int row = 0; row < HEIGHT; row++) {
        for (int column = 0; column < WIDTH; column++) {
            double x = 20 + c * (column + 0.5 - 20) + s * (row + 0.5 - 11);
            double y = 11 - s * (column + 0.5 - 20) + c * (row + 0.5 - 11);
            double expected = 0;
            for (int i = 0; i < 4; i++) {
                double tap_x = floor(x - 0.5) + (i & 1), tap_y = floor(y - 0.5) + (i >> 1);
                expected += red_at(pixels.data, WIDTH, HEIGHT, tap_x, tap_y) *
                            (1 - fabs(tap_x + 0.5 - x)) * (1 - fabs(tap_y + 0.5 - y));
            }
            if (x < 0 || y < 0 || x >= WIDTH || y >= HEIGHT)
                expected = FILL;
            cr_assert_float_eq(out.data[row * WIDTH + column], expected - 0.5, 0.501);
        }
    }
    free(pixels.data);
    free(out.data);
}

/* Column 1 lands on the left border, and column 10 on the right one, which is outside. */
Test(warp, lets_the_matrix_decide_on_the_border)
{
    test_blob out = apply_text(
        "CenterCrop(12), RandomAffine(0, None, (0.75, 0.75), None, bilinear)", 0, 40, 40);
    const uint8_t *row = out.data + 60;
    cr_expect(!row[0] && row[1] && row[9] && !row[10]);
    free(out.data);
}

static const char *const warps[] = {
    "RandomRotation(180, fill=7)",
    "RandomRotation(180, bilinear, True, fill=99)",
    "RandomRotation(180, bicubic, center=(-20, 30))",
    "RandomAffine(20, (1, 1), (0.001, 3), (-89, 89, -89, 89), bilinear)",
    "RandomAffine(0, (1, 1), (0.001, 0.2))",
    "RandomAffine(0, (0.5, 0.5), (0.5, 1000))",
    "RandomHorizontalFlip(), RandomAffine(10, (0.2, 0.2), (0.5, 2), 30, bicubic, 255)",
    "RandAugment(3, 20, interpolation=bilinear)",
    "TrivialAugmentWide(fill=128)",
    "ToTensor(), RandomRotation(90, bilinear, fill=0.5), RandomAffine(0, (0.2, 0.2), (0.5, 2))",
};

static test_blob run(const char *text, uint64_t seed, pf_simd simd, arrangement kind)
{
    int channels = seed % 4 ? 3 : 1;
    int width = 1 + (int)(seed * 37 % 70), height = 1 + (int)(seed * 11 % 47);
    pf_recipe *recipe = must_parse(text, (pf_recipe_options){.channels = channels, .simd = simd});
    pf_draw draw = must_draw(recipe, seed, width, height, 1);
    test_blob pixels = test_pixels(width, height, seed);
    pf_image image = pf_image_packed(pixels.data, width, height, 3, (ptrdiff_t)3 * width);
    test_blob out = apply_guarded(recipe, &draw, channels, &image, kind, (pf_destination){0});
    free(pixels.data);
    pf_recipe_free(recipe);
    return out;
}

Test(warp, gives_the_same_bytes_at_every_level_and_for_any_strides)
{
    for (size_t i = 0; i < PF_COUNT(warps); i++) {
        for (uint64_t seed = 0; seed < 30; seed++) {
            for (pf_simd level = PF_SIMD_SCALAR; level < PF_SIMD_COUNT; level++) {
                if (pf_simd_supported(level))
                    cr_assert(same_bytes(run(warps[i], seed, PF_SIMD_SCALAR, PACKED),
                                         run(warps[i], seed, level, (seed + level) % ARRANGEMENTS)),
                              "%s, seed %d, %s", warps[i], (int)seed, pf_simd_name(level));
            }
        }
    }
}

/* A later crop narrows what is warped, and what is decoded. */
Test(warp, makes_a_part_as_it_makes_the_whole)
{
    enum { SIDE = 9, CROP_AREA = SIDE * SIDE };
    for (size_t i = 0; i < PF_COUNT(warps) - 1; i++) {
        char text[200];
        snprintf(text, sizeof text,
                 "%s, CenterCrop(9), RandomHorizontalFlip(1), RandomVerticalFlip(1)", warps[i]);
        for (uint64_t key = 0; key < 20; key++) {
            pf_draw draw = draw_text(warps[i], key, 61, 45, 1);
            test_blob whole = apply_text(warps[i], key, 61, 45);
            test_blob part = apply_text(text, key, 61, 45);
            int left = (int)rint((draw.width - SIDE) / 2.0);
            int top = (int)rint((draw.height - SIDE) / 2.0);
            for (int at = 0; at < CROP_AREA; at++)
                cr_assert_eq(part.data[CROP_AREA - 1 - at],
                             whole.data[(top + at / SIDE) * draw.width + left + at % SIDE],
                             "%s, key %d", text, (int)key);
            free(whole.data);
            free(part.data);
        }
    }
    pf_draw draw = draw_text("RandomRotation((45, 45)), CenterCrop(100)", 0, 4000, 3000, 1);
    cr_expect_leq(PF_MAX(draw.region.width, draw.region.height), 143);
}

Test(warp, works_on_floats_without_rounding)
{
    const char *levels = "RandomRotation(90, bilinear, fill=51), Normalize(0.5, 0.25)";
    const char *floats = "ToTensor(), RandomRotation(90, bilinear, fill=0.2), Normalize(0.5, 0.25)";
    test_blob rounded = apply_text(levels, 5, 40, 30), exact = apply_text(floats, 5, 40, 30);
    double lost = 0;
    for (int i = 0; i < 3 * 40 * 30; i++) {
        double step = (((float *)exact.data)[i] - ((float *)rounded.data)[i]) * 0.25 * 255;
        cr_assert(step > -0.001 && step < 1.001, "%g levels at %d", step, i);
        lost += step;
    }
    cr_expect_gt(lost, 500);
    free(rounded.data);
    free(exact.data);
}

Test(warp, keeps_the_other_steps_geometry_and_says_that_it_warped)
{
    pinfeed_geometry plain = draw_text("RandomResizedCrop(20)", 1, 90, 70, 1).geometry;
    pinfeed_geometry still =
        draw_text("RandomResizedCrop(20), RandomAffine(0)", 1, 90, 70, 1).geometry;
    pinfeed_geometry moved =
        draw_text("RandomResizedCrop(20), RandomAffine(0, (0.4, 0.4), (2, 2)), "
                  "RandomHorizontalFlip(1)",
                  1, 90, 70, 1)
            .geometry;
    cr_expect(!plain.warped && !still.warped && moved.warped && moved.flip_horizontal);
    cr_expect(moved.x == plain.x && moved.y == plain.y && moved.width == plain.width &&
              moved.height == plain.height);
}

Test(warp, knows_the_size_unless_a_random_angle_expands_it)
{
    int width = 0, height = 0;
    pf_recipe *fixed =
        must_parse("Resize((20, 30)), RandomRotation((30, 30), expand=True)", RGB_OPTIONS);
    pf_recipe *varying =
        must_parse("Resize((20, 30)), RandomRotation(30, expand=True)", RGB_OPTIONS);
    pf_draw draw = must_draw(fixed, 0, 50, 50, 1);
    cr_expect(pf_recipe_fixed_size(fixed, &width, &height));
    cr_expect(width == 36 && height == 34 && draw.width == 36 && draw.height == 34);
    cr_expect_not(pf_recipe_fixed_size(varying, &width, &height));
    pf_recipe_free(fixed);
    pf_recipe_free(varying);
}

Test(warp, takes_what_torchvision_prints)
{
    expect_same(
        "RandomRotation(degrees=[-30.0, 30.0], interpolation=nearest, expand=False, fill=0)",
        "RandomRotation(30)");
    expect_same("RandomAffine(degrees=[-5.0, 5.0], translate=(0.1, 0.2), shear=[-9.0, 9.0], "
                "interpolation=InterpolationMode.BILINEAR, fill=0)",
                "RandomAffine(5, [0.1, 0.2], None, 9, 2)");
    expect_same("RandAugment(num_ops=2, magnitude=9, num_magnitude_bins=31, "
                "interpolation=InterpolationMode.NEAREST, fill=None)",
                "RandAugment()");
    expect_same("TrivialAugmentWide(interpolation=nearest, num_magnitude_bins=31)",
                "TrivialAugmentWide");
    expect_same("RandAugment(0)", "");
}

Test(warp, names_an_argument_that_is_out_of_range)
{
    static const char *const cases[][2] = {
        {"RandomRotation()", "RandomRotation needs degrees"},
        {"RandomRotation(-5)", "degrees is -5"},
        {"RandomRotation((9, 3))", "degrees is (9, 3)"},
        {"RandomRotation((1, 2, 3, 4))", "degrees is"},
        {"RandomRotation(1e300)", "degrees is"},
        {"RandomRotation(5, lanczos)", "interpolation is lanczos"},
        {"RandomRotation(5, center=4)", "center is 4"},
        {"RandomRotation(5, center=(0, 1e9))", "center is"},
        {"RandomRotation(5, fill=256)", "fill is 256"},
        {"RandomRotation(5, expand=2)", "expand is 2"},
        {"Resize((16000, 16000)), RandomRotation((45, 45), expand=True)", "expand is True"},
        {"ToTensor(), RandomRotation(5, bicubic)", "nearest or bilinear after ToTensor"},
        {"RandomAffine(0, translate=0.1)", "translate is 0.1"},
        {"RandomAffine(0, translate=(0, 1.5))", "translate is"},
        {"RandomAffine(0, scale=(0, 1))", "scale is"},
        {"RandomAffine(0, scale=(2, 1))", "scale is"},
        {"RandomAffine(0, shear=90)", "shear is 90"},
        {"RandomAffine(0, shear=(1, 2, 3))", "shear is"},
        {"RandomAffine(0, shear=(1, 2, 4, 3))", "shear is"},
        {"RandAugment(-1)", "num_ops is -1"},
        {"RandAugment(magnitude=31)", "magnitude is 31"},
        {"RandAugment(num_magnitude_bins=9)", "above magnitude, which is 9"},
        {"RandAugment(40), RandAugment(40)", "at most"},
        {"TrivialAugmentWide(1)", "num_magnitude_bins is 1"},
        {"ToTensor(), TrivialAugmentWide()", "ToTensor"},
    };
    for (size_t i = 0; i < PF_COUNT(cases); i++) {
        pinfeed_error err;
        cr_assert_null(pf_recipe_parse(cases[i][0], &RGB_OPTIONS, &err), "%s", cases[i][0]);
        cr_expect(strstr(err.message, cases[i][1]), "%s gives: %s", cases[i][0], err.message);
    }
}

Test(warp, refuses_an_image_whose_points_would_overflow)
{
    pinfeed_error err;
    pf_draw draw;
    pf_recipe *recipe = must_parse("RandomAffine(1, scale=(0.001, 0.001))", RGB_OPTIONS);
    cr_assert_not(pf_recipe_draw(recipe, 0, 5000000, 2, 1, &draw, &err));
    cr_expect(strstr(err.message, "5000000x2 image is too large"), "%s", err.message);
    pf_recipe_free(recipe);
}
