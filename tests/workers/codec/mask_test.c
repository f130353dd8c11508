#include <stdio.h>
#include <stdlib.h>

#include "tests/lib/expect.h"
#include "tests/support/image_files.h"
#include "tests/support/masks.h"
#include "tests/support/photos.h"
#include "tests/support/raster_files.h"
#include "workers/codec/format.h"

#define VALUES(...) ((const uint16_t[]){__VA_ARGS__})
#define CLASSES(...) ((const int32_t[]){__VA_ARGS__})

enum { GREY = 0, RGB = 2, PALETTE = 3, GREY_ALPHA = 4 };

/* Frees the file. `table` may be NULL. */
static int32_t *decode(test_blob file, const char *table, pinfeed_dtype dtype, pinfeed_error *err)
{
    pf_mask_map *map = table ? pf_mask_map_parse(table, err) : NULL;
    cr_assert(map || !table, "%s", err->message);
    int32_t *classes = test_decode_mask(&(pf_mask_job){{file.data, file.size}, map, dtype}, err);
    pf_mask_map_free(map);
    free(file.data);
    return classes;
}

static void expect_classes(test_blob file, const char *table, const int32_t *expected, int count)
{
    pinfeed_error err;
    int32_t *classes = decode(file, table, PINFEED_I32, &err);
    cr_assert(classes, "%s", err.message);
    for (int i = 0; i < count; i++)
        cr_assert_eq(classes[i], expected[i], "pixel %d is %d, not %d", i, classes[i], expected[i]);
    free(classes);
}

static void expect_refusal(test_blob file, const char *table, pinfeed_dtype dtype, const char *why)
{
    pinfeed_error err;
    cr_assert_null(decode(file, table, dtype, &err), "%s", why);
    expect_error(&err, PINFEED_ERROR_DATA, why);
}

static int32_t stored_value(const uint8_t *row, int x, test_png_kind kind)
{
    int at = kind.colour_type == GREY_ALPHA ? 2 * x : x;
    if (kind.depth == 16)
        return (int32_t)pf_big_endian16(row + 2 * at);
    int value = (int)pf_packed_sample(row, at, kind.depth);
    bool scaled = kind.colour_type != PALETTE && kind.depth > 1;
    return scaled ? value * 255 / ((1 << kind.depth) - 1) : value;
}

Test(mask, a_png_of_one_channel_gives_its_stored_values)
{
    pf_random random = {8};
    for (int seed = 0; seed < 300; seed++) {
        test_png_kind kind = test_draw_png_kind(&random, 30);
        if (kind.colour_type != PALETTE && (kind.colour_type & RGB))
            continue;
        test_blob rows = test_pixels(3 * kind.width, kind.height, seed); /* as the file has them */
        int32_t expected[30 * 30];
        for (int i = 0; i < kind.width * kind.height; i++)
            expected[i] =
                stored_value(rows.data + i / kind.width * 9 * kind.width, i % kind.width, kind);
        expect_classes(test_make_png(kind, seed, NULL), NULL, expected, kind.width * kind.height);
        free(rows.data);
    }
}

Test(mask, any_file_agrees_with_its_image)
{
    pf_mask_map *maps[] = {NULL, pf_mask_map_parse("0-99=1, 100-65535=300", NULL),
                           pf_mask_map_parse("#ff0000=1, 0-127=2, *=3", NULL)};
    pf_random random = {9};
    for (int seed = 0; seed < 270; seed++) {
        test_blob file = seed % 3 == 0 ? test_make_png(test_draw_png_kind(&random, 30), seed, NULL)
                         : seed % 3 == 1 ? test_make_bmp(seed, NULL)
                                         : test_make_pnm(seed, NULL);
        const char *broken =
            test_check_mask(file, maps[seed / 3 % 3], seed % 2 ? PINFEED_U8 : PINFEED_I64);
        cr_expect_null(broken, "seed %d: %s", seed, broken);
        free(file.data);
    }
    for (size_t i = 0; i < PF_COUNT(maps); i++)
        pf_mask_map_free(maps[i]);
}

static test_blob two_colour_bmp(void)
{
    static const char bytes[] = "BM\0\0\0\0\0\0\0\0\40\0\0\0\14\0\0\0\3\0\1\0\1\0\1\0"
                                "\377\377\377\0\0\200"
                                "\240\0\0";
    return test_blob_copy(bytes, sizeof bytes);
}

Test(mask, a_palette_gives_indices_unless_the_table_names_colours)
{
    expect_classes(two_colour_bmp(), NULL, CLASSES(1, 0, 1), 3);
    expect_classes(two_colour_bmp(), "0=5, 1=6", CLASSES(6, 5, 6), 3);
    expect_classes(two_colour_bmp(), "#800000=7, 255=8", CLASSES(7, 8, 7), 3);
}

Test(mask, netpbm_samples_are_not_scaled)
{
    expect_classes(test_make_mask(3, 1, 1, 3, VALUES(0, 2, 3)), NULL, CLASSES(0, 2, 3), 3);
    expect_classes(test_make_mask(2, 1, 1, 999, VALUES(1, 999)), NULL, CLASSES(1, 999), 2);
    expect_classes(test_blob_copy("P2 2 1 400 7 300", 16), NULL, CLASSES(7, 300), 2);
    expect_classes(test_blob_copy("P1 2 1 01", 9), NULL, CLASSES(1, 0), 2);
    expect_classes(test_blob_copy("P1 2 1 01", 9), "#000000=4, #ffffff=5", CLASSES(5, 4), 2);
}

Test(mask, white_in_one_bit_is_255_to_a_table_that_names_that_and_not_1)
{
    static const char *const tables[] = {
        "0=4, 255=5", "0-127=4, 128-255=5", "255=5, *=4", "0=4, *=5", "0=4, 1-20=5, 255=6",
    };
    for (size_t i = 0; i < PF_COUNT(tables); i++)
        expect_classes(test_blob_copy("P1 2 1 01", 9), tables[i], CLASSES(5, 4), 2);
    expect_classes(two_colour_bmp(), "255=5, *=4", CLASSES(4, 5, 4), 3);
    expect_classes(two_colour_bmp(), "0=5, *=4", CLASSES(4, 5, 4), 3);
}

Test(mask, colours_go_through_the_table_and_greys_are_values)
{
    const uint16_t *colours = VALUES(9, 9, 9, 128, 0, 0, 0, 0, 255, 0, 128, 0);
    expect_classes(test_make_mask(1, 1, 3, 255, colours), NULL, CLASSES(9), 1);
    expect_classes(test_make_mask(2, 2, 3, 255, colours), "#800000=1, #0000FF=-2, 9=70000, *=0",
                   CLASSES(70000, 1, -2, 0), 4);
    expect_refusal(test_make_mask(2, 2, 3, 255, colours), NULL, PINFEED_I64, "#800000 at (1, 0)");
    expect_refusal(test_make_mask(2, 2, 3, 255, colours), "9=0, #800000=1, #0000ff=2", PINFEED_I64,
                   "#008000 at (1, 1), which is not in mask_map");
    expect_refusal(test_make_mask(1, 1, 3, 65535, colours), NULL, PINFEED_I64, "of 16 bits");
}

Test(mask, one_bad_value_is_found_anywhere)
{
    enum { WIDTH = 37, HEIGHT = 3 };
    for (int at = 0; at < WIDTH * HEIGHT; at++) {
        uint16_t values[WIDTH * HEIGHT] = {0};
        char why[64];
        values[at] = 7;
        snprintf(why, sizeof why, "value 7 at (%d, %d), which is not in", at % WIDTH, at / WIDTH);
        expect_refusal(test_make_mask(WIDTH, HEIGHT, 1, 255, values), "0=0", PINFEED_I64, why);
        expect_refusal(test_make_mask(WIDTH, HEIGHT, 1, 255, values), "0=0, 7=-1", PINFEED_U8,
                       "class -1 at");
        values[at] = 256;
        expect_refusal(test_make_mask(WIDTH, HEIGHT, 1, 256, values), NULL, PINFEED_U8,
                       "does not fit u8");
    }
}

Test(mask, a_table_may_have_ranges_blanks_and_lines)
{
    expect_classes(test_make_mask(4, 1, 1, 65535, VALUES(0, 127, 128, 65535)),
                   " 0 - 127 = 0\r\n128=-100 ,\n*=2147483647,", CLASSES(0, 0, -100, INT32_MAX), 4);
}

Test(mask, a_bad_table_is_refused_with_its_entry)
{
    static const char *const cases[][2] = {
        {"", "an entry is like"},
        {"0=0, 255", "\"255\": an entry is like"},
        {"0=0 1=1", "with commas"},
        {"0=0,,1=1", "an entry is like"},
        {"-1=0", "an entry is like"},
        {"1=1.5", "\"1=1.5\""},
        {"65536=1", "from 0 to 65535"},
        {"9-3=1", "lowest value"},
        {"1=99999999999999999999", "a class must be"},
        {"1=-2147483648", "a class must be"},
        {"0-9=1, 9=2", "\"9=2\": an earlier entry"},
        {"255=1, #FFFFFF=2", "an earlier entry"},
        {"#800000=1, #000080=2, #800000=1", "an earlier entry"},
        {"*=0, *=1", "an earlier entry"},
        {"#800=1", "six hexadecimal"},
        {"#80000000=1", "six hexadecimal"},
    };
    for (size_t i = 0; i < PF_COUNT(cases); i++) {
        pinfeed_error err;
        cr_assert_null(pf_mask_map_parse(cases[i][0], &err), "%s", cases[i][0]);
        expect_error(&err, PINFEED_ERROR_USAGE, cases[i][1]);
    }
}

Test(mask, a_table_holds_4096_colours)
{
    static char text[(PF_MOST_MASK_COLOURS + 1) * 16];
    char *end = text;
    for (int i = 0; i < PF_MOST_MASK_COLOURS; i++)
        end += snprintf(end, 16, "#ff%04x=%d,", i * 7 % 4096, i * 7 % 4096);
    pinfeed_error err;
    pf_mask_map *map = pf_mask_map_parse(text, &err);
    cr_assert(map, "%s", err.message);
    for (int i = 0; i <= PF_MOST_MASK_COLOURS; i++)
        cr_assert_eq(map->of_code[pf_mask_map_code(map, 0xff0000 + i)], i < 4096 ? i : PF_NO_CLASS);
    pf_mask_map_free(map);
    snprintf(end, 16, "#010203=0");
    cr_assert_null(pf_mask_map_parse(text, &err));
    expect_error(&err, PINFEED_ERROR_USAGE, "at most 4096 colours");
}
