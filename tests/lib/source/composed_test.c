#include <math.h>
#include <stdio.h>
#include <string.h>

#include "lib/source/source.h"
#include "tests/lib/expect.h"
#include "tests/lib/loading.h"
#include "tests/support/photos.h"

TestSuite(composed, .timeout = 300);

#define SPLIT(...) (&(pinfeed_split_options){.size = sizeof(pinfeed_split_options), __VA_ARGS__})

static pinfeed_error err;

static pinfeed_source *made(pinfeed_source *source)
{
    cr_assert_not_null(source, "%s", err.message);
    return source;
}

static const int64_t *values_of(const pinfeed_batch *batch, const char *field)
{
    return pinfeed_field(batch, field)->host;
}

/* `x` counts the samples, and `y` is `labels`. */
static pinfeed_source *labelled_rows(const int16_t *labels, int64_t count)
{
    static int64_t numbers[1000];
    for (int64_t i = 0; i < count; i++)
        numbers[i] = i;
    pinfeed_array_field fields[] = {
        {sizeof *fields, "x", pinfeed_array_wrap(numbers, PINFEED_I64, 1, &count, NULL, NULL)},
        {sizeof *fields, "y", pinfeed_array_wrap(labels, PINFEED_I16, 1, &count, NULL, NULL),
         PINFEED_LABEL},
    };
    pinfeed_source *source = made(pinfeed_source_arrays(fields, 2, NULL, &err));
    pinfeed_array_close(fields[0].array);
    pinfeed_array_close(fields[1].array);
    return source;
}

/* The first value of each sample's `x`, in order. Closes the source, and returns its count. */
static int64_t drain(pinfeed_source *source, int64_t *numbers)
{
    int64_t count = pinfeed_source_count(made(source));
    pinfeed_loader *loader = must_open(source, CONFIG(.batch_size = count, .threads = 1));
    pinfeed_source_close(source);
    pinfeed_batch *batch = must_get(loader);
    for (int64_t i = 0; i < count; i++)
        numbers[i] = values_of(batch, "x")[i * pinfeed_field(batch, "x")->strides[0]];
    pinfeed_release(batch, NULL);
    pinfeed_close(loader);
    return count;
}

Test(composed, a_subset_has_the_listed_samples_and_keeps_its_part_open)
{
    static const int16_t labels[1000] = {[999] = 7};
    int64_t indices[700], got[700];
    for (int i = 0; i < 700; i++)
        indices[i] = 999 - i * i % 1000;
    pinfeed_source *whole = labelled_rows(labels, 1000);
    pinfeed_source *subset = made(pinfeed_source_subset(whole, indices, 700, &err));
    pinfeed_source_close(whole);
    cr_expect_eq(pinfeed_source_sample_label(subset, 0), 7);
    cr_expect_eq(pinfeed_source_sample_label(subset, 1), 0);
    cr_assert_eq(drain(subset, got), 700);
    cr_assert_arr_eq(got, indices, sizeof got);
}

Test(composed, keys_follow_the_position_as_in_any_source)
{
    pinfeed_source *plain = numbered_source(900, 3, NULL);
    pinfeed_source *parts[] = {numbered_source(1, 3, NULL), numbered_source(599, 3, NULL),
                               numbered_source(300, 3, NULL)};
    pinfeed_source *joined = made(pinfeed_source_concat(parts, 3, &err));
    const pinfeed_config *config = CONFIG(.batch_size = 900, .shuffle = true);
    pinfeed_loader *loaders[] = {must_open(plain, config), must_open(joined, config)};
    pinfeed_batch *batches[] = {must_get(loaders[0]), must_get(loaders[1])};
    const int64_t *wanted = values_of(batches[0], "x"), *got = values_of(batches[1], "x");
    for (int row = 0; row < 900; row++, wanted += 3, got += 3) {
        int64_t first = wanted[0] >= 600 ? 600 : wanted[0] >= 1;
        cr_assert(got[0] == wanted[0] - first && got[2] == wanted[2], "row %d", row);
    }
    for (int i = 0; i < 2; i++) {
        pinfeed_release(batches[i], NULL);
        pinfeed_close(loaders[i]);
    }
    for (int i = 0; i < 3; i++)
        pinfeed_source_close(parts[i]);
    pinfeed_source_close(joined);
    pinfeed_source_close(plain);
}

static bool fail_at_five(pinfeed_sample *sample)
{
    return sample->index != 5 || pinfeed_sample_fail(sample, "no good");
}

Test(composed, an_error_has_the_composed_sources_index)
{
    pinfeed_source *whole = numbered_source(10, 3, fail_at_five);
    pinfeed_source *subset = made(pinfeed_source_subset(whole, (int64_t[]){9, 8, 5, 2}, 4, &err));
    pinfeed_loader *loader = must_open(subset, NULL);
    pinfeed_batch *batch;
    cr_expect_eq(pinfeed_next(loader, NULL, &batch, &err), PINFEED_ERROR_CALLBACK);
    cr_expect_eq(err.index, 2);
    pinfeed_close(loader);
    pinfeed_source_close(subset);
    pinfeed_source_close(whole);
}

Test(composed, ranges_of_one_seed_partition_the_source)
{
    static const double bounds[] = {0, 0.1, 0.8, 1};
    static int16_t labels[1000];
    for (int i = 0; i < 1000; i++)
        labels[i] = (int16_t)(i % 100 == 0 ? 3 : i % 10 == 1); /* 890, 100, none and 10 */
    pinfeed_source *whole = labelled_rows(labels, 1000);
    for (uint64_t seed = 0; seed < 6; seed++) {
        bool stratify = seed % 2;
        int uses[1000] = {0};
        for (int range = 0; range < 3; range++) {
            int64_t got[1000], rare = 0;
            double share = bounds[range + 1] - bounds[range];
            const pinfeed_split_options *split =
                SPLIT(.begin = bounds[range], .end = bounds[range + 1], .stratify = stratify,
                      .seed = seed);
            int64_t count = drain(pinfeed_source_split(whole, split, &err), got);
            cr_expect_eq(count, lround(1000 * share));
            for (int64_t i = 0; i < count; i++) {
                cr_assert(i == 0 || got[i] > got[i - 1]);
                uses[got[i]]++;
                rare += labels[got[i]] == 3;
            }
            cr_expect(!stratify || rare == lround(10 * share));
        }
        for (int i = 0; i < 1000; i++)
            cr_assert_eq(uses[i], 1);
    }
    pinfeed_source_close(whole);
}

Test(composed, a_split_never_changes)
{
    pinfeed_source *whole = numbered_source(1000, 3, NULL);
    int64_t got[3];
    drain(pinfeed_source_split(whole, SPLIT(.end = 0.003, .seed = 1), &err), got);
    cr_expect_arr_eq(got, ((int64_t[]){59, 578, 876}), sizeof got);
    pinfeed_source_close(whole);
}

/* One photo in each class, drawn from the class's first letter. */
static pinfeed_source *folder_of(const char *name, const char *classes)
{
    for (const char *each = classes; *each; each++) {
        test_blob file = test_jpeg(20, 20, (uint64_t)*each);
        test_write(test_path("%s/%c/photo.jpg", name, *each), file.data, file.size);
        free(file.data);
    }
    return must_open_folder(test_path("%s", name));
}

Test(composed, folders_merge_their_classes_by_name)
{
    pinfeed_source *parts[] = {folder_of("one", "bd"), folder_of("two", "abc")};
    pinfeed_source *joined = made(pinfeed_source_concat(parts, 2, &err));
    cr_assert_eq(pinfeed_source_class_count(joined), 4);
    pinfeed_loader *loader = must_open(joined, NULL);
    pinfeed_batch *batch = must_get(loader);
    cr_expect_arr_eq(values_of(batch, "label"), ((int64_t[]){1, 3, 0, 1, 2}), 5 * sizeof(int64_t));
    for (int i = 0; i < 5; i++) {
        char path[4096];
        pinfeed_source_sample_path(joined, i, path, sizeof path);
        const char *name =
            pinfeed_source_class_name(joined, pinfeed_source_sample_label(joined, i));
        cr_expect_str_eq(path, test_path("%s/%s/photo.jpg", i < 2 ? "one" : "two", name));
    }
    const uint8_t *pixels = pinfeed_field(batch, "image")->host;
    size_t size = (size_t)pinfeed_field(batch, "image")->strides[0];
    cr_expect_arr_eq(pixels, pixels + 3 * size, size);
    cr_expect_arr_neq(pixels, pixels + 2 * size, size);
    pinfeed_release(batch, NULL);
    pinfeed_close(loader);
    pinfeed_source_close(joined);
    pinfeed_source_close(parts[0]);
    pinfeed_source_close(parts[1]);
}

/* Replaces the source that a loop has made so far. */
static void advance(pinfeed_source **source, pinfeed_source *next)
{
    cr_assert_not_null(next, "%s", err.message);
    pinfeed_source_close(*source);
    *source = next;
}

static int steps_to_leaf(const pinfeed_source *source, int64_t index)
{
    int steps = 0;
    for (pf_origin at = {source, 0, index}; at.source->ops->resolve; steps++)
        at.source->ops->resolve(&at);
    return steps;
}

enum { LONG_LOOP = 100000 };

Test(composed, nested_subsets_stay_one_step_from_their_leaf)
{
    pinfeed_source *source = numbered_source(7, 3, NULL);
    for (int i = 0; i < LONG_LOOP; i++)
        advance(&source, pinfeed_source_subset(source, (int64_t[]){1, 2, 3, 4, 5, 6, 0}, 7, &err));
    cr_expect_eq(steps_to_leaf(source, 3), 1);
    cr_expect_lt(source->resident_bytes, 64 << 10);
    int64_t got[7];
    drain(source, got);
    for (int i = 0; i < 7; i++)
        cr_expect_eq(got[i], (LONG_LOOP + i) % 7);
}

Test(composed, a_loop_may_concatenate_at_either_end)
{
    static int64_t got[1 + 3 * LONG_LOOP];
    pinfeed_source *source = numbered_source(1, 3, NULL);
    pinfeed_source *two = numbered_source(2, 3, NULL), *four = numbered_source(4, 3, NULL);
    for (int i = 0; i < LONG_LOOP / 2; i++) {
        advance(&source, pinfeed_source_concat((pinfeed_source *[]){source, two}, 2, &err));
        advance(&source, pinfeed_source_concat((pinfeed_source *[]){four, source}, 2, &err));
    }
    pinfeed_source_close(two);
    pinfeed_source_close(four);
    cr_expect_eq(steps_to_leaf(source, 2 * LONG_LOOP), 1);
    cr_assert_eq(drain(source, got), PF_COUNT(got));
    int64_t wrong = 0;
    for (int64_t i = 0, middle = 2 * LONG_LOOP; i < (int64_t)PF_COUNT(got); i++)
        wrong += got[i] != (i <= middle ? i % 4 : (i - middle - 1) % 2);
    cr_expect_eq(wrong, 0);
}

Test(composed, depth_costs_no_stack)
{
    pinfeed_source *source = numbered_source(2, 3, NULL), *more = numbered_source(1, 3, NULL);
    for (int i = 0; i < 10000; i++) {
        advance(&source, pinfeed_source_concat((pinfeed_source *[]){source, more}, 2, &err));
        advance(&source, pinfeed_source_subset(source, (int64_t[]){1, 0}, 2, &err));
    }
    pinfeed_source_close(more);
    int64_t got[2];
    drain(source, got);
    cr_expect(got[0] == 0 && got[1] == 1);
}

Test(composed, classes_that_come_one_by_one_end_up_sorted)
{
    enum { CLASSES = 300 };
    pinfeed_source *source = NULL;
    for (int i = 0; i < 2 * CLASSES; i++) {
        test_write(test_path("%d/%03d/photo.jpg", i, i * 77 % CLASSES), "", 0);
        pinfeed_source *part = must_open_folder(test_path("%d", i));
        advance(&source, pinfeed_source_concat((pinfeed_source *[]){part, source}, 1 + !!i, &err));
        pinfeed_source_close(part);
    }
    cr_assert_eq(pinfeed_source_class_count(source), CLASSES);
    cr_expect_leq(source->merged_classes->height, 12);
    for (int i = 0; i < 2 * CLASSES; i++) {
        int label = (2 * CLASSES - 1 - i) * 77 % CLASSES;
        cr_assert_eq(pinfeed_source_sample_label(source, i), label);
        cr_assert_eq(strtol(pinfeed_source_class_name(source, label), NULL, 10), label);
    }
    pinfeed_source_close(source);
}

/* Two samples that are large enough to be filled in slices, of the classes in `table`. */
static pinfeed_source *huge_rows(const char *name, const char *table)
{
    static const uint8_t zero;
    test_write(test_path("%s.csv", name), table, strlen(table));
    pinfeed_array_field fields[] = {
        {sizeof *fields, "x",
         pinfeed_array_wrap(&zero, PINFEED_U8, 2, (int64_t[]){2, 8 << 20}, (int64_t[]){0, 0},
                            NULL)},
        {sizeof *fields, "y", pinfeed_array_open(test_path("%s.csv:kind", name), NULL),
         PINFEED_LABEL},
    };
    pinfeed_source *source = made(pinfeed_source_arrays(fields, 2, NULL, &err));
    pinfeed_array_close(fields[0].array);
    pinfeed_array_close(fields[1].array);
    return source;
}

Test(composed, a_huge_samples_label_is_renumbered_once)
{
    pinfeed_source *parts[] = {huge_rows("one", "n,kind\n1,cat\n2,dog\n"),
                               huge_rows("two", "n,kind\n1,ant\n2,eel\n")};
    pinfeed_source *joined = made(pinfeed_source_concat(parts, 2, &err));
    pinfeed_loader *loader = must_open(joined, CONFIG(.threads = 1, .slots = 1));
    pinfeed_batch *batch = must_get(loader);
    cr_expect_arr_eq(values_of(batch, "y"), ((int64_t[]){1, 2, 0, 3}), 4 * sizeof(int64_t));
    pinfeed_release(batch, NULL);
    pinfeed_close(loader);
    pinfeed_source_close(joined);
    pinfeed_source_close(parts[0]);
    pinfeed_source_close(parts[1]);
}

Test(composed, other_samples_have_another_identity)
{
    static const int16_t labels[] = {0, 1, 0, 1}, other_labels[] = {0, 1, 1, 0};
    pinfeed_source *a = labelled_rows(labels, 4), *b = labelled_rows(other_labels, 4);
    pinfeed_source *all[] = {
        a,
        b,
        made(pinfeed_source_subset(a, (int64_t[]){0, 1}, 2, &err)),
        made(pinfeed_source_subset(a, (int64_t[]){1, 0}, 2, &err)),
        made(pinfeed_source_subset(b, (int64_t[]){1, 0}, 2, &err)),
        made(pinfeed_source_concat((pinfeed_source *[]){a, b}, 2, &err)),
        made(pinfeed_source_concat((pinfeed_source *[]){b, a}, 2, &err)),
    };
    for (size_t i = 0; i < PF_COUNT(all); i++) {
        for (size_t j = i + 1; j < PF_COUNT(all); j++)
            cr_expect_neq(all[i]->identity, all[j]->identity, "%zu and %zu", i, j);
        pinfeed_source_close(all[i]);
    }
}

static void expect_refusal(pinfeed_source *source, pinfeed_status status, const char *words)
{
    cr_assert_null(source);
    expect_error(&err, status, words);
}

Test(composed, says_what_is_wrong)
{
    pinfeed_source *rows = numbered_source(10, 3, NULL), *longer = numbered_source(10, 4, NULL);
    pinfeed_source *photos = folder_of("photos", "a");
    expect_refusal(pinfeed_source_subset(rows, (int64_t[]){0, 10}, 2, &err), PINFEED_ERROR_USAGE,
                   "indices[1] is 10");
    expect_refusal(pinfeed_source_subset(rows, NULL, 0, &err), PINFEED_ERROR_USAGE, "at least one");
    expect_refusal(pinfeed_source_split(rows, SPLIT(.begin = 0.5, .end = 0.2), &err),
                   PINFEED_ERROR_USAGE, "begin is 0.5");
    expect_refusal(pinfeed_source_split(rows, SPLIT(.end = NAN), &err), PINFEED_ERROR_USAGE, "nan");
    expect_refusal(pinfeed_source_split(rows, SPLIT(.end = 0.01), &err), PINFEED_ERROR_DATA,
                   "none of the 10");
    expect_refusal(pinfeed_source_split(rows, SPLIT(.stratify = true), &err), PINFEED_ERROR_USAGE,
                   "stratify needs");
    expect_refusal(pinfeed_source_concat((pinfeed_source *[]){rows, longer}, 2, &err),
                   PINFEED_ERROR_USAGE, "source 2 of 2: its `x` has another shape");
    expect_refusal(pinfeed_source_concat((pinfeed_source *[]){rows, photos}, 2, &err),
                   PINFEED_ERROR_USAGE, "no `x`");
    pinfeed_source_close(rows);
    pinfeed_source_close(longer);
    pinfeed_source_close(photos);
}
