#include <criterion/criterion.h>
#include <limits.h>
#include <stdlib.h>

#include "tests/workers/transform/harness.h"

enum { DRAWS = 20000 };

static void expect_rect(pf_rect got, pf_rect expected, const char *text)
{
    cr_expect(memcmp(&got, &expected, sizeof got) == 0, "%s gives {%d, %d, %d, %d}", text, got.x,
              got.y, got.width, got.height);
}

static pf_rect box_of(pinfeed_geometry box)
{
    return (pf_rect){(int)box.x, (int)box.y, (int)box.width, (int)box.height};
}

Test(draw, resize_gives_torchvisions_sizes)
{
    static const struct {
        const char *text;
        int width, height, new_width, new_height;
    } cases[] = {
        {"Resize(256)", 500, 375, 341, 256},
        {"Resize(256)", 333, 500, 256, 384},
        {"Resize((10, 20))", 333, 500, 20, 10},
        {"Resize(256, max_size=300)", 500, 375, 300, 225},
        {"Resize(256, max_size=400)", 500, 375, 341, 256},
        {"Resize(None, max_size=600)", 333, 500, 399, 600},
    };
    for (size_t i = 0; i < PF_COUNT(cases); i++) {
        pf_draw draw = draw_text(cases[i].text, 0, cases[i].width, cases[i].height, 1);
        cr_expect(draw.width == cases[i].new_width && draw.height == cases[i].new_height,
                  "%s gives %dx%d", cases[i].text, draw.width, draw.height);
    }
}

Test(draw, center_crop_rounds_ties_to_even_and_pads_more_after)
{
    static const int offsets[] = {-1, -1, 0, 0, 0, 1, 2, 2, 2, 3, 4}; /* for sides from 7 */
    for (int i = 0; i < (int)PF_COUNT(offsets); i++) {
        pinfeed_geometry box = draw_text("CenterCrop(10)", 0, 7 + i, 7 + i, 1).geometry;
        expect_rect(box_of(box), (pf_rect){offsets[i], offsets[i], 10, 10}, "CenterCrop");
    }
}

Test(draw, asks_for_the_least_region)
{
    static const struct {
        const char *text;
        pf_rect region;
    } cases[] = {
        {"", {0, 0, 500, 375}},
        {"CenterCrop(101)", {200, 137, 101, 101}},
        {"Resize(256), CenterCrop(224)", {84, 23, 330, 329}},
        {"CenterCrop(101), Resize(50, bicubic)", {200, 137, 101, 101}},
        {"RandomHorizontalFlip(1), RandomCrop((375, 90), (0, 0, -410, 0))", {410, 0, 90, 375}},
        {"CenterCrop((400, 100))", {200, 0, 100, 375}},
        {"Resize(9), RandomCrop(1, (0, 0, 9999, 9999))", {0, 0, 0, 0}},
    };
    for (size_t i = 0; i < PF_COUNT(cases); i++)
        expect_rect(draw_text(cases[i].text, 0, 500, 375, 1).region, cases[i].region,
                    cases[i].text);
}

Test(draw, geometry_is_in_the_source_image)
{
    pinfeed_geometry box =
        draw_text("RandomHorizontalFlip(1), Resize((30, 40)), RandomCrop((30, 9), (-1, 0, -30, 0)),"
                  "RandomVerticalFlip(1), RandomVerticalFlip(1)",
                  0, 100, 60, 1)
            .geometry;
    cr_expect(box.source_width == 100 && box.source_height == 60);
    cr_expect(box.x == 75 && box.y == 0 && box.width == 22.5 && box.height == 60);
    cr_expect(box.flip_horizontal && !box.flip_vertical);
}

Test(draw, random_resized_crop_falls_back_to_the_centre)
{
    static const char text[] = "RandomResizedCrop(8, scale=(2, 3))";
    expect_rect(draw_text(text, 0, 1000, 30, 1).region, (pf_rect){480, 0, 40, 30}, "wide");
    expect_rect(draw_text(text, 0, 30, 1001, 1).region, (pf_rect){0, 480, 30, 40}, "tall");
    expect_rect(draw_text(text, 0, 50, 45, 1).region, (pf_rect){0, 0, 50, 45}, "squarish");
}

static int compare_doubles(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

/* Kolmogorov and Smirnov's test, at a level of one in a thousand. */
static bool is_uniform(double values[DRAWS])
{
    qsort(values, DRAWS, sizeof *values, compare_doubles);
    double distance = 0;
    for (int i = 0; i < DRAWS; i++)
        distance = fmax(distance, fabs(values[i] - (i + 0.5) / DRAWS));
    return distance < 1.95 / sqrt(DRAWS);
}

/* On an image this large, with boxes that always fit, each quantity has a plain distribution. */
Test(draw, random_resized_crop_has_torchvisions_distributions)
{
    enum { SIDE = 60000 };
    static double areas[DRAWS], ratios[DRAWS], lefts[DRAWS], tops[DRAWS];
    pf_recipe *recipe = must_parse("RandomResizedCrop(8, (0.05, 0.25), (1/2, 4))", RGB_OPTIONS);
    for (int key = 0; key < DRAWS; key++) {
        pinfeed_geometry box = must_draw(recipe, key, SIDE, SIDE, 1).geometry;
        areas[key] = (box.width * box.height / SIDE / SIDE - 0.05) / 0.2;
        ratios[key] = (log2(box.width / box.height) + 1) / 3;
        lefts[key] = box.x / (SIDE - box.width);
        tops[key] = box.y / (SIDE - box.height);
    }
    cr_expect(is_uniform(areas));
    cr_expect(is_uniform(ratios));
    cr_expect(is_uniform(lefts));
    cr_expect(is_uniform(tops));
    pf_recipe_free(recipe);
}

static void expect_share(int count, double share)
{
    cr_expect_float_eq(count, DRAWS * share, 4 * sqrt(DRAWS * share * (1 - share)));
}

Test(draw, random_crop_takes_every_place_equally)
{
    /* Across: 2 and 1 pixels of padding. Down: 2 pixels short, so 2 more on each side. */
    pf_recipe *recipe = must_parse("RandomCrop((12, 10), (2, 0, 1, 0), True)", RGB_OPTIONS);
    int counts[3][4] = {0};
    for (int key = 0; key < DRAWS; key++) {
        pf_rect box = box_of(must_draw(recipe, key, 10, 10, 1).geometry);
        if (box.x < -2 || box.x > 1 || box.y < -2 || box.y > 0)
            cr_assert_fail("a crop at %d, %d", box.x, box.y);
        counts[box.y + 2][box.x + 2]++;
    }
    for (int place = 0; place < 12; place++)
        expect_share(counts[place / 4][place % 4], 1.0 / 12);
    pf_recipe_free(recipe);
}

Test(draw, flips_are_independent)
{
    pf_recipe *recipe = must_parse("RandomHorizontalFlip(), RandomVerticalFlip(0.1)", RGB_OPTIONS);
    int counts[2][2] = {0};
    for (int key = 0; key < DRAWS; key++) {
        pinfeed_geometry box = must_draw(recipe, key, 4, 4, 1).geometry;
        counts[box.flip_horizontal][box.flip_vertical]++;
    }
    for (int horizontal = 0; horizontal < 2; horizontal++) {
        expect_share(counts[horizontal][0], 0.45);
        expect_share(counts[horizontal][1], 0.05);
    }
    pf_recipe_free(recipe);
}

Test(draw, a_step_does_not_depend_on_how_much_the_one_before_drew)
{
    for (int key = 0; key < 50; key++) {
        pf_draw many = draw_text("RandomResizedCrop(8), RandomHorizontalFlip()", key, 900, 30, 1);
        pf_draw none = draw_text("CenterCrop(8), RandomHorizontalFlip()", key, 900, 30, 1);
        cr_assert_eq(many.geometry.flip_horizontal, none.geometry.flip_horizontal);
    }
}

/* A change here changes every user's samples. */
Test(draw, draws_are_pinned)
{
    static const struct {
        pf_rect resized, cropped;
        bool flipped;
    } golden[] = {
        {{97, 35, 297, 247}, {-2, -1, 32, 32}, true}, {{177, 32, 284, 316}, {-1, -1, 32, 32}, true},
        {{61, 1, 383, 346}, {-4, 2, 32, 32}, false},  {{148, 2, 337, 371}, {4, 1, 32, 32}, true},
        {{138, 9, 258, 314}, {3, 4, 32, 32}, false},  {{30, 10, 337, 354}, {1, 1, 32, 32}, false},
    };
    for (size_t key = 0; key < PF_COUNT(golden); key++) {
        pf_draw draw =
            draw_text("RandomResizedCrop(224), RandomHorizontalFlip()", key, 500, 375, 1);
        expect_rect(draw.region, golden[key].resized, "RandomResizedCrop");
        cr_expect_eq(draw.geometry.flip_horizontal, golden[key].flipped, "key %zu", key);
        expect_rect(box_of(draw_text("RandomCrop(32, 4)", key, 32, 32, 1).geometry),
                    golden[key].cropped, "RandomCrop");
    }
}

Test(draw, what_cannot_be_done_to_an_image_is_an_error)
{
    static const struct {
        const char *text;
        int width, height;
        const char *message;
    } cases[] = {
        {"RandomCrop(32)", 40, 31, "RandomCrop: a 32x32 crop does not fit in a 40x31 image"},
        {"RandomCrop(1, -5)", 40, 10, "leaves nothing of a 40x10 image"},
        {"Resize(8, max_size=9)", 1, 100, "Resize: a 1x100 image is too thin"},
        {"Resize(256), CenterCrop(224)", 1, 1 << 27, "too thin"},
        {"Resize(256), Resize((8, 8))", 1, 60000, "256x15360000, over the limit"},
        {"", INT_MAX, 1, "a side must be from 1 to"},
        {"", 5, 0, "the image is 5x0"},
    };
    for (size_t i = 0; i < PF_COUNT(cases); i++) {
        pf_recipe *recipe = must_parse(cases[i].text, RGB_OPTIONS);
        pinfeed_error err;
        pf_draw draw;
        cr_assert_not(pf_recipe_draw(recipe, 0, cases[i].width, cases[i].height, 8, &draw, &err));
        cr_expect_eq(err.status, PINFEED_ERROR_DATA);
        cr_expect(strstr(err.message, cases[i].message), "%s", err.message);
        pf_recipe_free(recipe);
    }
}

Test(draw, extreme_shapes_take_the_scratch_that_they_need)
{
    pf_recipe *recipe = must_parse("Resize(256), CenterCrop(224)", RGB_OPTIONS);
    pf_draw draw = must_draw(recipe, 0, 1, 60000, 8);
    cr_expect_lt(pf_recipe_scratch(recipe, &draw), 64 * PF_KIB);
    pf_recipe_free(recipe);

    recipe = must_parse("Resize((1, 1), bicubic)", RGB_OPTIONS);
    draw = must_draw(recipe, 0, 1 << 28, 1 << 28, 1);
    cr_expect_gt(pf_recipe_scratch(recipe, &draw), 128 * PF_GIB);
    pf_recipe_free(recipe);
}
