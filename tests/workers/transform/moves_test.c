/* How boxes and points follow a draw. tests/oracle compares the same with torchvision. */
#include <criterion/criterion.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "tests/workers/transform/harness.h"
#include "workers/base/random.h"
#include "workers/transform/operation.h"

TestSuite(moves, .timeout = 300);

enum { WIDTH = 90, HEIGHT = 64 };

static pf_box listed_box(const void *boxes, int number)
{
    return ((const pf_box *)boxes)[number];
}

static pf_draw draw_with(const char *text, uint64_t key, const pf_box *boxes, int count)
{
    pf_recipe *recipe = must_parse(text, RGB_OPTIONS);
    pf_subject subject = {WIDTH, HEIGHT, 1, .box_count = count, listed_box, boxes};
    pf_draw draw;
    pinfeed_error err;
    cr_assert(pf_recipe_draw_for(recipe, key, &subject, &draw, &err), "%s", err.message);
    pf_recipe_free(recipe);
    return draw;
}

static double distance(pf_box a, pf_box b)
{
    return fmax(fmax(fabs(a.x0 - b.x0), fabs(a.y0 - b.y0)),
                fmax(fabs(a.x1 - b.x1), fabs(a.y1 - b.y1)));
}

/* The bounds of what is brighter than half, once the recipe has had a white box on black. */
static pf_box find_white(const char *text, const pf_draw *draw, pf_box box)
{
    static uint8_t pixels[HEIGHT][WIDTH][3];
    for (int y = 0; y < HEIGHT; y++) {
        for (int x = 0; x < WIDTH; x++)
            memset(pixels[y][x], x >= box.x0 && x < box.x1 && y >= box.y0 && y < box.y1 ? 255 : 0,
                   3);
    }
    pf_recipe *recipe = must_parse(text, RGB_OPTIONS);
    pf_image whole = pf_image_packed(**pixels, WIDTH, HEIGHT, 3, sizeof *pixels);
    test_blob out = apply_guarded(recipe, draw, 3, &whole, PACKED, (pf_destination){0});
    pf_box found = {INFINITY, INFINITY, 0, 0};
    for (int y = 0; y < draw->height; y++) {
        for (int x = 0; x < draw->width; x++) {
            if (out.data[y * draw->width + x] > 127)
                found = (pf_box){fmin(found.x0, x), fmin(found.y0, y), fmax(found.x1, x + 1),
                                 fmax(found.y1, y + 1)};
        }
    }
    free(out.data);
    pf_recipe_free(recipe);
    return found;
}

Test(moves, a_box_frames_its_object_within_a_pixel)
{
    /* A turned box's corner is a point, which covers no pixel's middle until a little way in. */
    static const struct {
        const char *text;
        double slack;
    } cases[] = {
        {"RandomResizedCrop(40), RandomHorizontalFlip(), RandomVerticalFlip()", 1},
        {"RandomHorizontalFlip(), RandomCrop(50, 9), Pad((3, 20, -4, 1)), Resize((70, 33))", 1},
        {"CenterCrop((20, 120)), CenterCrop(70)", 1},
        {"RandomZoomOut(), RandomIoUCrop(), RandomHorizontalFlip(), Resize((60, 60))", 1},
        {"ScaleJitter((64, 64), (0.5, 2)), RandomCrop(64, pad_if_needed=True)", 1},
        {"RandomShortestSize((30, 50), 60), RandomVerticalFlip(), PadToSize(61, center=True)", 1},
        {"RandomCropOrPad((80, 50), 0), Letterbox((48, 80))", 1},
        {"RandomAffine(0, (0.3, 0.3), (0.5, 2)), RandomRotation((90, 90), expand=True)", 1},
        {"Pad(40), RandomAffine(180, None, (0.8, 1.1), 9)", 1.5},
        {"RandomRotation(180, expand=True)", 2},
        {"RandomPerspective(0.3, 1)", 1.5},
    };
    for (size_t i = 0; i < PF_COUNT(cases); i++) {
        int seen = 0;
        for (uint64_t key = 0; key < 25; key++) {
            pf_random random = {key};
            pf_box box = {(double)pf_random_below(&random, 50),
                          (double)pf_random_below(&random, 30)};
            box.x1 = box.x0 + 16 + (double)pf_random_below(&random, 24);
            box.y1 = box.y0 + 16 + (double)pf_random_below(&random, 18);
            pf_draw draw = draw_with(cases[i].text, key, &box, 1);
            pf_box found = find_white(cases[i].text, &draw, box);
            cr_assert(pf_move_box(&draw, &box));
            if (!pf_box_has_area(found)) {
                cr_expect_leq(fmin(box.x1 - box.x0, box.y1 - box.y0), 1, "%s", cases[i].text);
                continue;
            }
            cr_expect_leq(distance(box, found), cases[i].slack, "%s, key %d: %g off", cases[i].text,
                          (int)key, distance(box, found));
            seen++;
        }
        cr_expect_gt(seen, 12, "%s", cases[i].text);
    }
}

Test(moves, what_a_crop_has_cut_stays_cut)
{
    pf_draw draw = draw_with("CenterCrop(20), Pad(50)", 0, NULL, 0);
    pf_box across = {0, 30, 90, 40};
    cr_assert(pf_move_box(&draw, &across));
    cr_expect_eq(distance(across, (pf_box){50, 58, 70, 68}), 0);
    cr_expect_arr_eq(draw.geometry.visible, ((double[]){50, 50, 70, 70}), sizeof(double[4]));

    pf_draw turned =
        draw_with("Pad((4, 0, 0, 6)), RandomVerticalFlip(1), Resize((140, 47))", 0, NULL, 0);
    cr_expect_arr_eq(turned.geometry.visible, ((double[]){2, 12, 47, 140}), sizeof(double[4]));

    pf_vector inside = {40, 30}, outside = {10, 30};
    cr_expect(pf_move_point(&draw, &inside));
    cr_expect_not(pf_move_point(&draw, &outside));
    cr_expect(inside.x == 55 && inside.y == 58 && outside.x == 25 && outside.y == 58);

    pf_box beside = {0, 20, 30, 44};
    draw = draw_with("CenterCrop(20), Pad(50), RandomRotation((30, 30))", 0, NULL, 0);
    cr_assert(pf_move_box(&draw, &beside));
    cr_expect_not(pf_box_has_area(beside));
}

Test(moves, a_flip_takes_points_as_pixels_and_boxes_as_edges)
{
    pf_draw draw = draw_with("RandomHorizontalFlip(1), RandomVerticalFlip(1)", 0, NULL, 0);
    pf_box box = {0, 1, 10, 21};
    pf_vector corner = {WIDTH, 0};
    cr_assert(pf_move_box(&draw, &box) && pf_move_point(&draw, &corner));
    cr_expect_eq(distance(box, (pf_box){80, 43, 90, 63}), 0);
    cr_expect(corner.x == -1 && corner.y == HEIGHT - 1);
}

Test(moves, the_matrix_is_all_the_steps_in_one)
{
    for (uint64_t key = 0; key < 20; key++) {
        pf_draw draw =
            draw_with("RandomResizedCrop(40), Pad(7), RandomAffine(90, (0.1, 0.1), None, "
                      "20), RandAugment(4), Letterbox((30, 50))",
                      key, NULL, 0);
        const double *m = draw.geometry.matrix;
        pf_vector point = {31, 17};
        (void)pf_move_point(&draw, &point);
        cr_expect_float_eq(m[0] * 31 + m[1] * 17 + m[2], point.x, 1e-9);
        cr_expect_float_eq(m[3] * 31 + m[4] * 17 + m[5], point.y, 1e-9);
    }
    cr_expect(isnan(draw_with("RandomPerspective(0.5, 1), Pad(1)", 0, NULL, 0).geometry.matrix[2]));
}

Test(moves, sanitizing_judges_a_box_where_it_stands_in_the_recipe)
{
    const pf_box small = {10, 10, 14, 20};
    static const struct {
        const char *text;
        bool kept;
    } cases[] = {
        {"SanitizeBoundingBoxes(4, 40), Resize(8)", true},
        {"SanitizeBoundingBoxes(min_size=5)", false},
        {"SanitizeBoundingBoxes(min_area=41)", false},
        {"Resize(8), SanitizeBoundingBoxes()", false},
        {"CenterCrop(9)", true},
        {"CenterCrop(9), SanitizeBoundingBoxes()", false},
    };
    for (size_t i = 0; i < PF_COUNT(cases); i++) {
        pf_draw draw = draw_with(cases[i].text, 0, NULL, 0);
        pf_box box = small;
        cr_expect_eq(pf_move_box(&draw, &box), cases[i].kept, "%s", cases[i].text);
    }
}

Test(moves, an_iou_crop_reaches_its_threshold_and_zeroes_boxes_centred_outside)
{
    const pf_box boxes[] = {{0, 0, 8, 60}, {40, 10, 85, 60}};
    for (uint64_t key = 0; key < 40; key++) {
        pf_draw draw = draw_with("RandomIoUCrop(sampler_options=[0.7])", key, boxes, 2);
        pf_box thin = boxes[0], large = boxes[1];
        cr_assert(pf_move_box(&draw, &thin) && pf_move_box(&draw, &large));
        double shared = (large.x1 - large.x0) * (large.y1 - large.y0);
        cr_expect_geq(shared / (45 * 50 + draw.width * draw.height - shared), 0.7);
        cr_expect_eq(distance(thin, (pf_box){0}), 0);
    }
}

Test(moves, an_iou_crop_that_nothing_can_match_leaves_the_image_whole)
{
    const pf_box speck = {5, 5, 6, 6};
    for (int count = 0; count <= 1; count++)
        cr_expect_eq(draw_with("RandomIoUCrop(options=[0.9])", 1, &speck, count).width, WIDTH);
}

Test(moves, channels_come_in_each_of_the_six_orders)
{
    int counts[27] = {0};
    pf_recipe *recipe = must_parse("RandomChannelPermutation()", RGB_OPTIONS);
    pf_image pixel = pf_image_packed((const uint8_t[]){0, 1, 2}, 1, 1, 3, 3);
    for (uint64_t key = 0; key < 300; key++) {
        pf_draw draw = must_draw(recipe, pf_subkey(0, key), 1, 1, 1);
        test_blob out = apply_guarded(recipe, &draw, 3, &pixel, PACKED, (pf_destination){0});
        counts[9 * out.data[0] + 3 * out.data[1] + out.data[2]]++;
        free(out.data);
    }
    int total = 0;
    for (const int *order = (const int[]){5, 7, 11, 15, 19, 21, 0}; *order; order++) {
        cr_expect_gt(counts[*order], 25);
        total += counts[*order];
    }
    cr_expect_eq(total, 300);
    pf_recipe_free(recipe);
}
