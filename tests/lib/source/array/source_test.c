#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "lib/source/source.h"
#include "tests/lib/source/array/arrays.h"

#define FIELD(...) ((pinfeed_array_field){.size = sizeof(pinfeed_array_field), __VA_ARGS__})
#define OPTIONS(...) (&(pinfeed_array_options){.size = sizeof(pinfeed_array_options), __VA_ARGS__})
#define SCALING(...) (&(pinfeed_scaling){.size = sizeof(pinfeed_scaling), __VA_ARGS__})

static const double series[10] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9};
static pinfeed_error err;

static pinfeed_array *wrap_list(const void *values, pinfeed_dtype dtype, int64_t count)
{
    return pinfeed_array_wrap(values, dtype, 1, &count, NULL, NULL);
}

/* Takes the caller's reference to the array. */
static pinfeed_source *source_of(pinfeed_array_field field, const pinfeed_array_options *options)
{
    field.name = "x";
    pinfeed_source *source = pinfeed_source_arrays(&field, 1, options, &err);
    pinfeed_array_close(field.array);
    return source;
}

static void expect_field(pinfeed_source *source, const char *name, const void *expected,
                         size_t size)
{
    cr_assert(source, "%s", err.message);
    test_blob actual = delivered(source, (pinfeed_config){.threads = 1}, name);
    cr_assert_eq(actual.size, size);
    cr_expect_arr_eq(actual.data, expected, size);
    free(actual.data);
}

static void expect_cast(pinfeed_dtype from, const void *in, pinfeed_dtype to, const void *out,
                        int64_t count)
{
    pinfeed_source *source =
        source_of(FIELD(.array = wrap_list(in, from, count), .dtype = to), NULL);
    expect_field(source, "x", out, (size_t)count * pinfeed_dtype_size(to));
    pinfeed_source_close(source);
}

Test(array_source, a_validation_window_reaches_back_into_the_training_range)
{
    pinfeed_array *array = wrap_list(series, PINFEED_F64, 10);
    pinfeed_array_field fields[] = {FIELD(.name = "x", .array = array),
                                    FIELD(.name = "y", .array = array, .role = PINFEED_TARGET)};
    pinfeed_source *source = pinfeed_source_arrays(
        fields, 2, OPTIONS(.window = 3, .horizon = 2, .target_steps = 2, .begin = 7), &err);
    expect_field(source, "x", (float[]){3, 4, 5, 4, 5, 6}, 6 * sizeof(float));
    expect_field(source, "y", (float[]){7, 8, 8, 9}, 4 * sizeof(float));
    cr_expect_eq(source->resident_bytes, 0);
    pinfeed_array_close(array);
    pinfeed_source_close(source);
}

Test(array_source, statistics_of_the_training_range_serve_validation)
{
    pinfeed_source *train = source_of(FIELD(.array = wrap_list(series, PINFEED_F64, 10),
                                            .scaling = SCALING(.method = PINFEED_Z_SCORE)),
                                      OPTIONS(.end = 7));
    const pinfeed_scaling *fitted = pinfeed_source_scaling(train, "x");
    cr_assert(fitted->count == 1 && fitted->offset[0] == 3 && fitted->spread[0] == 2);
    cr_expect_null(pinfeed_source_scaling(train, "y"));
    pinfeed_source *validation = source_of(
        FIELD(.array = wrap_list(series, PINFEED_F64, 10), .scaling = fitted), OPTIONS(.begin = 7));
    pinfeed_source_close(train);
    expect_field(validation, "x", (float[]){2, 2.5F, 3}, 3 * sizeof(float));
    pinfeed_source_close(validation);
}

Test(array_source, statistics_survive_a_large_mean_and_an_inexact_constant)
{
    enum { ROWS = 3000 };
    static double values[3][ROWS];
    for (int row = 0; row < ROWS; row++) {
        values[0][row] = 1e12 + (row % 2 ? 1 : -1);
        values[1][row] = 0.1;
        values[2][row] = row % 2 ? NAN : INFINITY;
    }
    pinfeed_array *array =
        pinfeed_array_wrap(values, PINFEED_F64, 2, (int64_t[]){3, ROWS}, NULL, NULL);
    pinfeed_source *source =
        source_of(FIELD(.array = array, .axis = -1, .scaling = SCALING(.axes = 1)), NULL);
    const pinfeed_scaling *fitted = pinfeed_source_scaling(source, "x");
    cr_expect_arr_eq(fitted->offset, ((double[]){1e12, 0.1, 0}), 3 * sizeof(double));
    cr_expect_arr_eq(fitted->spread, ((double[]){1, 1, 1}), 3 * sizeof(double));
    pinfeed_source_close(source);
}

Test(array_source, casts_saturate_and_round_once)
{
    const double wild[] = {NAN, 1e300, -INFINITY, -1.9, 127.9};
    expect_cast(PINFEED_F64, wild, PINFEED_I8, (int8_t[]){0, 127, -128, -1, 127}, 5);
    expect_cast(PINFEED_F64, wild, PINFEED_U64, (uint64_t[]){0, UINT64_MAX, 0, 0, 127}, 5);
    expect_cast(PINFEED_F64, wild, PINFEED_I64, (int64_t[]){0, INT64_MAX, INT64_MIN, -1, 127}, 5);
    expect_cast(PINFEED_F64, wild + 1, PINFEED_F32, (float[]){INFINITY, -INFINITY}, 2);
    expect_cast(PINFEED_U64, (uint64_t[]){UINT64_MAX, INT64_MAX - 1}, PINFEED_I64,
                (int64_t[]){INT64_MAX, INT64_MAX - 1}, 2);
    expect_cast(PINFEED_I32, (int32_t[]){-5, 256, 7}, PINFEED_U8, (uint8_t[]){0, 255, 7}, 3);
    expect_cast(PINFEED_I32, (int32_t[]){-5, 256, 0}, PINFEED_BOOL, (uint8_t[]){1, 1, 0}, 3);
    /* Just above a tie, by less than an f32 can tell. */
    expect_cast(PINFEED_F64, (double[]){1 + 0x1p-11 + 0x1p-40, 1 + 0x1p-11}, PINFEED_F16,
                (uint16_t[]){0x3c01, 0x3c00}, 2);
    expect_cast(PINFEED_F64, (double[]){1 + 0x1p-8 + 0x1p-40}, PINFEED_BF16, (uint16_t[]){0x3f81},
                1);
    expect_cast(PINFEED_F16, (uint16_t[]){0x0001, 0xfc00, 0x7bff}, PINFEED_F64,
                (double[]){0x1p-24, -INFINITY, 65504}, 3);
}

Test(array_source, labels_become_i64_and_give_the_class_count)
{
    pinfeed_source *source = source_of(
        FIELD(.array = wrap_list((int8_t[]){4, -1, 0}, PINFEED_I8, 3), .role = PINFEED_LABEL),
        NULL);
    expect_field(source, "x", (int64_t[]){4, -1, 0}, 3 * sizeof(int64_t));
    cr_expect_eq(pinfeed_source_class_count(source), 5);
    pinfeed_source_close(source);
}

Test(array_source, labels_are_whole_numbers_or_replaced)
{
    static const float labels[] = {1, NAN, 2.5F};
    pinfeed_array_field field =
        FIELD(.array = wrap_list(labels, PINFEED_F32, 2), .role = PINFEED_LABEL);
    cr_assert_null(source_of(field, NULL));
    expect_error(&err, PINFEED_ERROR_DATA, "whole numbers", NULL);

    field.replace_nan = true;
    field.nan_value = -100;
    field.array = wrap_list(labels, PINFEED_F32, 3);
    cr_assert_null(source_of(field, NULL));
    field.array = wrap_list(labels, PINFEED_F32, 2);
    pinfeed_source *source = source_of(field, NULL);
    expect_field(source, "x", (int64_t[]){1, -100}, 2 * sizeof(int64_t));
    cr_expect_eq(pinfeed_source_class_count(source), 2);
    pinfeed_source_close(source);
}

Test(array_source, images_of_any_layout_take_a_recipe)
{
    enum { N = 5, H = 4, W = 6, C = 3 };
    uint8_t interleaved[N][H][W][C], planar[N][C][H][W], flipped[N][C][H][W];
    for (int at = 0; at < N * H * W * C; at++) {
        int n = at / (H * W * C), y = at / (W * C) % H, x = at / C % W, c = at % C;
        interleaved[n][y][x][c] = planar[n][c][y][x] = flipped[n][c][y][W - 1 - x] =
            (uint8_t)(at * 7);
    }
    const char *header = "{'descr': '|u1', 'fortran_order': False, 'shape': (5, 3, 4, 6)}";
    const char *path = saved("planar.npy", test_npy(1, header, planar, sizeof planar));
    pinfeed_array *arrays[] = {
        pinfeed_array_wrap(interleaved, PINFEED_U8, 4, (int64_t[]){N, H, W, C}, NULL, NULL),
        pinfeed_array_wrap(planar, PINFEED_U8, 4, (int64_t[]){N, C, H, W}, NULL, NULL),
        pinfeed_array_wrap(&flipped[0][0][0][W - 1], PINFEED_U8, 4, (int64_t[]){N, H, W, C},
                           (int64_t[]){C * H * W, W, -1, H * W}, NULL),
        pf_array_read((pf_array_request){path, .load_limit = 0}, NULL),
    };
    for (size_t n = 0; n < PF_COUNT(arrays); n++) {
        pinfeed_source *source = source_of(FIELD(.array = arrays[n]), NULL);
        test_blob actual =
            delivered(source, (pinfeed_config){.transform = "RandomHorizontalFlip(1)"}, "x");
        cr_assert_eq(actual.size, sizeof flipped);
        cr_expect_arr_eq(actual.data, flipped, sizeof flipped, "layout %zu", n);
        free(actual.data);
        expect_field(source, "x", n % 2 ? (void *)planar : interleaved, sizeof planar);
        pinfeed_source_close(source);
    }
}

Test(array_source, fields_are_walked_by_the_callers_size)
{
    pinfeed_array *array = wrap_list(series, PINFEED_F64, 2);
    struct {
        pinfeed_array_field known;
        uint64_t newer[3];
    } fields[] = {{{sizeof *fields, "a", array}},
                  {{sizeof *fields, "b", array, .dtype = PINFEED_U8}}};
    pinfeed_source *source = pinfeed_source_arrays(&fields[0].known, 2, NULL, &err);
    expect_field(source, "b", (uint8_t[]){0, 1}, 2);
    pinfeed_source_close(source);
    fields[1].newer[2] = 1;
    cr_assert_null(pinfeed_source_arrays(&fields[0].known, 2, NULL, &err));
    expect_error(&err, PINFEED_ERROR_USAGE, "upgrade", NULL);
    pinfeed_array_close(array);
}

Test(array_source, refuses_bad_options)
{
    const struct {
        const pinfeed_array_options *options;
        pinfeed_status status;
        const char *words;
    } cases[] = {
        {OPTIONS(.window = 10), PINFEED_ERROR_DATA, "needs 11 steps, but axis 0 of [10] has 10"},
        {OPTIONS(.window = 5, .target_steps = 6), PINFEED_ERROR_DATA, "needs 11 steps"},
        {OPTIONS(.window = INT64_MAX, .horizon = INT64_MAX), PINFEED_ERROR_DATA, "has 10"},
        {OPTIONS(.window = -2), PINFEED_ERROR_USAGE, "window is -2"},
        {OPTIONS(.horizon = 2), PINFEED_ERROR_USAGE, "horizon needs a window"},
        {OPTIONS(.end = 11), PINFEED_ERROR_USAGE, "ends at 11, but there are 10"},
        {OPTIONS(.begin = INT64_MAX), PINFEED_ERROR_USAGE, "holds no sample"},
        {OPTIONS(.window = 4, .end = 4), PINFEED_ERROR_USAGE, "targets start at step 4"},
    };
    for (size_t n = 0; n < PF_COUNT(cases); n++) {
        cr_assert_null(
            source_of(FIELD(.array = wrap_list(series, PINFEED_F64, 10)), cases[n].options));
        expect_error(&err, cases[n].status, cases[n].words, NULL);
    }
}

Test(array_source, refuses_bad_fields)
{
    pinfeed_array *array =
        pinfeed_array_wrap(series, PINFEED_F64, 2, (int64_t[]){5, 2}, NULL, NULL);
    const struct {
        pinfeed_array_field field;
        const char *words;
    } cases[] = {
        {FIELD(.array = array), "field 1 has no name"},
        {FIELD(.name = "x", .array = array), "already has a field \"x\""},
        {FIELD(.name = "index", .array = array), "already has a field \"index\""},
        {FIELD(.name = "y"), "field \"y\": its array is NULL"},
        {FIELD(.name = "y", .array = array, .axis = 2), "no axis 2 among the 2 of [5, 2]"},
        {FIELD(.name = "y", .array = array, .dtype = 99), "dtype 99"},
        {FIELD(.name = "y", .array = array, .role = 7), "7 is not a role"},
        {FIELD(.name = "y", .array = array, .scaling = SCALING(.axes = 1)), "include axis 0"},
        {FIELD(.name = "y", .array = array, .scaling = SCALING(.axes = 4)), "beyond its 2"},
        {FIELD(.name = "y", .array = array,
               .scaling = SCALING(.axes = 2, .count = 3, .spread = series)),
         "3 saved statistics, but its scaling axes need 2"},
        {FIELD(.name = "y", .array = array,
               .scaling = SCALING(.count = 1, .spread = &(double){NAN})),
         "not finite"},
    };
    for (size_t n = 0; n < PF_COUNT(cases); n++) {
        pinfeed_array_field fields[] = {FIELD(.name = "x", .array = array), cases[n].field};
        cr_assert_null(pinfeed_source_arrays(fields, 2, NULL, &err));
        expect_error(&err, PINFEED_ERROR_USAGE, cases[n].words, NULL);
    }
    pinfeed_array_close(array);
}

Test(array_source, refuses_bad_memory)
{
    cr_assert_null(wrap_list(NULL, PINFEED_F64, 1));
    cr_assert_null(wrap_list(series, PINFEED_DTYPE_DEFAULT, 1));
    cr_assert_null(pinfeed_array_wrap(series, PINFEED_U8, 9, (int64_t[9]){1}, NULL, &err));
    expect_error(&err, PINFEED_ERROR_USAGE, "ndim is 9", NULL);
    cr_assert_null(pinfeed_array_wrap(series, PINFEED_U8, 2, (int64_t[]){3, -1}, NULL, &err));
    expect_error(&err, PINFEED_ERROR_USAGE, "[3, -1] has no elements", NULL);
    cr_assert_null(
        pinfeed_array_wrap(series, PINFEED_U8, 1, (int64_t[]){3}, (int64_t[]){INT64_MIN}, &err));
    expect_error(&err, PINFEED_ERROR_USAGE, "overflows", NULL);
}
