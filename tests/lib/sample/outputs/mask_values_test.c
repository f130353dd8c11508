/* What a loader makes of the values in its masks. */
#include <png.h>
#include <stdlib.h>

#include "tests/lib/expect.h"
#include "tests/lib/loading.h"
#include "tests/support/image_files.h"
#include "tests/support/masks.h"
#include "workers/base/size.h"

TestSuite(mask_values, .timeout = 300);

enum { SIDE = 8, AREA = SIDE * SIDE, SAMPLES = 5 };

static pinfeed_error err;

static void save(test_blob file, const char *path)
{
    test_write(path, file.data, file.size);
    free(file.data);
}

static void save_image(int number, int side)
{
    save(test_make_png((test_png_kind){side, side, 0, 8}, 0, NULL), test_path("i/%d.png", number));
}

static pinfeed_source *open_masks(const char *folder, const char *table)
{
    pinfeed_source_options options = {sizeof options, .masks = test_path("%s", folder),
                                      .mask_map = table};
    pinfeed_source *source = pinfeed_source_open(test_path("i"), &options, &err);
    cr_assert(source, "%s", err.message);
    return source;
}

/* All are empty but one, whose first three rows are 255, and whose fourth starts with `edge`. */
static void save_set(const char *folder, uint16_t edge)
{
    uint16_t values[AREA] = {0};
    for (int i = 0; i < SAMPLES; i++) {
        for (int at = 0; at <= 3 * SIDE; at++)
            values[at] = i != 3 ? 0 : at < 3 * SIDE ? 255 : edge;
        save_image(i, SIDE);
        save(test_make_mask(SIDE, SIDE, 1, 255, values), test_path("%s/%d.pgm", folder, i));
    }
}

/* The first mask's top left value, or -1 with `err` set. Closes the source. */
static int64_t corner_of(pinfeed_source *source, const pinfeed_config *config)
{
    pinfeed_loader *loader = pinfeed_open(source, config, &err);
    pinfeed_batch *batch = NULL;
    int64_t corner = -1;
    if (loader && pinfeed_next(loader, NULL, &batch, &err) == PINFEED_OK)
        corner = *(const int64_t *)pinfeed_field(batch, "mask")->host;
    pinfeed_release(batch, NULL);
    pinfeed_close(loader);
    pinfeed_source_close(source);
    return corner;
}

Test(mask_values, white_objects_are_never_the_fill)
{
    static const char *const filling[] = {"Pad(2)", "CenterCrop(10)", "RandomRotation((45, 45))",
                                          "RandomApply([RandomAffine(9)], 0.05)",
                                          "TrivialAugmentWide()"};
    for (int soft = 0; soft < 2; soft++) {
        save_set("m", soft ? 230 : 0);
        for (size_t i = 0; i < PF_COUNT(filling); i++) {
            cr_expect_eq(corner_of(open_masks("m", NULL), CONFIG(.transform = filling[i])), -1);
            expect_error(&err, PINFEED_ERROR_USAGE,
                         "set mask_fill to 0, or give classes with a mask_map");
        }
    }
    cr_expect_eq(
        corner_of(open_masks("m", NULL), CONFIG(.transform = "Pad(2)", .mask_fill = &(int64_t){0})),
        0);
    cr_expect_eq(corner_of(open_masks("m", "0-127=0, 128-255=1"), CONFIG(.transform = "Pad(2)")),
                 255);
}

Test(mask_values, other_masks_and_recipes_need_no_option)
{
    save_set("m", 0);
    static const char *const inside[] = {"Resize(12), CenterCrop(10)", "CenterCrop(4)",
                                         "Pad(2, padding_mode=edge)", "RandomResizedCrop(5)"};
    for (size_t i = 0; i < PF_COUNT(inside); i++)
        cr_expect_eq(corner_of(open_masks("m", NULL), CONFIG(.transform = inside[i])), 0);
    save_set("m", 7); /* a class, beside a border that is to be ignored */
    cr_expect_eq(corner_of(open_masks("m", NULL), CONFIG(.transform = "Pad(2)")), 255);
}

Test(mask_values, a_small_image_that_was_not_looked_at_is_not_filled_either)
{
    uint16_t values[AREA] = {255};
    for (int i = 100; i < 200; i++) {
        int side = i == 101 ? 2 : SIDE;
        save_image(i, side);
        save(test_make_mask(side, side, 1, 255, values), test_path("m/%d.pgm", i));
    }
    pinfeed_config *config = CONFIG(.transform = "CenterCrop(4)", .on_error = PINFEED_SKIP);
    cr_expect_eq(corner_of(open_masks("m", NULL), config), -1);
    expect_error(&err, PINFEED_ERROR_USAGE, "i/101.png: the recipe pads");
}

Test(mask_values, a_jpeg_under_another_name_needs_a_table_too)
{
    save_image(0, SIDE);
    save(test_make_jpeg((test_jpeg_kind){SIDE, SIDE, TEST_GREY}, 0), test_path("m/0.png"));
    cr_expect_eq(corner_of(open_masks("m", NULL), CONFIG(.on_error = PINFEED_SKIP)), -1);
    expect_error(&err, PINFEED_ERROR_USAGE, "is a JPEG");
    cr_expect_eq(corner_of(open_masks("m", "0-255=4"), NULL), 4);
}

static uint64_t fingerprint_of(pinfeed_source *source, const pinfeed_config *config,
                               pinfeed_state *state)
{
    pinfeed_loader *loader = must_open(source, config);
    uint64_t fingerprint = pinfeed_describe(loader)->fingerprint;
    if (state->bytes[0] == 0)
        pinfeed_get_state(loader, state);
    cr_expect_eq(pinfeed_set_state(loader, state, &err), PINFEED_OK, "%s", err.message);
    pinfeed_close(loader);
    pinfeed_source_close(source);
    return fingerprint;
}

Test(mask_values, show_in_the_fingerprint_but_not_in_the_state)
{
    save_set("m", 0);
    save_set("copy", 0);
    save_set("other", 1);
    pinfeed_state state = {{0}};
    uint64_t all[] = {
        fingerprint_of(open_masks("m", NULL), NULL, &state),
        fingerprint_of(must_open_folder(test_path("i")), NULL, &state),
        fingerprint_of(open_masks("other", NULL), NULL, &state),
        fingerprint_of(open_masks("m", "0=0, 255=1"), NULL, &state),
        fingerprint_of(open_masks("m", "0=1, 255=0"), NULL, &state),
        fingerprint_of(open_masks("m", NULL), CONFIG(.mask_fill = &(int64_t){0}), &state),
        fingerprint_of(open_masks("m", NULL), CONFIG(.upright_masks = true), &state),
    };
    for (size_t i = 0; i < PF_COUNT(all); i++) {
        for (size_t j = 0; j < i; j++)
            cr_expect_neq(all[i], all[j], "%zu and %zu", i, j);
    }
    cr_expect_eq(fingerprint_of(open_masks("copy", NULL), NULL, &state), all[0]);
    cr_expect_eq(fingerprint_of(open_masks("m", "255=1,0=0"), NULL, &state), all[3]);
}

static pinfeed_source *scaled_rows(const double *spread)
{
    static const float rows[] = {1, 2, 3, 4};
    pinfeed_scaling scaling = {sizeof scaling, .count = 1, .spread = spread};
    pinfeed_array_field field = {
        sizeof field, "x", pinfeed_array_wrap(rows, PINFEED_F32, 1, &(int64_t){4}, NULL, NULL),
        .scaling = spread ? &scaling : NULL};
    pinfeed_source *rows_source = pinfeed_source_arrays(&field, 1, NULL, &err);
    cr_assert(rows_source, "%s", err.message);
    pinfeed_source *subset = pinfeed_source_subset(rows_source, (int64_t[]){2, 0}, 2, NULL);
    pinfeed_array_close(field.array);
    pinfeed_source_close(rows_source);
    return subset;
}

Test(mask_values, so_does_scaling)
{
    pinfeed_state state = {{0}};
    uint64_t halved = fingerprint_of(scaled_rows(&(double){2}), NULL, &state);
    cr_expect_eq(fingerprint_of(scaled_rows(&(double){2}), NULL, &state), halved);
    cr_expect_neq(fingerprint_of(scaled_rows(&(double){3}), NULL, &state), halved);
    cr_expect_neq(fingerprint_of(scaled_rows(NULL), NULL, &state), halved);
}

/* Black, in grey or in colour, and opaque but for one pixel if it is `cut`. */
static void save_png_with_alpha(png_uint_32 format, bool cut)
{
    uint8_t pixels[4 * AREA] = {0};
    size_t size = PNG_IMAGE_PIXEL_SIZE(format);
    for (size_t i = cut; i < AREA; i++)
        pixels[i * size + size - 1] = 255;
    png_image image = {
        .version = PNG_IMAGE_VERSION, .width = SIDE, .height = SIDE, .format = format};
    cr_assert(png_image_write_to_file(&image, test_path("m/0.png"), 0, pixels, 0, NULL));
}

static void save_bmp_with_alpha(bool cut)
{
    enum { HEADER = 54 };
    uint8_t file[HEADER + 4 * AREA] = {
        'B', 'M', [10] = HEADER, [14] = 40, [18] = SIDE, [22] = SIDE, [26] = 1, [28] = 32};
    for (int i = cut; i < AREA; i++)
        file[HEADER + 4 * i + 3] = 255;
    test_write(test_path("m/0.png"), file, sizeof file);
}

Test(mask_values, a_shape_that_is_only_in_alpha_does_not_pass_for_an_empty_mask)
{
    save_image(0, SIDE);
    for (int kind = 0; kind < 6; kind++) {
        bool cut = kind % 2;
        if (kind < 4)
            save_png_with_alpha(kind < 2 ? PNG_FORMAT_GA : PNG_FORMAT_RGBA, cut);
        else
            save_bmp_with_alpha(cut);
        cr_expect_eq(corner_of(open_masks("m", NULL), CONFIG(.on_error = PINFEED_SKIP)), -cut);
        if (cut)
            expect_error(&err, PINFEED_ERROR_USAGE, "m/0.png: has one colour");
    }
}
