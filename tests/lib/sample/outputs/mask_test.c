/* Masks through a loader. */
#include <stdlib.h>
#include <unistd.h>

#include "tests/lib/expect.h"
#include "tests/lib/loading.h"
#include "tests/support/image_files.h"
#include "tests/support/masks.h"
#include "tests/support/tar_files.h"

TestSuite(masks, .timeout = 300);

#define NEAREST_RECIPE                                                                             \
    "RandomCrop(20, padding=6, fill=255), RandomHorizontalFlip(), RandomVerticalFlip(), "          \
    "Resize((40, 60), nearest)"

enum { WIDTH = 31, HEIGHT = 22, ORIENTATIONS = 8, TURNED = 6, PHOTOS = 12 };

static void save(test_blob file, const char *path)
{
    test_write(path, file.data, file.size);
    free(file.data);
}

static test_blob grey_png(int width, int height, int orientation, uint64_t seed)
{
    return test_make_png((test_png_kind){width, height, 0, 8, .orientation = orientation}, seed,
                         NULL);
}

/* The images in NAME/images, with the masks in NAME/masks. */
static pinfeed_source *open_set(const char *name, const char *table)
{
    pinfeed_source_options options = {sizeof options, .masks = test_path("%s/masks", name),
                                      .mask_map = table};
    pinfeed_error err;
    pinfeed_source *source = pinfeed_source_folder(test_path("%s/images", name), &options, &err);
    cr_assert(source, "%s", err.message);
    return source;
}

static int64_t class_at(const pinfeed_tensor *masks, int64_t at)
{
    if (masks->dtype == PINFEED_U8)
        return ((const uint8_t *)masks->host)[at];
    return masks->dtype == PINFEED_I32 ? ((const int32_t *)masks->host)[at]
                                       : ((const int64_t *)masks->host)[at];
}

/* For grey images that are their own masks. Returns the samples in an epoch. */
static int64_t assert_masks_equal_images(pinfeed_source *source, pinfeed_config *config)
{
    config->channels = 1;
    pinfeed_loader *loader = must_open(source, config);
    int64_t samples = 0;
    pinfeed_error err;
    pinfeed_batch *batch;
    pinfeed_status status;
    while ((status = pinfeed_next(loader, NULL, &batch, &err)) == PINFEED_OK) {
        const pinfeed_tensor *images = pinfeed_field(batch, "image");
        const pinfeed_tensor *masks = pinfeed_field(batch, "mask");
        cr_assert_eq(masks->dtype, config->mask_dtype ? config->mask_dtype : PINFEED_I64);
        cr_assert(masks->ndim == 3 && masks->shape[0] == images->shape[0] &&
                  masks->shape[1] == images->shape[2] && masks->shape[2] == images->shape[3]);
        int64_t wrong = 0;
        for (int64_t at = 0; at < (int64_t)images->bytes; at++)
            wrong += class_at(masks, at) != ((const uint8_t *)images->host)[at];
        cr_assert_eq(wrong, 0);
        samples += masks->shape[0];
        pinfeed_release(batch, NULL);
    }
    cr_assert_eq(status, PINFEED_END, "%s", err.message);
    pinfeed_close(loader);
    return samples;
}

static pinfeed_error first_error(pinfeed_source *source, const pinfeed_config *config)
{
    pinfeed_error err;
    pinfeed_batch *batch;
    pinfeed_loader *loader = pinfeed_open(source, config, &err);
    while (loader && pinfeed_next(loader, NULL, &batch, &err) == PINFEED_OK)
        pinfeed_release(batch, NULL);
    pinfeed_close(loader);
    return err;
}

Test(masks, turn_with_their_images_or_by_their_own_tag)
{
    for (int turn = 1; turn <= ORIENTATIONS; turn++) {
        for (int tagged = 0; tagged < 2; tagged++) {
            save(grey_png(WIDTH, HEIGHT, turn, turn), test_path("s/images/%d%d.png", turn, tagged));
            save(grey_png(WIDTH, HEIGHT, tagged ? turn : 0, turn),
                 test_path("s/masks/%d%d.png", turn, tagged));
        }
    }
    pinfeed_source *source = open_set("s", NULL);
    static const pinfeed_dtype types[] = {0, PINFEED_U8, PINFEED_I32, PINFEED_I64};
    for (int i = 0; i < 4; i++) {
        pinfeed_config *config =
            CONFIG(.batch_size = 5, .transform = NEAREST_RECIPE, .seed = i, .mask_dtype = types[i],
                   .ignore_exif = i == 3, .stored_masks = i < 3);
        cr_expect_eq(assert_masks_equal_images(source, config), 2 * ORIENTATIONS);
    }
    pinfeed_source_close(source);
}

Test(masks, lie_the_way_that_their_size_shows)
{
    save(grey_png(WIDTH, HEIGHT, TURNED, 1), test_path("s/images/a.png"));
    pinfeed_source *photos = must_open_folder(test_path("s/images"));
    pinfeed_loader *loader = must_open(photos, CONFIG(.channels = 1));
    pinfeed_batch *batch = must_get(loader);
    uint16_t upright[WIDTH * HEIGHT];
    for (int i = 0; i < WIDTH * HEIGHT; i++)
        upright[i] = ((const uint8_t *)pinfeed_field(batch, "image")->host)[i];
    pinfeed_release(batch, NULL);
    pinfeed_close(loader);
    pinfeed_source_close(photos);

    save(test_make_mask(HEIGHT, WIDTH, 1, 255, upright), test_path("s/masks/a.pgm"));
    pinfeed_source *source = open_set("s", NULL);
    assert_masks_equal_images(source, CONFIG(.upright_masks = true, .transform = NEAREST_RECIPE));
    assert_masks_equal_images(source, CONFIG(.transform = NEAREST_RECIPE));
    pinfeed_error err = first_error(source, CONFIG(.stored_masks = true));
    expect_error(&err, PINFEED_ERROR_DATA, "is 22 x 31 pixels, but the image is 31 x 22 as stored");
    expect_error(&err, PINFEED_ERROR_DATA, "do not set stored_masks");

    test_write_mask(test_path("s/masks/a.pgm"), WIDTH, HEIGHT, 2, 0);
    err = first_error(source, CONFIG(.upright_masks = true));
    expect_error(&err, PINFEED_ERROR_DATA, "do not set upright_masks");
    pinfeed_source_close(source);
}

Test(masks, whose_size_does_not_show_their_way_need_the_option)
{
    for (int turn = 2; turn <= ORIENTATIONS; turn++) {
        int height = turn <= 4 ? HEIGHT : WIDTH;
        save(grey_png(WIDTH, height, turn, 1), test_path("s/images/a.png"));
        save(grey_png(WIDTH, height, 0, 1), test_path("s/masks/a.png"));
        pinfeed_source *source = open_set("s", NULL);
        pinfeed_error err = first_error(source, CONFIG(.on_error = PINFEED_SKIP));
        expect_error(&err, PINFEED_ERROR_USAGE, "set upright_masks if");
        expect_error(&err, PINFEED_ERROR_USAGE, "or else stored_masks");
        cr_expect_eq(assert_masks_equal_images(source, CONFIG(.stored_masks = true)), 1);

        pinfeed_loader *loader = must_open(source, CONFIG(.upright_masks = true));
        pinfeed_loader *stored = must_open(source, CONFIG(.ignore_exif = true));
        pinfeed_batch *batches[] = {must_get(loader), must_get(stored)};
        const pinfeed_tensor *mask = pinfeed_field(batches[0], "mask");
        cr_expect_arr_eq(mask->host, pinfeed_field(batches[1], "mask")->host, mask->bytes);
        pinfeed_release(batches[0], NULL);
        pinfeed_release(batches[1], NULL);
        pinfeed_close(loader);
        pinfeed_close(stored);
        pinfeed_source_close(source);
    }
}

/* Large enough to be shrunk on load, and for one mask not to fit the least read-ahead memory. */
static pinfeed_source *open_photos(void)
{
    for (int i = 0; i < PHOTOS; i++) {
        int width = i == 3 ? 640 : 120 + 8 * i;
        int height = i == 3 ? 480 : 161;
        save(test_make_jpeg(
                 (test_jpeg_kind){width, height, .orientation = i % 2 ? 5 + i / 2 % 4 : 1}, i),
             test_path("p/images/%c/%d.jpg", 'a' + i % 2, i));
        test_write_mask(test_path("p/masks/%c/%d.pgm", 'a' + i % 2, i), width, height,
                        i % 3 ? 5 : 1000, i);
    }
    return open_set("p", "0-2=7, 3-998=-1, *=70000");
}

Test(masks, bytes_are_the_same_for_any_threads_caches_io_and_memory)
{
    pinfeed_source *source = open_photos();
    const pinfeed_config plain =
        *CONFIG(.batch_size = 5, .shuffle = true, .transform = TRAINING_RECIPE, .threads = 1,
                .simd = "scalar", .io = "pread", .seek_cache = PINFEED_OFF);
    uint64_t expected = digest_run(source, &plain, 3);
    static const int64_t caches[] = {0, 200 << 10, 64 << 20};
    for (int i = 0; i < 6; i++) {
        pinfeed_config config = *CONFIG(.batch_size = 1 + 3 * i, .shuffle = true, .threads = 1 + i,
                                        .transform = TRAINING_RECIPE, .cache = caches[i % 3]);
        config.io = i % 2 ? "pread" : NULL;
        config.memory = i == 0 ? 11 << 20 : 0;
        cr_expect_eq(digest_run(source, &config, 3), expected, "case %d", i);
    }
    pinfeed_source_close(source);
}

Test(masks, leave_the_images_as_they_are_and_share_a_pool_with_none)
{
    pinfeed_source *sources[] = {open_photos(), must_open_folder(test_path("p/images"))};
    pinfeed_pool *pool = pinfeed_pool_create(NULL);
    pinfeed_config *config = CONFIG(.batch_size = 3, .transform = TRAINING_RECIPE, .pool = pool);
    pinfeed_loader *loaders[] = {must_open(sources[0], config), must_open(sources[1], config)};
    for (int i = 0; i < PHOTOS / 3; i++) {
        pinfeed_batch *with = must_get(loaders[0]);
        pinfeed_batch *without = must_get(loaders[1]);
        for (int field = 0; field < 2; field++)
            cr_assert_arr_eq(pinfeed_field_at(with, field)->host,
                             pinfeed_field_at(without, field)->host,
                             pinfeed_field_at(with, field)->bytes);
        pinfeed_release(with, NULL);
        pinfeed_release(without, NULL);
    }
    for (int i = 0; i < 2; i++) {
        pinfeed_close(loaders[i]);
        pinfeed_source_close(sources[i]);
    }
    pinfeed_pool_close(pool);
}

Test(masks, once_cached_are_not_read_again)
{
    pinfeed_source *source = open_photos();
    pinfeed_loader *loader = must_open(source, CONFIG(.transform = "Resize((9, 9))", .threads = 1,
                                                      .cache = 64 << 20, .batch_size = 2));
    uint64_t expected = digest_epoch(loader);
    for (int i = 0; i < PHOTOS; i++)
        cr_assert_eq(unlink(test_path("p/masks/%c/%d.pgm", 'a' + i % 2, i)), 0);
    cr_expect_eq(digest_epoch(loader), expected);
    pinfeed_close(loader);
    pinfeed_source_close(source);
}

Test(masks, of_concatenated_sources_keep_their_own_tables_and_the_fill_is_not_mapped)
{
    for (int i = 0; i < 2; i++) {
        save(grey_png(2, 1, 0, 0), test_path("%d/images/a.png", i));
        save(test_make_mask(2, 1, 1, 255, (uint16_t[]){0, 255}), test_path("%d/masks/a.pgm", i));
    }
    pinfeed_source *parts[] = {open_set("0", "0=3, 255=1"), open_set("1", NULL)};
    pinfeed_source *source = pinfeed_source_concat(parts, 2, NULL);
    for (int i = 0; i < 2; i++) {
        int64_t fill = i ? -100 : 255;
        pinfeed_loader *loader = must_open(
            source, CONFIG(.transform = "CenterCrop((1, 4))", .mask_fill = i ? &fill : NULL));
        pinfeed_batch *batch = must_get(loader);
        const int64_t expected[] = {fill, 3, 1, fill, fill, 0, 255, fill};
        cr_expect_arr_eq(pinfeed_field(batch, "mask")->host, expected, sizeof expected);
        pinfeed_release(batch, NULL);
        pinfeed_close(loader);
        pinfeed_source_close(parts[i]);
    }
    pinfeed_source_close(source);
}

static pinfeed_source *open_with(const char *path, pinfeed_source_options options)
{
    options.size = sizeof options;
    pinfeed_error err;
    pinfeed_source *source = pinfeed_source_open(path, &options, &err);
    cr_assert(source, "%s", err.message);
    return source;
}

/* Only the column pairs them: a mask has the name of another row's image. */
static pinfeed_source *open_listed(const char *table)
{
    static const char rows[] = "mask,image\nm/2.png,i/0.png\nm/0.png,i/1.png\nm/1.png,i/2.png\n";
    for (int i = 0; i < 3; i++) {
        save(grey_png(WIDTH, HEIGHT, TURNED, i), test_path("l/i/%d.png", i));
        save(grey_png(WIDTH, HEIGHT, 0, i), test_path("l/m/%d.png", (i + 2) % 3));
    }
    test_write(test_path("l/list.csv"), rows, strlen(rows));
    return open_with(test_path("l/list.csv"), (pinfeed_source_options){.mask_map = table});
}

Test(masks, in_a_manifests_column_come_with_their_rows_and_go_through_the_table)
{
    pinfeed_source *source = open_listed(NULL);
    pinfeed_config *config = CONFIG(.batch_size = 2, .shuffle = true, .transform = NEAREST_RECIPE);
    cr_expect_eq(assert_masks_equal_images(source, config), 3);
    cr_assert_eq(truncate(test_path("l/m/0.png"), 100), 0);
    pinfeed_error err = first_error(source, config);
    cr_expect_eq(err.index, 1);
    expect_error(&err, PINFEED_ERROR_DATA, test_path("l/i/1.png"));
    expect_error(&err, PINFEED_ERROR_DATA, test_path("l/m/0.png"));
    pinfeed_source_close(source);

    source = open_listed("*=7");
    pinfeed_loader *loader = must_open(source, CONFIG(.transform = "CenterCrop(1)"));
    pinfeed_batch *batch = must_get(loader);
    const int64_t expected[] = {7, 7, 7};
    cr_expect_arr_eq(pinfeed_field(batch, "mask")->host, expected, sizeof expected);
    pinfeed_release(batch, NULL);
    pinfeed_close(loader);
    pinfeed_source_close(source);
}

Test(masks, stay_with_their_images_in_a_subset_of_a_manifest_a_tar_and_a_folder)
{
    test_tar tar = {TEST_USTAR};
    for (int i = 0; i < 2; i++) {
        test_blob image = grey_png(WIDTH, HEIGHT, 0, 10 + i);
        test_tar_add(&tar, '0', i ? "1.png" : "0.png", image.data, image.size);
        save(image, test_path("t/%d.png", i));
        save(grey_png(WIDTH, HEIGHT, 0, 20 + i), test_path("s/images/%d.png", i));
        save(grey_png(WIDTH, HEIGHT, 0, 20 + i), test_path("s/masks/%d.png", i));
    }
    pinfeed_source *parts[] = {
        open_listed(NULL),
        open_with(test_tar_save(&tar, "t.tar"), (pinfeed_source_options){.masks = test_path("t")}),
        open_set("s", NULL),
    };
    pinfeed_error err;
    pinfeed_source *all = pinfeed_source_concat(parts, 3, &err);
    cr_assert(all, "%s", err.message);
    int64_t indices[100];
    for (int i = 0; i < 100; i++)
        indices[i] = i % 7;
    pinfeed_source *source = pinfeed_source_subset(all, indices, 100, NULL);
    for (int i = 0; i < 2; i++) {
        pinfeed_config *config = CONFIG(.shuffle = true, .transform = NEAREST_RECIPE, .threads = 1,
                                        .cache = i << 20, .io = i ? "pread" : NULL);
        cr_expect_eq(assert_masks_equal_images(source, config), 100);
    }
    pinfeed_source_close(source);
    pinfeed_source_close(all);
    for (int i = 0; i < 3; i++)
        pinfeed_source_close(parts[i]);
}

/* Samples 1 to 4 have bad masks, and 5 a bad image. */
static pinfeed_source *open_spoiled(void)
{
    for (int i = 0; i < 16; i++) {
        save(grey_png(WIDTH, HEIGHT, 0, i), test_path("s/images/%x.png", i));
        save(grey_png(WIDTH, HEIGHT, 0, i), test_path("s/masks/%x.png", i));
    }
    pinfeed_source *source = open_set("s", NULL);
    test_write_mask(test_path("s/masks/1.png"), WIDTH + 1, HEIGHT, 2, 0);
    test_write_mask(test_path("s/masks/2.png"), WIDTH, HEIGHT, 60000, 0);
    cr_assert_eq(truncate(test_path("s/masks/3.png"), 100), 0);
    cr_assert_eq(unlink(test_path("s/masks/4.png")), 0);
    cr_assert_eq(truncate(test_path("s/images/5.png"), 100), 0);
    return source;
}

Test(masks, that_are_bad_name_both_files_whatever_the_crop)
{
    static const char *const causes[] = {"is 32 x 22 pixels, but the image is 31 x 22",
                                         "does not fit u8", "truncated", "cannot open"};
    pinfeed_source *source = open_spoiled();
    pinfeed_loader *loader = must_open(
        source, CONFIG(.batch_size = 1, .mask_dtype = PINFEED_U8, .transform = "CenterCrop(1)"));
    pinfeed_release(must_get(loader), NULL);
    for (int i = 1; i <= 4; i++) {
        pinfeed_error err;
        pinfeed_batch *batch;
        pinfeed_status status = i == 4 ? PINFEED_ERROR_IO : PINFEED_ERROR_DATA;
        cr_assert_eq(pinfeed_next(loader, NULL, &batch, &err), status);
        cr_expect_eq(err.index, i);
        expect_error(&err, status, test_path("s/images/%d.png", i));
        expect_error(&err, status, test_path("s/masks/%d.png", i));
        expect_error(&err, status, causes[i - 1]);
    }
    pinfeed_close(loader);
    pinfeed_source_close(source);
}

Test(masks, that_are_bad_are_skipped_or_replaced_with_their_images)
{
    pinfeed_source *source = open_spoiled();
    pinfeed_config *config = CONFIG(.batch_size = 7, .mask_dtype = PINFEED_U8,
                                    .transform = NEAREST_RECIPE, .on_error = PINFEED_SKIP);
    cr_expect_eq(assert_masks_equal_images(source, config), 11);
    config->on_error = PINFEED_REPLACE;
    cr_expect_eq(assert_masks_equal_images(source, config), 16);
    pinfeed_source_close(source);
}

Test(masks, refuse_options_that_cannot_work)
{
    pinfeed_source *source = open_spoiled();
    pinfeed_error err = first_error(source, CONFIG(.mask_dtype = PINFEED_F32));
    expect_error(&err, PINFEED_ERROR_USAGE, "mask_dtype");
    err = first_error(source, CONFIG(.mask_dtype = PINFEED_U8, .mask_fill = &(int64_t){-1}));
    expect_error(&err, PINFEED_ERROR_USAGE, "mask_fill is -1");
    err =
        first_error(source, CONFIG(.mask_dtype = PINFEED_I32, .mask_fill = &(int64_t){1LL << 31}));
    expect_error(&err, PINFEED_ERROR_USAGE, "mask_fill is 2147483648");
    err = first_error(source, CONFIG(.upright_masks = true, .ignore_exif = true));
    expect_error(&err, PINFEED_ERROR_USAGE, "ignore_exif");
    pinfeed_source_close(source);
}

Test(masks, are_in_the_plan)
{
    pinfeed_source *source = open_spoiled();
    pinfeed_memory_plan narrow = {sizeof narrow};
    pinfeed_memory_plan wide = {sizeof wide};
    pinfeed_config *config = CONFIG(.transform = "Resize((64, 64))", .slots = 2);
    cr_assert_eq(pinfeed_plan(source, config, &wide, NULL), PINFEED_OK);
    config->mask_dtype = PINFEED_U8;
    cr_assert_eq(pinfeed_plan(source, config, &narrow, NULL), PINFEED_OK);
    cr_expect_eq(wide.host_bytes - narrow.host_bytes, 2 * 16 * 64 * 64 * 7);
    pinfeed_source_close(source);
}
