#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "lib/source/source.h"
#include "tests/lib/source/array/arrays.h"
#include "tests/support/tar_files.h"
#include "workers/base/names.h"

#define SPLIT(...) (&(pinfeed_split_options){sizeof(pinfeed_split_options), __VA_ARGS__})
#define OPTIONS(...) (&(pinfeed_source_options){sizeof(pinfeed_source_options), __VA_ARGS__})
#define CUT(...) (&(pinfeed_array_options){sizeof(pinfeed_array_options), __VA_ARGS__})

enum { STEPS = 1000, MOST_VALUES = 2 * STEPS };

static pinfeed_error err;
static double counting[MOST_VALUES];

static void count_up(void)
{
    for (int i = 0; i < MOST_VALUES; i++)
        counting[i] = i;
}

TestSuite(split, .init = count_up);

/* `x`, which may be scaled, and the target `y`, over the numbers from `first` on. */
static pinfeed_source *series(int first, bool is_scaled, const pinfeed_array_options *cut)
{
    pinfeed_array *array =
        pinfeed_array_wrap(counting + first, PINFEED_F64, 1, (int64_t[]){STEPS}, NULL, NULL);
    pinfeed_scaling z_score = {sizeof z_score};
    pinfeed_array_field fields[] = {
        {sizeof *fields, "x", array, .scaling = is_scaled ? &z_score : NULL},
        {sizeof *fields, "y", array, PINFEED_TARGET},
    };
    pinfeed_source *source = pinfeed_source_arrays(fields, 2, cut, &err);
    pinfeed_array_close(array);
    return source;
}

static pinfeed_source *share_of(pinfeed_source *source, const pinfeed_split_options *split)
{
    cr_assert(source, "%s", err.message);
    pinfeed_source *share = pinfeed_source_split(source, split, &err);
    cr_assert(share, "%s", err.message);
    return share;
}

static pinfeed_source *joined(pinfeed_source *a, pinfeed_source *b)
{
    pinfeed_source *both = pinfeed_source_concat((pinfeed_source *[]){a, b}, 2, &err);
    pinfeed_source_close(a);
    pinfeed_source_close(b);
    return both;
}

typedef struct values {
    bool has[MOST_VALUES];
    int count;
} values;

/* Adds the unscaled values that a field holds. */
static void collect(values *seen, pinfeed_source *source, const char *field)
{
    test_blob all = delivered(source, (pinfeed_config){.threads = 1}, field);
    for (size_t i = 0; i < all.size / sizeof(float); i++) {
        bool *has = &seen->has[(int)((const float *)all.data)[i]];
        seen->count += !*has;
        *has = true;
    }
    free(all.data);
}

/* How many of validation's targets training sees. It closes both. */
static int count_leaks(pinfeed_source *training, pinfeed_source *validation)
{
    values trained = {0}, asked = {0};
    collect(&trained, training, "x");
    collect(&trained, training, "y");
    collect(&asked, validation, "y");
    int leaks = 0;
    for (int i = 0; i < MOST_VALUES; i++)
        leaks += trained.has[i] && asked.has[i];
    pinfeed_source_close(training);
    pinfeed_source_close(validation);
    return leaks;
}

/* ---- Windows ---- */

Test(split, windows_are_split_by_time)
{
    pinfeed_source *whole = series(0, false, CUT(.window = 20));
    pinfeed_source *validation = share_of(whole, SPLIT(.begin = 0.8));
    pinfeed_source *training = share_of(whole, SPLIT(.end = 0.8));
    values targets = {0};
    collect(&targets, validation, "y");
    cr_expect(training->count == 784 && targets.count == 196);
    cr_expect(targets.has[804] && targets.has[999]);
    cr_expect_eq(count_leaks(training, validation), 0);

    const pinfeed_split_by by = PINFEED_SPLIT_BY_SAMPLE;
    cr_expect_eq(count_leaks(share_of(whole, SPLIT(.end = 0.8, .by = by)),
                             share_of(whole, SPLIT(.begin = 0.8, .by = by))),
                 196);
    cr_assert_null(pinfeed_source_split(whole, SPLIT(.end = 0.8, .stratify = true), &err));
    expect_error(&err, PINFEED_ERROR_USAGE, "cannot be stratified", "--split-by sample", NULL);
    pinfeed_source_close(whole);
}

static pinfeed_source *composed_at_random(pinfeed_array_options cut, pf_random *random)
{
    switch (pf_random_below(random, 4)) {
    case 0:
        return series(0, false, &cut);
    case 1:
        return joined(series(STEPS, false, &cut), series(0, false, &cut));
    case 2: {
        pinfeed_array_options later = cut;
        later.begin = cut.end = STEPS / 2;
        return joined(series(0, false, &later), series(0, false, &cut));
    }
    default: {
        pinfeed_source *whole = series(0, false, &cut);
        int64_t indices[300];
        for (size_t i = 0; i < PF_COUNT(indices); i++)
            indices[i] = (int64_t)pf_random_below(random, (uint64_t)whole->count);
        pinfeed_source *drawn = pinfeed_source_subset(whole, indices, PF_COUNT(indices), &err);
        pinfeed_source_close(whole);
        return drawn;
    }
    }
}

Test(split, training_sees_no_validation_target_however_the_windows_are_cut_and_composed)
{
    pf_random random = {13};
    for (int round = 0; round < 60; round++) {
        pinfeed_array_options cut = {sizeof cut};
        cut.window = 1 + (int64_t)pf_random_below(&random, 30);
        cut.horizon = (int64_t)pf_random_below(&random, 5) - 1;
        cut.target_steps = (int64_t)pf_random_below(&random, 8);
        cut.stride = (int64_t)pf_random_below(&random, 4);
        pinfeed_source *whole = composed_at_random(cut, &random);
        bool trains_first = round % 2;
        double at = trains_first ? 0.7 : 0.3;
        pinfeed_source *first = share_of(whole, SPLIT(.end = at));
        pinfeed_source *second = share_of(whole, SPLIT(.begin = at));
        cr_expect_gt(first->count + second->count, whole->count * 85 / 100, "round %d", round);
        cr_expect_eq(trains_first ? count_leaks(first, second) : count_leaks(second, first), 0,
                     "round %d", round);
        pinfeed_source_close(whole);
    }
}

Test(split, views_of_one_array_are_one_series_where_they_overlap)
{
    const pinfeed_array_options *cut = CUT(.window = 20);
    pinfeed_source *both = joined(series(0, false, cut), series(STEPS / 2, false, cut));
    cr_expect_eq(count_leaks(share_of(both, SPLIT(.end = 0.8)), share_of(both, SPLIT(0.8))), 0);
    pinfeed_source_close(both);
}

Test(split, the_rows_that_where_selects_are_a_series_of_their_own)
{
    char text[4096], *end = stpcpy(text, "store,sales\n");
    for (int row = 0; row < 152; row++)
        end += sprintf(end, "%s,%d\n", row < 101 ? "A" : "B", row);
    const char *path = saved_text("sales.csv", text);
    pinfeed_source *both =
        joined(pinfeed_source_open(path, OPTIONS(.where = "store=A", .window = 1), &err),
               pinfeed_source_open(path, OPTIONS(.where = "store=B", .window = 1), &err));
    pinfeed_source *validation = share_of(both, SPLIT(0.8));
    values targets = {0};
    collect(&targets, validation, "y");
    cr_expect(targets.count == 30 && targets.has[81] && targets.has[142]);
    pinfeed_source_close(validation);
    pinfeed_source_close(both);
}

/* ---- Repeats ---- */

static pinfeed_source *manifest_of_boxes(void)
{
    static char text[4096];
    char *end = stpcpy(text, "path,label\n");
    for (int row = 0; row < 100; row++) {
        test_write(test_path("%d.jpg", row % 20), "", 0);
        end += sprintf(end, "%d.jpg,%s\n", row % 20, row % 3 ? "car" : "bus");
    }
    return pinfeed_source_open(saved_text("boxes.csv", text), NULL, &err);
}

/* A bit for each file. It closes the share. */
static uint32_t files_of(pinfeed_source *share, int64_t *rows)
{
    uint32_t files = 0;
    for (int64_t i = 0; i < share->count; i++) {
        char path[512];
        pinfeed_source_sample_path(share, i, path, sizeof path);
        files |= 1U << strtol(pf_path_last_name(path), NULL, 10);
    }
    *rows += share->count;
    pinfeed_source_close(share);
    return files;
}

Test(split, a_file_s_rows_stay_on_one_side)
{
    pinfeed_source *boxes = manifest_of_boxes();
    for (uint64_t seed = 0; seed < 12; seed++) {
        bool stratify = seed % 2, by_sample = seed >= 10;
        pinfeed_split_options split = {sizeof split, 0, 0.8, stratify, seed, by_sample};
        int64_t rows = 0;
        uint32_t training = files_of(share_of(boxes, &split), &rows);
        split.begin = split.end;
        split.end = 1;
        uint32_t validation = files_of(share_of(boxes, &split), &rows);
        cr_expect_eq(rows, 100);
        cr_expect_eq((training & validation) != 0, by_sample);
        cr_expect(by_sample || __builtin_popcount(validation) == 4);
    }
    pinfeed_source_close(boxes);
}

/* Of 20 files. It closes the source. */
static void expect_files_apart(pinfeed_source *source, const char *what)
{
    int64_t rows = 0;
    uint32_t training = files_of(share_of(source, SPLIT(.end = 0.8)), &rows);
    uint32_t validation = files_of(share_of(source, SPLIT(0.8)), &rows);
    cr_expect(!(training & validation) && __builtin_popcount(validation) == 4, "%s", what);
    cr_expect_eq(rows, source->count);
    pinfeed_source_close(source);
}

Test(split, a_file_stays_on_one_side_however_its_folder_is_spelt)
{
    pinfeed_source_close(manifest_of_boxes());
    cr_assert(chdir(test_path(".")) == 0 && symlink(".", ".link") == 0);
    const char *spellings[] = {"./boxes.csv", ".link/boxes.csv", test_path("boxes.csv")};
    for (size_t i = 0; i < PF_COUNT(spellings); i++)
        expect_files_apart(joined(pinfeed_source_open("boxes.csv", NULL, &err),
                                  pinfeed_source_open(spellings[i], NULL, &err)),
                           spellings[i]);
}

Test(split, a_shard_that_is_named_twice_stays_on_one_side)
{
    for (int shard = 0; shard < 2; shard++) {
        test_tar tar = {0};
        char name[32];
        for (int i = 0; i < 10; i++) {
            snprintf(name, sizeof name, "a/%d.jpg", shard * 10 + i);
            test_tar_add(&tar, '0', name, "x", 1);
        }
        test_tar_save(&tar, shard ? "s1.tar" : "s0.tar");
    }
    expect_files_apart(pinfeed_source_open(test_path("s{0,1,0}.tar"), NULL, &err), "shards");
}

Test(split, the_rows_of_an_array_that_is_opened_twice_stay_on_one_side)
{
    const char *path = saved("x.npy", counting_npy("100,", 100));
    pinfeed_source *wholes[] = {
        joined(series(0, false, NULL), series(STEPS / 2, false, CUT(.begin = 100))),
        joined(pinfeed_source_open(path, OPTIONS(.targets = path), &err),
               pinfeed_source_open(test_path("./x.npy"), OPTIONS(.targets = path), &err)),
    };
    for (size_t i = 0; i < PF_COUNT(wholes); i++) {
        pinfeed_source *training = share_of(wholes[i], SPLIT(.end = 0.5));
        cr_expect_eq(count_leaks(training, share_of(wholes[i], SPLIT(0.5))), 0);
        pinfeed_source_close(wholes[i]);
    }
}

Test(split, copies_of_a_row_stay_on_one_side)
{
    pinfeed_source *rows = series(0, false, NULL);
    pinfeed_source *twice = joined(pf_source_retain(rows), pf_source_retain(rows));
    cr_expect_eq(count_leaks(share_of(twice, SPLIT(.end = 0.5)), share_of(twice, SPLIT(0.5))), 0);
    pinfeed_source_close(twice);
    pinfeed_source_close(rows);
}

Test(split, without_repeats_it_is_the_split_by_sample)
{
    pinfeed_source *rows = joined(series(0, false, NULL), series(STEPS, false, NULL));
    pinfeed_source *plain = share_of(rows, SPLIT(0.1, 0.4, .seed = 3));
    pinfeed_source *by_sample = share_of(rows, SPLIT(0.1, 0.4, false, 3, PINFEED_SPLIT_BY_SAMPLE));
    cr_expect(plain->identity == by_sample->identity && !plain->corrections);
    pinfeed_source_close(plain);
    pinfeed_source_close(by_sample);
    pinfeed_source_close(rows);
}

/* ---- Scaling ---- */

/* Its x is its y, standardised by the mean and the deviation of `fitted`. It closes the source. */
static void expect_scaled_by(pinfeed_source *source, const values *fitted)
{
    cr_assert(source, "%s", err.message);
    double mean = 0, variance = 0;
    for (int i = 0; i < MOST_VALUES; i++)
        mean += fitted->has[i] * (double)i / fitted->count;
    for (int i = 0; i < MOST_VALUES; i++)
        variance += fitted->has[i] * (i - mean) * (i - mean) / fitted->count;
    const pinfeed_scaling *scaling = pinfeed_source_scaling(source, "x");
    cr_expect_float_eq(scaling->offset[0], mean, 1e-9);
    cr_expect_float_eq(scaling->spread[0], sqrt(variance), 1e-9);

    test_blob x = delivered(source, (pinfeed_config){.threads = 1}, "x");
    test_blob y = delivered(source, (pinfeed_config){.threads = 1}, "y");
    size_t window = x.size / y.size;
    for (size_t i = 0; i < y.size / sizeof(float); i++) {
        double last = ((const float *)y.data)[i] - (window > 1 ? 1.0 : 0.0);
        cr_assert_float_eq(((const float *)x.data)[(i + 1) * window - 1],
                           (last - mean) / sqrt(variance), 1e-5);
    }
    free(x.data);
    free(y.data);
    pinfeed_source_close(source);
}

static values steps(int begin, int end)
{
    values range = {.count = end - begin};
    memset(range.has + begin, true, (size_t)range.count);
    return range;
}

Test(split, a_late_range_does_not_fit_its_own_statistics_unless_it_is_told_to)
{
    cr_assert_null(series(0, true, CUT(.window = 20, .begin = 800)));
    expect_error(&err, PINFEED_ERROR_USAGE, "training source's scaling", "fit_end", NULL);
    values early = steps(0, 800), late = steps(800, STEPS);
    expect_scaled_by(series(0, true, CUT(.window = 20, .end = 800)), &early);
    expect_scaled_by(series(0, true, CUT(.window = 20, .begin = 800, .fit_end = 800)), &early);
    expect_scaled_by(series(0, true, CUT(.begin = 800, .fit_begin = 800)), &late);
    cr_assert_null(series(0, true, CUT(.fit_end = STEPS + 1)));
    expect_error(&err, PINFEED_ERROR_USAGE, "within the 1000 steps", NULL);
}

Test(split, every_share_has_the_statistics_of_the_training_share)
{
    pinfeed_source *windows = series(0, true, CUT(.window = 20));
    values early = steps(0, 20 + 490);
    expect_scaled_by(share_of(windows, SPLIT(.end = 0.5)), &early);
    expect_scaled_by(share_of(windows, SPLIT(0.5, 0.8, .training_end = 0.5)), &early);
    expect_scaled_by(share_of(windows, SPLIT(0.8, .training_end = 0.5)), &early);
    cr_assert_null(pinfeed_source_split(windows, SPLIT(0.8), &err));
    expect_error(&err, PINFEED_ERROR_USAGE, "fitted to all its samples", "training_end", NULL);
    pinfeed_source_close(windows);

    pinfeed_source *rows = series(0, true, NULL);
    pinfeed_source *training = share_of(rows, SPLIT(.end = 0.8));
    pinfeed_source *validation = share_of(rows, SPLIT(0.8, .training_end = 0.8));
    cr_assert_null(pinfeed_source_split(training, SPLIT(.end = 0.9), &err));
    expect_error(&err, PINFEED_ERROR_USAGE, "on another scale", "in one split", NULL);
    values trained = {0};
    collect(&trained, training, "y");
    expect_scaled_by(share_of(validation, SPLIT(.end = 0.5)), &trained);
    expect_scaled_by(validation, &trained);

    pinfeed_source *unscaled = series(0, false, NULL);
    pinfeed_source *same = share_of(unscaled, SPLIT(.end = 0.8));
    cr_expect_eq(training->identity, same->identity);
    expect_scaled_by(training, &trained);
    pinfeed_source_close(same);
    pinfeed_source_close(unscaled);
    pinfeed_source_close(rows);
}

Test(split, statistics_that_were_stated_stay)
{
    pinfeed_source *rows = series(0, true, CUT(.fit_end = STEPS));
    values all = steps(0, STEPS);
    pinfeed_source *training = share_of(rows, SPLIT(.end = 0.8));
    expect_scaled_by(share_of(training, SPLIT(0.8)), &all);
    pinfeed_source_close(training);
    expect_scaled_by(share_of(rows, SPLIT(0.8)), &all);
    pinfeed_source_close(rows);
}

Test(split, each_part_of_a_concatenation_is_fitted_to_its_own_training_steps)
{
    pinfeed_source *both =
        joined(series(0, true, CUT(.window = 1)), series(STEPS, true, CUT(.window = 1)));
    pinfeed_source *late = share_of(both, SPLIT(2.0 / 3, .training_end = 2.0 / 3));
    test_blob x = delivered(late, (pinfeed_config){.threads = 1}, "x");
    test_blob y = delivered(late, (pinfeed_config){.threads = 1}, "y");
    cr_assert_eq(late->count, 2 * 333);
    for (int part = 0; part < 2; part++) { /* steps 0 to 666 trained */
        cr_expect_eq(((const float *)y.data)[part * 333], part * STEPS + 667);
        cr_expect_float_eq(((const float *)x.data)[part * 333], 333 / sqrt((667 * 667 - 1) / 12.0),
                           1e-5);
    }
    free(x.data);
    free(y.data);
    pinfeed_source_close(late);
    pinfeed_source_close(both);
}
