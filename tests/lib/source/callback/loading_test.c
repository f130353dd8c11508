/* Callback sources in a loader. */
#include <stdlib.h>

#include "tests/lib/source/trees.h"
#include "tests/support/photos.h"

enum { BATCH = 8, MOST_TOKENS = 6, BAD_SAMPLE = 11 };
enum { KEY, TOKENS };

static const pinfeed_callback_field text_fields[] = {
    [KEY] = {sizeof text_fields[0], "key", PINFEED_U64},
    [TOKENS] = {sizeof text_fields[0], "tokens", PINFEED_I64, 1, {MOST_TOKENS}, true, -100},
};

static bool fill_text(void *user, pinfeed_sample *sample)
{
    (void)user;
    if (sample->index == BAD_SAMPLE)
        return pinfeed_sample_fail(sample, "the row is locked");
    *(uint64_t *)sample->fields[KEY] = sample->key;
    int64_t length = sample->index % (MOST_TOKENS + 1);
    for (int64_t i = 0; i < length; i++)
        ((int64_t *)sample->fields[TOKENS])[i] = sample->index;
    return pinfeed_sample_set_length(sample, TOKENS, length);
}

static pinfeed_loader *open_loader(pinfeed_callbacks callbacks, pinfeed_config config)
{
    pinfeed_error err;
    callbacks.size = sizeof callbacks;
    config.size = sizeof config;
    config.batch_size = BATCH;
    pinfeed_source *source = pinfeed_source_callback(&callbacks, &err);
    cr_assert(source, "%s", err.message);
    pinfeed_loader *loader = pinfeed_open(source, &config, &err);
    cr_assert(loader, "%s", err.message);
    pinfeed_source_close(source);
    return loader;
}

static pinfeed_batch *next_batch(pinfeed_loader *loader)
{
    pinfeed_error err;
    pinfeed_batch *batch;
    cr_assert_eq(pinfeed_next(loader, NULL, &batch, &err), PINFEED_OK, "%s", err.message);
    return batch;
}

/* Checks the batch's rows, releases it, and returns a digest of its keys. */
static uint64_t take_text(pinfeed_batch *batch)
{
    const int64_t *indices = pinfeed_field(batch, "index")->data;
    const int64_t *lengths = pinfeed_field(batch, "tokens_length")->data;
    const int64_t *tokens = pinfeed_field(batch, "tokens")->data;
    const uint64_t *keys = pinfeed_field(batch, "key")->data;
    uint64_t digest = 0;
    for (int row = 0; row < BATCH; row++) {
        cr_assert_eq(lengths[row], indices[row] % (MOST_TOKENS + 1));
        for (int i = 0; i < MOST_TOKENS; i++)
            cr_assert_eq(*tokens++, i < lengths[row] ? indices[row] : -100);
        digest = pf_mix(digest + keys[row]);
    }
    pinfeed_release(batch, NULL);
    return digest;
}

static uint64_t digest_of(int threads, int64_t epoch)
{
    pinfeed_loader *loader = open_loader(
        (pinfeed_callbacks){.count = INT64_MAX, text_fields, 2, .fill = fill_text},
        (pinfeed_config){.shuffle = true, .epoch = epoch, .threads = threads, .slots = 2});
    uint64_t digest = 0;
    for (int i = 0; i < 20; i++)
        digest = pf_mix(digest + take_text(next_batch(loader)));
    pinfeed_close(loader);
    return digest;
}

Test(callback_loading, the_largest_source_gives_the_same_bytes_on_any_threads)
{
    cr_assert_eq(digest_of(1, 0), digest_of(7, 0));
    cr_assert_neq(digest_of(1, 0), digest_of(1, 1));
}

Test(callback_loading, an_error_takes_its_batch_s_place)
{
    pinfeed_loader *loader =
        open_loader((pinfeed_callbacks){.count = 3 * BATCH, text_fields, 2, .fill = fill_text},
                    (pinfeed_config){.threads = 3});
    pinfeed_error err;
    pinfeed_batch *batch;
    take_text(next_batch(loader));
    cr_assert_eq(pinfeed_next(loader, NULL, &batch, &err), PINFEED_ERROR_CALLBACK);
    cr_assert_eq(err.index, BAD_SAMPLE);
    cr_assert_str_eq(err.message, "sample 11: the row is locked");
    take_text(next_batch(loader));
    cr_assert_eq(pinfeed_next(loader, NULL, &batch, &err), PINFEED_END);
    pinfeed_close(loader);
}

enum { WIDTH = 40, HEIGHT = 30, CROP = 24, SEED = 3 };

/* The annotation is a pixel that every crop holds. */
static void point_of(int64_t index, int32_t point[2])
{
    point[0] = WIDTH - CROP + (int32_t)index % 8;
    point[1] = HEIGHT - CROP + (int32_t)index % 16;
}

static bool fill_photo(void *user, pinfeed_sample *sample)
{
    const test_blob *png = user;
    sample->image = memcpy(sample->buffer, png->data, png->size);
    sample->image_size = png->size;
    point_of(sample->index, sample->fields[0]);
    return true;
}

static bool move_point(void *user, pinfeed_sample *sample, const pinfeed_geometry *box)
{
    (void)user;
    int32_t *point = sample->fields[0];
    int32_t x = point[0] - (int32_t)box->x;
    int32_t y = point[1] - (int32_t)box->y;
    point[0] = box->flip_horizontal ? CROP - 1 - x : x;
    point[1] = box->flip_vertical ? CROP - 1 - y : y;
    return true;
}

Test(callback_loading, a_moved_annotation_still_marks_its_pixel)
{
    test_blob pixels = test_pixels(WIDTH, HEIGHT, SEED);
    test_blob png = test_png(WIDTH, HEIGHT, SEED);
    pinfeed_callback_field field = {sizeof field, "point", PINFEED_I32, 1, {2}};
    pinfeed_loader *loader = open_loader(
        (pinfeed_callbacks){
            .count = 1000, &field, 1, true, fill_photo, move_point, .user = &png, png.size},
        (pinfeed_config){.layout = PINFEED_NHWC,
                         .transform =
                             "RandomCrop(24), RandomHorizontalFlip(), RandomVerticalFlip()",
                         .threads = 3});
    for (int64_t index = 0; index < 10 * BATCH; index += BATCH) {
        pinfeed_batch *batch = next_batch(loader);
        const uint8_t(*images)[CROP][CROP][3] = pinfeed_field(batch, "image")->data;
        const int32_t(*points)[2] = pinfeed_field(batch, "point")->data;
        for (int row = 0; row < BATCH; row++) {
            int32_t before[2];
            point_of(index + row, before);
            cr_assert_arr_eq(images[row][points[row][1]][points[row][0]],
                             pixels.data + (before[1] * WIDTH + before[0]) * 3, 3);
        }
        pinfeed_release(batch, NULL);
    }
    pinfeed_close(loader);
    free(png.data);
    free(pixels.data);
}
