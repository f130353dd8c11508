#include <criterion/criterion.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "tests/support/photos.h"
#include "tests/workers/transform/harness.h"
#include "workers/base/random.h"
#include "workers/transform/ops/gaussian.h"

enum { WIDTH = 45, HEIGHT = 71 };

/* Each gives three channels, and draws nothing at random. */
static const char *const steps[] = {
    "ColorJitter(brightness=(1.3, 1.3))",
    "ColorJitter(contrast=(0.6, 0.6))",
    "ColorJitter(saturation=(1.7, 1.7))",
    "ColorJitter(hue=(-0.2, -0.2))",
    "Grayscale(3)",
    "RandomPosterize(5, 1)",
    "RandomSolarize(150, 1)",
    "RandomInvert(1)",
    "RandomAutocontrast(1)",
    "RandomEqualize(1)",
    "RandomAdjustSharpness(1.8, 1)",
    "GaussianBlur((9, 5), 1.5)",
    "RandomHorizontalFlip(1)",
    "RandomVerticalFlip(1)",
    "CenterCrop((36, 21))",
    "CenterCrop((60, 50))",
};

typedef struct picture {
    test_blob planes;
    int width, height, channels;
} picture;

/* Frees `from`. */
static picture transformed(picture from, const char *text, pf_simd simd, arrangement kind)
{
    pf_recipe *recipe = must_parse(text, (pf_recipe_options){from.channels, .simd = simd});
    pf_draw draw = must_draw(recipe, 0, from.width, from.height, 1);
    pf_image image = {from.planes.data,        from.width, from.height,
                      from.channels,           from.width, 1,
                      from.width * from.height};
    picture made = {apply_guarded(recipe, &draw, draw.channels, &image, kind, (pf_destination){0}),
                    draw.width, draw.height, pf_recipe_channels(recipe)};
    pf_recipe_free(recipe);
    free(from.planes.data);
    return made;
}

static picture noise(uint64_t seed)
{
    picture made = {test_pixels(WIDTH, HEIGHT, seed), WIDTH, HEIGHT, 3};
    pf_random random = {seed};
    for (size_t i = 0; i < made.planes.size; i++)
        made.planes.data[i] = (uint8_t)(made.planes.data[i] / 2 + pf_random_below(&random, 100));
    return made;
}

Test(colour, gives_pillows_levels)
{
    static const uint8_t planes[] = {200, 10, 90, 100, 250, 90, 50, 130, 90};
    static const struct {
        const char *text;
        uint8_t planes[9];
    } cases[] = {
        {"ColorJitter(brightness=(1.3, 1.3))", {255, 13, 116, 130, 255, 116, 65, 169, 116}},
        {"ColorJitter(brightness=(1e30, 1e30))", {255, 255, 255, 255, 255, 255, 255, 255, 255}},
        {"ColorJitter(contrast=(0.6, 0.6))", {170, 56, 104, 110, 200, 104, 80, 128, 104}},
        {"ColorJitter(saturation=(1.7, 1.7))", {253, 0, 90, 83, 255, 90, 0, 105, 90}},
        {"ColorJitter(hue=(-0.2, -0.2))", {200, 180, 90, 50, 250, 90, 177, 11, 90}},
        {"Grayscale()", {124, 165, 90}},
        {"RandomPosterize(2, 1)", {192, 0, 64, 64, 192, 64, 0, 128, 64}},
        {"RandomSolarize(100, 1)", {55, 10, 90, 155, 5, 90, 50, 125, 90}},
        {"RandomSolarize(100.5, 1)", {55, 10, 90, 100, 5, 90, 50, 125, 90}},
        {"RandomInvert(1)", {55, 245, 165, 155, 5, 165, 205, 125, 165}},
        {"RandomAutocontrast(1)", {255, 0, 107, 15, 255, 0, 0, 255, 127}},
        {"RandomEqualize(1)", {200, 10, 90, 100, 250, 90, 50, 130, 90}},
    };
    for (size_t i = 0; i < PF_COUNT(cases); i++) {
        picture from = {test_blob_copy(planes, sizeof planes), 3, 1, 3};
        picture made = transformed(from, cases[i].text, pf_simd_best(), PACKED);
        cr_expect(same_bytes(made.planes, test_blob_copy(cases[i].planes, 3 * made.channels)), "%s",
                  cases[i].text);
    }
}

/* This covers joined tables, flips and crops that move across stages, strides and SIMD levels. */
Test(colour, a_chain_equals_its_steps_one_by_one)
{
    for (uint64_t seed = 0; seed < 300; seed++) {
        pf_random random = {seed};
        char text[1024] = "";
        size_t used = 0;
        picture expected = noise(seed);
        for (uint64_t i = 0; i <= seed % 14; i++) {
            const char *step = steps[pf_random_below(&random, seed % 3 ? PF_COUNT(steps) : 10)];
            used += snprintf(text + used, sizeof text - used, "%s, ", step);
            expected = transformed(expected, step, PF_SIMD_SCALAR, PLANAR);
        }
        for (pf_simd simd = 0; simd < PF_SIMD_COUNT; simd++) {
            if (!pf_simd_supported(simd))
                continue;
            picture made = transformed(noise(seed), text, simd, seed % ARRANGEMENTS);
            cr_assert(
                same_bytes(made.planes, test_blob_copy(expected.planes.data, expected.planes.size)),
                "%s: %s", pf_simd_name(simd), text);
        }
        free(expected.planes.data);
    }
}

Test(colour, one_channel_acts_as_three_equal_ones)
{
    for (size_t i = 0; i < PF_COUNT(steps); i++) {
        picture one = transformed(noise(i), "Grayscale()", pf_simd_best(), PACKED);
        picture three = transformed(noise(i), "Grayscale(3)", pf_simd_best(), PACKED);
        cr_assert_eq(one.channels, 1);
        one = transformed(one, steps[i], pf_simd_best(), PLANAR);
        one = transformed(one, "Grayscale(3)", pf_simd_best(), PLANAR);
        three = transformed(three, steps[i], pf_simd_best(), PLANAR);
        cr_expect(same_bytes(one.planes, three.planes), "%s", steps[i]);
    }
}

static int mirrored(int at, int length)
{
    return at < 0 ? -at : at < length ? at : 2 * (length - 1) - at;
}

static double true_blur(const uint8_t *plane, int x, int y, const int size[2], double sigma)
{
    double sum = 0, total = 0;
    for (int down = -size[1] / 2; down <= size[1] / 2; down++) {
        for (int across = -size[0] / 2; across <= size[0] / 2; across++) {
            double weight = exp(-0.5 * (down * down + across * across) / (sigma * sigma));
            sum += weight * plane[mirrored(y + down, HEIGHT) * WIDTH + mirrored(x + across, WIDTH)];
            total += weight;
        }
    }
    return sum / total;
}

Test(colour, a_blur_is_within_a_level_of_the_true_one)
{
    static const struct {
        int size[2];
        double sigma;
    } cases[] = {{{23, 23}, 0.25}, {{9, 9}, 0.3},  {{23, 23}, 2},
                 {{3, 1}, 5},      {{1, 141}, 30}, {{89, 3}, 1e9}};
    for (size_t i = 0; i < PF_COUNT(cases); i++) {
        char text[64];
        snprintf(text, sizeof text, "GaussianBlur((%d, %d), %g)", cases[i].size[0],
                 cases[i].size[1], cases[i].sigma);
        picture from = noise(i), made = transformed(noise(i), text, pf_simd_best(), PLANAR);
        for (int at = 0; at < WIDTH * HEIGHT; at++) {
            double level =
                true_blur(from.planes.data, at % WIDTH, at / WIDTH, cases[i].size, cases[i].sigma);
            if (fabs(made.planes.data[at] - level) >= 1)
                cr_assert_fail("%s gives %d for %g", text, made.planes.data[at], level);
        }
        free(from.planes.data);
        free(made.planes.data);
    }
}

/* Past a sigma of 9, the roundings of so many taps can add up to half a level. */
Test(colour, a_blur_keeps_every_flat_level)
{
    const pf_colour_kernels *kernels = pf_colour_kernels_for(pf_simd_best());
    enum { COUNT = 3 * PF_COLOUR_RUN };
    for (int step = 1; step <= 30; step++) {
        double sigma = step * step / 100.0;
        pf_blur_taps taps;
        pf_gaussian_taps(sigma, pf_gaussian_radius(sigma, PF_MAX_BLUR_RADIUS), &taps);
        for (int level = 0; level < 256; level++) {
            uint8_t levels[COUNT];
            int16_t wide[COUNT], mid[COUNT];
            memset(levels, level, COUNT);
            kernels->widen(wide, levels, COUNT);
            kernels->blur_down(mid, wide, COUNT, 0, &taps);
            kernels->blur_across(levels, mid + PF_COLOUR_RUN, PF_COLOUR_RUN, &taps);
            if (levels[0] != level)
                cr_assert_fail("sigma %g turns %d into %d", sigma, level, levels[0]);
        }
    }
}

Test(colour, does_no_needless_work)
{
    cr_expect_eq(draw_text("ColorJitter(), GaussianBlur(23, 0.2), RandomInvert(0)", 0, 64, 64, 1)
                     .stage_count,
                 0);
    cr_expect_eq(
        draw_text(
            "ColorJitter(1, 1, 1, 0.5), RandomHorizontalFlip(1), Grayscale(), RandomSolarize(9, 1)",
            0, 64, 64, 1)
            .stage_count,
        1);
    cr_expect_eq(draw_text("ColorJitter(1), CenterCrop(8)", 0, 64, 64, 1).region.width, 8);
    cr_expect_eq(draw_text("GaussianBlur(23, 1), CenterCrop(8)", 0, 64, 64, 1).region.width,
                 8 + 2 * 3);
}

Test(colour, jitter_draws_each_order_and_stays_in_range)
{
    enum { DRAWS = 4800 };
    const pf_range ranges[] = {{0, 2.5}, {0.6, 1.4}, {0.2, 0.3}, {-25, 25}};
    pf_recipe *recipe = must_parse("ColorJitter(1.5, 0.4, (0.2, 0.3), 0.1)", RGB_OPTIONS);
    int orders[256] = {0};
    double places[4] = {0};
    for (uint64_t key = 0; key < DRAWS; key++) {
        pf_colour colour = must_draw(recipe, key, 8, 8, 1).stages->colour;
        int order = 0;
        for (int i = 0; i < 4; i++) {
            pf_adjustment drawn = colour.adjust.list[i];
            pf_range range = ranges[drawn.kind];
            double place = (drawn.amount - range.low) / (range.high - range.low);
            if (place < 0 || place > 1)
                cr_assert_fail("argument %d is drawn as %g", drawn.kind, drawn.amount);
            places[drawn.kind] += place / DRAWS;
            order = 4 * order + (int)drawn.kind;
        }
        orders[order]++;
    }
    for (int kind = 0; kind < 4; kind++)
        cr_expect_float_eq(places[kind], 0.5, 0.02);
    for (int order = 0; order < 256; order++)
        cr_expect(!orders[order] || abs(orders[order] - DRAWS / 24) < 60);
    pf_recipe_free(recipe);
}

Test(colour, bad_arguments_are_named)
{
    static const char *const cases[][2] = {
        {"ColorJitter(-0.1)", "brightness is -0.1"},
        {"ColorJitter(contrast=(2, 1))", "contrast is (2, 1)"},
        {"ColorJitter(saturation=(-1, 1))", "saturation is (-1, 1)"},
        {"ColorJitter(saturation=True)", "saturation is True"},
        {"ColorJitter(hue=0.6)", "hue is 0.6"},
        {"ColorJitter(hue=(-0.6, 0))", "hue is (-0.6, 0)"},
        {"Grayscale(2)", "num_output_channels is 2"},
        {"Grayscale(), Normalize(imagenet)", "one channel"},
        {"RandomGrayscale(1.5)", "p is 1.5"},
        {"GaussianBlur()", "needs kernel_size"},
        {"GaussianBlur((3, 4))", "kernel_size is (3, 4)"},
        {"GaussianBlur(3, 0)", "sigma is 0"},
        {"GaussianBlur(3, None)", "sigma is None"},
        {"GaussianBlur(3, (2, 1))", "sigma is (2, 1)"},
        {"GaussianBlur(243, 31)", "at most 30, or kernel_size at most 241"},
        {"CenterCrop(11), GaussianBlur(23)", "kernel_size is 23"},
        {"RandomSolarize(p=1)", "needs threshold"},
        {"RandomSolarize(300)", "threshold is 300"},
        {"RandomSolarize(128, -1)", "p is -1"},
        {"RandomPosterize()", "needs bits"},
        {"RandomPosterize(2.5)", "bits is 2.5"},
        {"RandomAdjustSharpness(-1)", "sharpness_factor is -1"},
        {"ToTensor(), ColorJitter(0.4)", "move it before ToTensor"},
        {"ToTensor(), Grayscale()", "move it before ToTensor"},
        {"ToTensor(), RandomInvert()", "move it before ToTensor"},
        {"Normalize(imagenet), GaussianBlur(radius=3)", "move it before ToTensor"},
    };
    for (size_t i = 0; i < PF_COUNT(cases); i++) {
        pinfeed_error err;
        cr_assert_null(pf_recipe_parse(cases[i][0], &RGB_OPTIONS, &err), "%s", cases[i][0]);
        cr_expect_eq(err.status, PINFEED_ERROR_USAGE);
        cr_expect(strstr(err.message, cases[i][1]), "%s: %s", cases[i][0], err.message);
    }
}

Test(colour, an_image_too_small_for_the_kernel_is_bad_data)
{
    pf_recipe *recipe = must_parse("GaussianBlur((3, 23))", RGB_OPTIONS);
    pinfeed_error err;
    pf_draw draw;
    cr_expect(pf_recipe_draw(recipe, 0, 2, 12, 1, &draw, &err));
    cr_assert_not(pf_recipe_draw(recipe, 0, 40, 11, 1, &draw, &err));
    cr_expect_eq(err.status, PINFEED_ERROR_DATA);
    cr_expect(strstr(err.message, "40x11, too small for a kernel_size of 3x23"), "%s", err.message);
    pf_recipe_free(recipe);
}
