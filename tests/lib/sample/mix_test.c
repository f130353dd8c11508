/* MixUp and CutMix, against the batches of the same recipe without them. */
#include <math.h>
#include <stdlib.h>
#include <unistd.h>

#include "tests/lib/expect.h"
#include "tests/lib/loading.h"
#include "tests/support/photos.h"

TestSuite(mix, .timeout = 300);

#define PLAIN "RandomResizedCrop(16), Normalize(imagenet)"

enum { COUNT = 41, CLASSES = 5, VALUES = 3 * 16 * 16 };

static pinfeed_source *photos(void)
{
    return must_open_folder(test_folder("mix", COUNT, CLASSES, 20, 60));
}

static const void *field(const pinfeed_batch *batch, const char *name)
{
    const pinfeed_tensor *tensor = pinfeed_field(batch, name);
    cr_assert_not_null(tensor, "%s", name);
    return tensor->data;
}

static bool is_blend(const float *got, const float *own, const float *other, float weight)
{
    for (int i = 0; i < VALUES; i++) {
        if (fabsf(got[i] - (own[i] * weight + other[i] * (1 - weight))) > 1e-5F)
            return false;
    }
    return true;
}

/* Where the two images agree, a value could be either's. */
static bool is_cut(const float *got, const float *own, const float *other, float weight)
{
    int as_own = 0, as_other = 0;
    for (int i = 0; i < VALUES; i++) {
        if (got[i] != own[i] && got[i] != other[i])
            return false;
        as_own += got[i] == own[i];
        as_other += got[i] == other[i];
    }
    return (float)as_own >= weight * VALUES && (float)as_other >= (1 - weight) * VALUES;
}

/* Returns whether the batch was cut rather than blended. */
static bool check_batch(const pinfeed_batch *mixed, const pinfeed_batch *plain, int classes)
{
    int64_t count = pinfeed_describe_batch(plain)->count;
    cr_assert_eq(pinfeed_describe_batch(mixed)->count, count);
    const float *images = field(plain, "image"), *weights = field(mixed, "mix_weight");
    const int64_t *labels = field(plain, "label"), *others = field(mixed, "mixed_label");
    cr_assert_arr_eq(field(mixed, classes ? "hard_label" : "label"), labels, count * 8);
    cr_assert_arr_eq(field(mixed, "index"), field(plain, "index"), count * 8);
    bool cut = true, blended = true;
    for (int64_t row = 0; row < count; row++) {
        int64_t before = (row + count - 1) % count;
        const float *got = (const float *)field(mixed, "image") + row * VALUES;
        cr_assert(others[row] == labels[before] && weights[row] == weights[0]);
        cut &= is_cut(got, images + row * VALUES, images + before * VALUES, *weights);
        blended &= is_blend(got, images + row * VALUES, images + before * VALUES, *weights);
        const float *soft = field(mixed, "label");
        for (int c = 0; c < classes; c++)
            cr_assert_float_eq(
                soft[row * classes + c],
                (c == labels[row] ? *weights : 0) + (c == others[row] ? 1 - *weights : 0), 1e-6);
    }
    cr_assert(cut || blended);
    return cut;
}

static void check_run(pinfeed_source *source, pinfeed_config config, int classes)
{
    enum { BATCHES = 30 };
    config.transform = PLAIN;
    pinfeed_loader *plain = must_open(source, &config);
    config.transform = classes ? PLAIN ", RandomChoice([MixUp(num_classes=7), CutMix(1, 7)])"
                               : PLAIN ", RandomChoice([MixUp(), CutMix()])";
    pinfeed_loader *mixed = must_open(source, &config);
    int cuts = 0;
    for (int batches = 0; batches < BATCHES;) {
        pinfeed_batch *a, *b;
        pinfeed_error err;
        pinfeed_status status = pinfeed_next(mixed, NULL, &a, &err);
        cr_assert(status == PINFEED_OK || status == PINFEED_END, "%s", err.message);
        cr_assert_eq(pinfeed_next(plain, NULL, &b, &err), status);
        if (status == PINFEED_END)
            continue;
        cuts += check_batch(a, b, classes);
        batches++;
        pinfeed_release(a, NULL);
        pinfeed_release(b, NULL);
    }
    cr_expect(cuts > 5 && cuts < BATCHES - 2, "%d", cuts);
    pinfeed_close(mixed);
    pinfeed_close(plain);
}

Test(mix, rolls_each_batch_by_one_with_both_labels_or_soft_ones)
{
    pinfeed_source *source = photos();
    check_run(source, *CONFIG(.batch_size = 8, .shuffle = true, .threads = 3), 0);
    check_run(source, *CONFIG(.batch_size = 8, .shuffle = true, .rank = 1, .world = 2), 7);
    pinfeed_source_close(source);
}

Test(mix, comes_after_bad_samples_are_skipped_or_replaced)
{
    pinfeed_source *source = photos();
    for (int64_t index = 0; index < COUNT; index++) {
        char path[4096];
        pinfeed_source_sample_path(source, index, path, sizeof path);
        if (index % 7 == 0 || index / 4 == 2)
            cr_assert_eq(unlink(path), 0);
    }
    check_run(source, *CONFIG(.batch_size = 4, .on_error = PINFEED_SKIP), 7);
    check_run(source, *CONFIG(.batch_size = 4, .on_error = PINFEED_REPLACE), 7);
    pinfeed_source_close(source);
}

Test(mix, works_on_arrays_whose_labels_keep_their_name)
{
    static const uint8_t pixels[] = {0, 10, 20, 30, 40, 50, 60, 70, 80, 90},
                         labels[] = {2, 0, 1, 1, 2};
    pinfeed_array *x = pinfeed_array_wrap(pixels, PINFEED_U8, 3, (int64_t[]){5, 1, 2}, NULL, NULL);
    pinfeed_array *y = pinfeed_array_wrap(labels, PINFEED_U8, 1, (int64_t[]){5}, NULL, NULL);
    pinfeed_array_field fields[] = {{sizeof *fields, "x", x},
                                    {sizeof *fields, "y", y, PINFEED_LABEL}};
    pinfeed_source *source = pinfeed_source_arrays(fields, 2, NULL, NULL);
    pinfeed_loader *loader =
        must_open(source, CONFIG(.transform = "MixUp(9, num_classes=3)", .batch_size = 3));
    for (int first = 0, count = 3; first < 5; first += count--) {
        pinfeed_batch *batch = must_get(loader);
        const float *values = field(batch, "x"), *soft = field(batch, "label");
        const int64_t *hard = field(batch, "y"), *mixed = field(batch, "mixed_label");
        float weight = *(const float *)field(batch, "mix_weight");
        for (ptrdiff_t row = 0; row < count; row++) {
            ptrdiff_t own = first + row, other = first + (row + count - 1) % count;
            cr_expect(hard[row] == labels[own] && mixed[row] == labels[other]);
            cr_expect_eq(soft[3 * row + hard[row]], weight);
            cr_expect_float_eq(255 * values[2 * row],
                               pixels[2 * own] * weight + pixels[2 * other] * (1 - weight), 1e-4);
        }
        pinfeed_release(batch, NULL);
    }
    pinfeed_close(loader);
    pinfeed_source_close(source);
    pinfeed_array_close(x);
    pinfeed_array_close(y);
}

static float weight_of(pinfeed_source *source, pinfeed_config config, int batch)
{
    config.batch_size = 4;
    config.world = 2;
    config.transform = PLAIN ", MixUp()";
    pinfeed_loader *loader = must_open(source, &config);
    float weight = 0;
    for (int i = 0; i <= batch; i++) {
        pinfeed_batch *got = must_get(loader);
        weight = *(const float *)field(got, "mix_weight");
        pinfeed_release(got, NULL);
    }
    pinfeed_close(loader);
    return weight;
}

Test(mix, draws_by_seed_epoch_batch_and_rank)
{
    pinfeed_source *source = photos();
    float weight = weight_of(source, *CONFIG(.threads = 1), 0);
    cr_expect_eq(weight_of(source, *CONFIG(.threads = 3, .shuffle = true), 0), weight);
    cr_expect_neq(weight_of(source, *CONFIG(.seed = 1), 0), weight);
    cr_expect_neq(weight_of(source, *CONFIG(.epoch = 1), 0), weight);
    cr_expect_neq(weight_of(source, *CONFIG(.rank = 1), 0), weight);
    cr_expect_neq(weight_of(source, *CONFIG(.threads = 1), 1), weight);
    pinfeed_source_close(source);
}

static void expect_refusal(pinfeed_source *source, const pinfeed_config *config, const char *words)
{
    pinfeed_error err;
    cr_assert_null(pinfeed_open(source, config, &err));
    expect_error(&err, PINFEED_ERROR_USAGE, words);
    pinfeed_source_close(source);
}

static bool fill_labelled(void *user, pinfeed_sample *sample)
{
    const test_blob *image = user;
    sample->image = image->data;
    sample->image_size = image->size;
    *(int64_t *)sample->fields[0] = sample->index;
    return true;
}

/* It claims `classes`, but sample i has the label i. */
static pinfeed_source *labelled_source(test_blob *image, int classes, const char *second_field)
{
    pinfeed_callback_field fields[] = {{sizeof *fields, "label", PINFEED_I64},
                                       {sizeof *fields, second_field, PINFEED_F32}};
    pinfeed_callbacks callbacks = {
        sizeof callbacks, 4, fields, 2, true, fill_labelled, .user = image, .class_count = classes,
    };
    pinfeed_error err;
    pinfeed_source *source = pinfeed_source_callback(&callbacks, &err);
    cr_assert_not_null(source, "%s", err.message);
    return source;
}

Test(mix, is_refused_where_it_cannot_work)
{
    test_blob image = test_png(8, 8, 0);
    const pinfeed_config *config = CONFIG(.transform = PLAIN ", CutMix()");
    expect_refusal(photos(), CONFIG(.transform = PLAIN ", CutMix()", .micro_batch = 2),
                   "micro_batch");
    expect_refusal(photos(), CONFIG(.transform = PLAIN ", MixUp(num_classes=4)"),
                   "num_classes is 4, but the source has 5 classes");
    expect_refusal(labelled_source(&image, 0, "x"), config, "need a class label");
    expect_refusal(labelled_source(&image, 4, "mix_weight"), config, "\"mix_weight\"");
    test_write(test_path("images/class/a.png"), image.data, image.size);
    test_write(test_path("masks/class/a.png"), image.data, image.size);
    pinfeed_source_options masked = {sizeof masked, .masks = test_path("masks")};
    expect_refusal(pinfeed_source_folder(test_path("images"), &masked, NULL), config, "mix masks");
    free(image.data);
}

Test(mix, a_label_beyond_num_classes_fails_its_batch)
{
    test_blob image = test_png(8, 8, 0);
    pinfeed_source *source = labelled_source(&image, 3, "x");
    pinfeed_loader *loader =
        must_open(source, CONFIG(.transform = PLAIN ", MixUp(num_classes=3)", .batch_size = 2));
    pinfeed_release(must_get(loader), NULL);
    pinfeed_batch *batch;
    pinfeed_error err;
    pinfeed_next(loader, NULL, &batch, &err);
    expect_error(&err, PINFEED_ERROR_DATA, "sample 3 has the label 3");
    pinfeed_close(loader);
    pinfeed_source_close(source);
    free(image.data);
}
