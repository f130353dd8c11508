/* Loaders with buckets. */
#include <stdio.h>
#include <stdlib.h>

#include "tests/lib/expect.h"
#include "tests/lib/loading.h"
#include "tests/support/image_files.h"
#include "tests/support/masks.h"
#include "workers/base/digest.h"

TestSuite(buckets, .timeout = 300);

#define LIST "16x16,12x24,24x12,4x90"
#define RECIPE "Bucket(lanczos, random_crop=True), RandomHorizontalFlip(), Normalize(imagenet)"
#define BUCKETED(...) CONFIG(.buckets = LIST, .transform = RECIPE, .shuffle = true, __VA_ARGS__)

enum { PHOTOS = 23, SQUARE = 0, WIDE, TALL, UNUSED };

/* As stored. Every fourth photo is turned by its EXIF. */
static const struct {
    int width, height;
} shapes[] = {[SQUARE] = {40, 44}, [WIDE] = {67, 30}, [TALL] = {31, 70}};

static int bucket_of(int64_t index, bool upright)
{
    int stored = (int)(index % 3);
    return upright && index % 4 == 0 && stored != SQUARE ? WIDE + TALL - stored : stored;
}

static const char *photo_path(int index)
{
    return test_path("images/%02d.%s", index, index % 5 ? "jpg" : "png");
}

static void write_photo(int index, int shape)
{
    int width = shapes[shape].width, height = shapes[shape].height, turn = index % 4 ? 0 : 6;
    test_blob file =
        index % 5
            ? test_make_jpeg(
                  (test_jpeg_kind){width, height, .scans = index % 2, .orientation = turn}, index)
            : test_make_png((test_png_kind){width, height, 2, 8, .orientation = turn}, index, NULL);
    test_write(photo_path(index), file.data, file.size);
    free(file.data);
    test_write_mask(test_path("masks/%02d.pgm", index), width, height, 9, index);
}

static void write_photos(void)
{
    for (int i = 0; i < PHOTOS; i++)
        write_photo(i, i % 3);
}

static pinfeed_source *open_with(pinfeed_source_options options)
{
    pinfeed_error err;
    options.size = sizeof options;
    pinfeed_source *source = pinfeed_source_open(test_path("images"), &options, &err);
    cr_assert(source, "%s", err.message);
    return source;
}

static pinfeed_source *open_photos(void)
{
    return open_with((pinfeed_source_options){0});
}

static pinfeed_source *open_indexed(void)
{
    return open_with((pinfeed_source_options){.index_file = test_path("index")});
}

static void write_index(void)
{
    pinfeed_source *source = open_photos();
    cr_assert_eq(pinfeed_index_write(source, test_path("index"), NULL, NULL, NULL), PINFEED_OK);
    pinfeed_source_close(source);
}

static int64_t index_at(const pinfeed_batch *batch, int64_t row)
{
    return ((const int64_t *)pinfeed_field(batch, "index")->host)[row];
}

/* Adds each row's digest, which has its position, at its sample's place. */
static void add_epoch(uint64_t digests[PHOTOS], pinfeed_source *source,
                      const pinfeed_config *config)
{
    pinfeed_loader *loader = must_open(source, config);
    int64_t batches = 0;
    for (pinfeed_batch *batch; pinfeed_next(loader, NULL, &batch, NULL) == PINFEED_OK;) {
        const pinfeed_batch_info *info = pinfeed_describe_batch(batch);
        const pinfeed_bucket *bucket = pinfeed_describe_bucket(loader, info->bucket);
        const pinfeed_tensor *image = pinfeed_field(batch, "image");
        cr_assert(image->shape[2] == bucket->height && image->shape[3] == bucket->width);
        cr_assert_eq(image->offset, pinfeed_describe_bucket_field(loader, info->bucket, 0)->offset);
        cr_assert(info->number == batches && info->bytes <= pinfeed_describe(loader)->batch_bytes);
        for (int64_t row = 0; row < info->count - info->padded; row++) {
            cr_assert_eq(info->bucket, bucket_of(index_at(batch, row), !config->ignore_exif));
            digests[index_at(batch, row)] += digest_row(batch, row);
        }
        batches += info->last;
        pinfeed_release(batch, NULL);
    }
    cr_assert_eq(batches, pinfeed_describe(loader)->batches_per_epoch);
    pinfeed_close(loader);
}

Test(buckets, give_the_same_samples_whatever_the_batches_ranks_threads_and_index,
     .init = write_photos)
{
    write_index();
    for (int as_stored = 0; as_stored < 2; as_stored++) {
        pinfeed_source *sources[] = {open_photos(), open_indexed()};
        uint64_t expected[PHOTOS] = {0};
        add_epoch(expected, sources[0], BUCKETED(.batch_size = 4, .ignore_exif = as_stored));
        for (int i = 1; i < 5; i++) {
            uint64_t digests[PHOTOS] = {0};
            for (int rank = 0; rank < i; rank++)
                add_epoch(digests, sources[i % 2],
                          BUCKETED(.batch_size = 2 * i - 1, .micro_batch = i / 2, .threads = i,
                                   .rank = rank, .world = i, .cache = i % 2 << 20,
                                   .simd = i == 2 ? "scalar" : NULL, .ignore_exif = as_stored));
            cr_expect_arr_eq(digests, expected, sizeof expected, "case %d", i);
        }
        for (int i = 0; i < PHOTOS; i++)
            cr_expect_neq(expected[i], 0);
        pinfeed_source_close(sources[0]);
        pinfeed_source_close(sources[1]);
    }
}

static void expect_row_as_from(const pinfeed_batch *batch, pinfeed_source *source,
                               const char *recipe)
{
    pinfeed_source *alone = pinfeed_source_subset(source, &(int64_t){index_at(batch, 0)}, 1, NULL);
    pinfeed_loader *loader = must_open(alone, CONFIG(.transform = recipe, .stored_masks = true));
    pinfeed_batch *theirs = must_get(loader);
    for (int i = 0; i < 2; i++) {
        const pinfeed_tensor *field = pinfeed_field_at(theirs, i);
        cr_assert_eq(pinfeed_field_at(batch, i)->bytes, field->bytes);
        cr_expect_arr_eq(pinfeed_field_at(batch, i)->host, field->host, field->bytes, "%s", recipe);
    }
    pinfeed_release(theirs, NULL);
    pinfeed_close(loader);
    pinfeed_source_close(alone);
}

Test(buckets, scale_an_image_and_its_mask_to_cover_and_crop_the_middle, .init = write_photos)
{
    /* 44 / 40 * 16 is 17.6, 67 / 30 * 12 is 26.8, and 70 / 31 * 12 is 27.1. */
    static const char *const by_hand[] = {[SQUARE] = "Resize((18, 16)), Pad((0, -1, 0, -1))",
                                          [WIDE] = "Resize((12, 27)), Pad((-1, 0, -2, 0))",
                                          [TALL] = "Resize((27, 12)), Pad((0, -1, 0, -2))"};
    pinfeed_source *source = open_with((pinfeed_source_options){.masks = test_path("masks")});
    pinfeed_loader *loader =
        must_open(source, CONFIG(.buckets = LIST, .batch_size = 1, .stored_masks = true));
    for (int i = 0; i < PHOTOS; i++) {
        pinfeed_batch *batch = must_get(loader);
        if (index_at(batch, 0) % 4)
            expect_row_as_from(batch, source, by_hand[pinfeed_describe_batch(batch)->bucket]);
        pinfeed_release(batch, NULL);
    }
    cr_expect_eq(pinfeed_describe_bucket(loader, SQUARE)->samples, 8);
    cr_expect_eq(pinfeed_describe_bucket(loader, UNUSED)->samples, 0);
    cr_expect_null(pinfeed_describe_bucket(loader, UNUSED + 1));
    cr_expect_null(pinfeed_describe_bucket_field(loader, UNUSED, 3));
    pinfeed_close(loader);
    pinfeed_source_close(source);
}

static uint64_t digest_two_epochs(pinfeed_loader *loader)
{
    uint64_t first = digest_epoch(loader);
    return pf_digest_number(first, digest_epoch(loader));
}

static pinfeed_state state_after(pinfeed_source *source, const pinfeed_config *config, int slots,
                                 uint64_t *rest)
{
    pinfeed_loader *loader = must_open(source, config);
    while (slots-- > 0)
        pinfeed_release(must_get(loader), NULL);
    pinfeed_state state;
    pinfeed_get_state(loader, &state);
    if (rest)
        *rest = digest_two_epochs(loader);
    pinfeed_close(loader);
    return state;
}

static pinfeed_status resume(pinfeed_source *source, const pinfeed_config *config,
                             const pinfeed_state *state, uint64_t *rest, pinfeed_error *err)
{
    pinfeed_loader *loader = must_open(source, config);
    pinfeed_status status = pinfeed_set_state(loader, state, err);
    if (rest)
        *rest = digest_two_epochs(loader);
    pinfeed_close(loader);
    return status;
}

Test(buckets, resume_exactly, .init = write_photos)
{
    pinfeed_source *source = open_photos();
    for (int slots = 0; slots < 7; slots++) {
        pinfeed_config *config =
            BUCKETED(.batch_size = 4, .micro_batch = slots % 2 * 3, .epoch = 3);
        uint64_t unbroken, resumed;
        pinfeed_state state = state_after(source, config, slots, &unbroken);
        config->epoch = 0;
        cr_assert_eq(resume(source, config, &state, &resumed, NULL), PINFEED_OK);
        cr_expect_eq(resumed, unbroken, "after %d", slots);
    }
    pinfeed_source_close(source);
}

Test(buckets, refuse_a_state_that_other_batches_cannot_go_on_from, .init = write_photos)
{
    pinfeed_source *source = open_photos();
    pinfeed_state start = state_after(source, BUCKETED(.batch_size = 5), 0, NULL);
    pinfeed_state middle =
        state_after(source, BUCKETED(.batch_size = 5, .micro_batch = 1), 1, NULL);
    pinfeed_state plain =
        state_after(source, CONFIG(.transform = "Resize((4, 4))", .shuffle = true), 0, NULL);
    const struct {
        const pinfeed_state *state;
        const pinfeed_config *config;
        const char *words;
    } cases[] = {
        {&middle, BUCKETED(.batch_size = 4), "its batch_size of 5"},
        {&middle, BUCKETED(.batch_size = 5, .drop_last = true), "with drop_last off"},
        {&middle, BUCKETED(.batch_size = 5, .world = 2), "its world of 1"},
        {&start, CONFIG(.buckets = "16x16", .shuffle = true), "it had other buckets"},
        {&start, CONFIG(.transform = "Resize((4, 4))", .shuffle = true), "it had buckets"},
        {&plain, BUCKETED(), "it had no buckets"},
    };
    pinfeed_error err;
    for (size_t i = 0; i < PF_COUNT(cases); i++) {
        resume(source, cases[i].config, cases[i].state, NULL, &err);
        expect_error(&err, PINFEED_ERROR_DATA, cases[i].words);
    }
    cr_expect_eq(resume(source, BUCKETED(.batch_size = 5), &middle, NULL, NULL), PINFEED_OK);
    cr_expect_eq(resume(source, BUCKETED(.batch_size = 2), &start, NULL, NULL), PINFEED_OK);
    pinfeed_source_close(source);
}

Test(buckets, replace_a_bad_sample_from_its_own_bucket_if_that_has_another, .init = write_photos)
{
    test_write(photo_path(1), "no image", 8);
    test_blob alone = test_make_jpeg((test_jpeg_kind){900, 40}, 0);
    test_write(photo_path(2), alone.data, alone.size / 2);
    free(alone.data);
    pinfeed_source *source = open_photos();
    pinfeed_loader *loader = must_open(source, BUCKETED(.on_error = PINFEED_REPLACE));
    int replaced = 0;
    for (pinfeed_batch *batch; pinfeed_next(loader, NULL, &batch, NULL) == PINFEED_OK;) {
        pinfeed_sample_info sample = {sizeof sample};
        int bucket = pinfeed_describe_batch(batch)->bucket;
        for (int64_t row = 0; pinfeed_describe_sample(batch, row, &sample); row++) {
            cr_expect_eq(bucket, sample.replaces == 2 ? UNUSED : bucket_of(sample.index, true));
            replaced += sample.replaces >= 0;
        }
        pinfeed_release(batch, NULL);
    }
    cr_expect_eq(replaced, 2);
    pinfeed_close(loader);
    pinfeed_source_close(source);
}

static pinfeed_status drain(pinfeed_source *source, pinfeed_error *err)
{
    pinfeed_loader *loader = must_open(source, BUCKETED(.on_error = PINFEED_SKIP));
    pinfeed_status status;
    for (pinfeed_batch *batch; (status = pinfeed_next(loader, NULL, &batch, err)) == PINFEED_OK;)
        pinfeed_release(batch, NULL);
    pinfeed_close(loader);
    pinfeed_source_close(source);
    return status;
}

Test(buckets, notice_a_file_whose_shape_is_no_longer_the_indexs, .init = write_photos)
{
    write_index();
    write_photo(1, TALL);
    pinfeed_error err;
    drain(open_indexed(), &err);
    expect_error(&err, PINFEED_ERROR_IO, "01.jpg: it is 31 x 70 pixels, but had 67 x 30");
    expect_error(&err, PINFEED_ERROR_IO, "run `pinfeed index` again");
    write_index();
    cr_expect_eq(drain(open_indexed(), &err), PINFEED_END, "%s", err.message);
}

Test(buckets, notice_a_file_that_could_not_be_measured_and_now_loads, .init = write_photos)
{
    test_write(photo_path(1), "", 0);
    pinfeed_source *source = open_photos();
    pinfeed_close(must_open(source, BUCKETED()));
    write_photo(1, TALL);
    pinfeed_error err;
    drain(source, &err);
    expect_error(&err, PINFEED_ERROR_IO, "could not be read when the source was measured");
    cr_expect_eq(drain(open_photos(), &err), PINFEED_END, "%s", err.message);
}

Test(buckets, are_planned_for_the_largest, .init = write_photos)
{
    pinfeed_source *source = open_photos();
    pinfeed_memory_plan plans[2] = {{sizeof *plans}, {sizeof *plans}};
    pinfeed_config *config = CONFIG(.buckets = "8x8,300x100,90x90", .batch_size = 8, .slots = 2);
    cr_assert_eq(pinfeed_plan(source, config, &plans[0], NULL), PINFEED_OK);
    cr_assert_eq(
        pinfeed_plan(source, CONFIG(.transform = "Resize((300, 100))", .batch_size = 8, .slots = 2),
                     &plans[1], NULL),
        PINFEED_OK);
    cr_expect_str_eq(plans[0].items[0].name, "ring");
    cr_expect_eq(plans[0].items[0].bytes, plans[1].items[0].bytes);
    pinfeed_loader *loader = must_open(source, config);
    digest_epoch(loader);
    cr_expect_eq(pinfeed_describe_field_at(loader, 0)->shape[2], 300);
    cr_expect_leq(must_get_stats(loader).peak_host_bytes, plans[0].host_bytes);
    pinfeed_close(loader);
    pinfeed_source_close(source);
}

Test(buckets, with_drop_last_give_only_full_batches_and_tell_of_samples_never_seen,
     .init = write_photos)
{
    pinfeed_source *source = open_photos();
    pinfeed_loader *loader = must_open(source, BUCKETED(.batch_size = 8, .drop_last = true));
    cr_expect(strstr(pinfeed_warning(loader, 0), "7 samples are in buckets that fill no batch"));
    cr_expect_eq(pinfeed_describe(loader)->samples_per_epoch, 16);
    digest_epoch(loader);
    pinfeed_stats stats = must_get_stats(loader);
    cr_expect(stats.batches == 2 && stats.samples == 16);
    pinfeed_close(loader);
    pinfeed_source_close(source);
}

Test(buckets, that_cannot_work_are_refused, .init = write_photos)
{
    const struct {
        const pinfeed_config *config;
        const char *words;
    } cases[] = {
        {CONFIG(.transform = "Bucket()"), "set buckets to a side"},
        {CONFIG(.buckets = LIST, .transform = "Resize((4, 4))"), "the recipe has no Bucket()"},
        {CONFIG(.buckets = "wide"), "buckets: \"wide\" is not a side"},
        {BUCKETED(.repeats = 2), "take a subset that repeats them"},
        {BUCKETED(.max_order = 2), "take a subset that repeats them"},
        {BUCKETED(.shuffle_block = 2), "cannot go with shuffle_block"},
        {BUCKETED(.batch_size = 9, .drop_last = true), "lower batch_size, or give fewer buckets"},
    };
    pinfeed_source *source = open_photos();
    pinfeed_error err;
    for (size_t i = 0; i < PF_COUNT(cases); i++) {
        cr_assert_null(pinfeed_open(source, cases[i].config, &err));
        expect_error(&err, PINFEED_ERROR_USAGE, cases[i].words);
    }
    pinfeed_source *twice = pinfeed_source_subset(source, (int64_t[]){1, 1, 2}, 3, NULL);
    pinfeed_loader *loader = must_open(twice, BUCKETED());
    cr_expect_eq(pinfeed_describe_bucket(loader, WIDE)->samples, 2);
    pinfeed_close(loader);
    pinfeed_source_close(twice);
    pinfeed_source_close(source);

    source = numbered_source(4, 4, NULL);
    cr_assert_null(pinfeed_open(source, CONFIG(.buckets = LIST), &err));
    expect_error(&err, PINFEED_ERROR_USAGE, "no images");
    pinfeed_source_close(source);
}
