/* Boxes, points and geometry in batches. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "tests/lib/expect.h"
#include "tests/lib/loading.h"
#include "tests/support/image_files.h"
#include "tests/support/photos.h"
#include "workers/base/size.h"

TestSuite(boxes, .timeout = 300);

#define OUTPUT(...)                                                                                \
    {                                                                                              \
        sizeof(pinfeed_output), __VA_ARGS__                                                        \
    }
#define WITH(list, ...) CONFIG(.outputs = (list), .output_count = PF_COUNT(list), __VA_ARGS__)
#define EXPECT_ROW(batch, name, row, type, ...)                                                    \
    expect_row(batch, name, row, (const type[]){__VA_ARGS__}, sizeof((const type[]){__VA_ARGS__}))

#define SSD                                                                                        \
    "RandomPhotometricDistort(), RandomZoomOut(fill=(123, 117, 104)), RandomIoUCrop(), "           \
    "RandomHorizontalFlip(), Resize((30, 30)), SanitizeBoundingBoxes(), ToTensor()"

enum { PHOTOS = 6, WIDTH = 100, HEIGHT = 60 };

/* Image 0 has no object, image 1 the first of these, and all others the three. */
static pinfeed_source *open_annotated(void)
{
    static const char *const objects[] = {
        "\"category_id\": 7, \"bbox\": [0, 0, 10, 20], \"keypoints\": [5, 6, 2, 0, 0, 0]",
        "\"category_id\": 9, \"bbox\": [20, 10, 40, 30], \"keypoints\": [50, 30, 1, 22, 30, 2]",
        "\"category_id\": 7, \"bbox\": [60, 40, 40, 20], \"keypoints\": [0, 0, 0, 0, 0, 0], "
        "\"iscrowd\": 1",
    };
    FILE *file = fopen(test_path("coco.json"), "w");
    fputs("{\"categories\": [{\"id\": 7, \"name\": \"cat\"}, {\"id\": 9, \"name\": \"dog\"}],",
          file);
    for (int i = 0; i < PHOTOS; i++) {
        test_blob jpeg = test_jpeg(WIDTH, HEIGHT, i);
        test_write(test_path("images/%d.jpg", i), jpeg.data, jpeg.size);
        free(jpeg.data);
        fprintf(file, "%s{\"id\": %d, \"file_name\": \"%d.jpg\", \"width\": %d, \"height\": %d}",
                i ? "," : "\"images\": [", i, i, WIDTH, HEIGHT);
    }
    for (int i = 1, id = 0; i < PHOTOS; i++) {
        for (int object = 0; object < (i == 1 ? 1 : 3); object++, id++)
            fprintf(file, "%s{\"id\": %d, \"image_id\": %d, %s}",
                    id ? "," : "], \"annotations\": [", id, i, objects[object]);
    }
    fputs("]}", file);
    fclose(file);
    pinfeed_error err;
    pinfeed_source_options options = {sizeof options, .boxes = test_path("coco.json")};
    pinfeed_source *source = pinfeed_source_open(test_path("images"), &options, &err);
    cr_assert(source, "%s", err.message);
    return source;
}

static void expect_row(const pinfeed_batch *batch, const char *name, int row, const void *values,
                       size_t size)
{
    const pinfeed_tensor *field = pinfeed_field(batch, name);
    cr_assert_not_null(field, "%s", name);
    cr_assert_eq(field->bytes, size * (size_t)field->shape[0], "%s", name);
    cr_expect_arr_eq((const char *)field->host + row * size, values, size, "%s, row %d", name, row);
}

/* The loader and the source live on until the batch is released. */
static pinfeed_batch *first_batch(pinfeed_source *source, const pinfeed_config *config)
{
    pinfeed_loader *loader = must_open(source, config);
    pinfeed_batch *batch = must_get(loader);
    pinfeed_close(loader);
    pinfeed_source_close(source);
    return batch;
}

static void expect_refusal(pinfeed_source *source, const pinfeed_config *config, const char *words)
{
    pinfeed_error err;
    cr_assert_null(pinfeed_open(source, config, &err), "%s", words);
    expect_error(&err, PINFEED_ERROR_USAGE, words);
}

Test(boxes, all_come_and_are_padded_unless_a_step_removes_them)
{
    pinfeed_batch *batch =
        first_batch(open_annotated(), CONFIG(.transform = "CenterCrop((60, 50))"));
    EXPECT_ROW(batch, "boxes", 2, float, 0, 0, 0, 20, 0, 10, 35, 40, 35, 40, 50, 60);
    EXPECT_ROW(batch, "box_labels", 2, int64_t, 0, 1, 0);
    EXPECT_ROW(batch, "box_crowd", 2, bool, false, false, true);
    EXPECT_ROW(batch, "boxes_length", 2, int64_t, 3);
    EXPECT_ROW(batch, "boxes", 0, float, [11] = 0);
    EXPECT_ROW(batch, "box_labels", 1, int64_t, 0, -1, -1);
    EXPECT_ROW(batch, "boxes_length", 0, int64_t, 0);
    cr_expect_eq(pinfeed_field(batch, "boxes")->kind, PINFEED_KIND_BOXES);
    cr_expect_eq(pinfeed_field(batch, "keypoints")->kind, PINFEED_KIND_POINTS);
    pinfeed_release(batch, NULL);
}

Test(boxes, take_their_labels_flags_and_keypoints_with_them)
{
    pinfeed_batch *batch =
        first_batch(open_annotated(),
                    CONFIG(.transform = "CenterCrop((60, 50)), SanitizeBoundingBoxes(), Pad(10)"));
    EXPECT_ROW(batch, "boxes", 2, float, 10, 20, 45, 50, 45, 50, 60, 70, [11] = 0);
    EXPECT_ROW(batch, "box_labels", 2, int64_t, 1, 0, -1);
    EXPECT_ROW(batch, "box_crowd", 2, bool, false, true, false);
    EXPECT_ROW(batch, "keypoints", 2, float, 35, 40, 1, 7, 40, 0, [17] = 0);
    EXPECT_ROW(batch, "boxes_length", 1, int64_t, 0);
    pinfeed_release(batch, NULL);
}

Test(boxes, more_than_max_boxes_make_a_bad_sample)
{
    pinfeed_source *source = open_annotated();
    pinfeed_loader *loader = must_open(source, CONFIG(.max_boxes = 2));
    pinfeed_error err;
    pinfeed_batch *batch;
    cr_assert_eq(pinfeed_next(loader, NULL, &batch, &err), PINFEED_ERROR_DATA);
    expect_error(&err, PINFEED_ERROR_DATA, ".jpg: has 3 boxes, but max_boxes is 2; raise it to 3");
    pinfeed_close(loader);
    batch = first_batch(source, CONFIG(.max_boxes = 4));
    EXPECT_ROW(batch, "box_labels", 5, int64_t, 0, 1, 0, -1);
    pinfeed_release(batch, NULL);
}

Test(boxes, each_view_may_have_its_own_and_its_geometry)
{
    static const pinfeed_output outputs[] = {
        OUTPUT("image", .transform = "Letterbox(50)"),
        OUTPUT("mirror", "image", .transform = "RandomHorizontalFlip(1)"),
        OUTPUT("boxes"),
        OUTPUT("mirrored", "boxes", .follows = "mirror"),
    };
    pinfeed_batch *batch = first_batch(open_annotated(), WITH(outputs, .geometry = true));
    EXPECT_ROW(batch, "boxes", 1, float, 0, 10, 5, 20, [11] = 0);
    EXPECT_ROW(batch, "mirrored", 1, float, 90, 0, 100, 20, [11] = 0);
    EXPECT_ROW(batch, "mirrored_keypoints", 1, float, 94, 6, 2, [17] = 0);
    EXPECT_ROW(batch, "mirrored_length", 1, int64_t, 1);
    EXPECT_ROW(batch, "geometry", 3, float, 0.5F, 0, 0, 0, 0.5F, 10, WIDTH, HEIGHT);
    EXPECT_ROW(batch, "mirror_geometry", 3, float, -1, 0, WIDTH, 0, 1, 0, WIDTH, HEIGHT);
    pinfeed_release(batch, NULL);
}

Test(boxes, are_the_same_whatever_the_threads_caches_and_batches)
{
    pinfeed_source *source = open_annotated();
#define DRAWN(...) CONFIG(.transform = SSD, .shuffle = true, .geometry = true, __VA_ARGS__)
    uint64_t expected = digest_run(source, DRAWN(.threads = 1), 3);
    cr_expect_eq(digest_run(source, DRAWN(.threads = 3, .batch_size = 4), 3), expected);
    cr_expect_eq(digest_run(source, DRAWN(.cache = 1 << 20, .simd = "scalar"), 3), expected);
    cr_expect_neq(digest_run(source, DRAWN(.seed = 1), 3), expected);

    uint64_t rows[PHOTOS];
    pinfeed_loader *loader = must_open(source, DRAWN(.batch_size = 2));
    pinfeed_state state;
    for (int row = 0; row < PHOTOS; row += 2) {
        pinfeed_batch *batch = must_get(loader);
        rows[row] = digest_row(batch, 0);
        rows[row + 1] = digest_row(batch, 1);
        pinfeed_release(batch, NULL);
        if (row == 0)
            pinfeed_get_state(loader, &state);
    }
    pinfeed_close(loader);
    loader = must_open(source, DRAWN(.rank = 1, .world = 2));
    cr_assert_eq(pinfeed_set_state(loader, &state, NULL), PINFEED_OK);
    pinfeed_batch *batch = must_get(loader);
    cr_expect(digest_row(batch, 0) == rows[3] && digest_row(batch, 1) == rows[5]);
    pinfeed_release(batch, NULL);
    pinfeed_close(loader);
    pinfeed_source_close(source);
}

Test(boxes, refuse_steps_that_would_leave_them_wrong)
{
    static const char *const cases[][3] = {
        {"CutMix()", "cannot mix boxes", ""},
        {"AugMix()", "use RandAugment", "RandAugment()"},
        {"RandomApply([Pad(4, padding_mode='reflect'), CenterCrop((60, 100))])",
         "pad with a constant", "Pad(4)"},
        {"RandomPerspective()", "a 2 x 3 matrix cannot", ""},
    };
    pinfeed_source *source = open_annotated();
    for (size_t i = 0; i < PF_COUNT(cases); i++) {
        expect_refusal(source, CONFIG(.transform = cases[i][0], .geometry = true), cases[i][1]);
        digest_run(source, CONFIG(.transform = cases[i][2], .geometry = true), 1);
    }
    digest_run(source, CONFIG(.transform = "RandomPerspective()"), 1);
    pinfeed_source_close(source);

    source = must_open_folder(test_path("images"));
    expect_refusal(source, CONFIG(.transform = SSD), "set boxes");
    pinfeed_source_close(source);
}

/* ---- A callback's fields ---- */

static bool fill(void *jpeg, pinfeed_sample *sample)
{
    sample->image = ((test_blob *)jpeg)->data;
    sample->image_size = ((test_blob *)jpeg)->size;
    memcpy(sample->fields[0], (const float[]){0, 0, 10, 20, 20, 10, 60, 40}, sizeof(float[8]));
    memcpy(sample->fields[1], (const float[]){30, 20, 9}, sizeof(float[3]));
    return pinfeed_sample_set_length(sample, 0, 2);
}

static pinfeed_source *open_callback(test_blob *jpeg, pinfeed_dtype dtype, int64_t row_length)
{
    const pinfeed_callback_field fields[] = {
        {sizeof *fields, "regions", dtype, 2, {3, 4}, true, -1},
        {sizeof *fields, "eye", PINFEED_F32, 1, {row_length}},
    };
    pinfeed_callbacks callbacks = {sizeof callbacks, 8, fields, 2, true, fill, .user = jpeg};
    return pinfeed_source_callback(&callbacks, NULL);
}

static const pinfeed_output declared[] = {
    OUTPUT("regions", .kind = PINFEED_KIND_BOXES),
    OUTPUT("eye", .kind = PINFEED_KIND_POINTS),
};

Test(boxes, declared_fields_move_and_keep_their_rows)
{
    test_blob jpeg = test_jpeg(WIDTH, HEIGHT, 0);
    pinfeed_batch *batch =
        first_batch(open_callback(&jpeg, PINFEED_F32, 3),
                    WITH(declared, .transform = "CenterCrop((60, 50)), SanitizeBoundingBoxes()"));
    EXPECT_ROW(batch, "regions", 7, float, 0, 0, 0, 0, 0, 10, 35, 40, -1, -1, -1, -1);
    EXPECT_ROW(batch, "eye", 7, float, 5, 20, 9);
    pinfeed_release(batch, NULL);
    free(jpeg.data);
}

Test(boxes, declared_ones_guide_the_crops_of_every_view)
{
    static const pinfeed_output outputs[] = {
        OUTPUT("image", .transform = "RandomIoUCrop(options=[0.6]), Resize((20, 20))"),
        OUTPUT("other", "image", .transform = "RandomIoUCrop(options=[0.6]), Resize((20, 20))"),
        OUTPUT("regions", .kind = PINFEED_KIND_BOXES),
        OUTPUT("others", "regions", PINFEED_KIND_BOXES, .follows = "other"),
    };
    test_blob jpeg = test_jpeg(WIDTH, HEIGHT, 0);
    pinfeed_batch *batch =
        first_batch(open_callback(&jpeg, PINFEED_F32, 3), WITH(outputs, .geometry = true));
    for (int row = 0; row < 8; row++) {
        for (int view = 0; view < 2; view++) {
            const float(*boxes)[3][4] = pinfeed_field(batch, view ? "others" : "regions")->host;
            const float(*m)[8] = pinfeed_field(batch, view ? "other_geometry" : "geometry")->host;
            const float *box = boxes[row][1];
            cr_expect_geq((box[2] - box[0]) * (box[3] - box[1]), 0.599 * 20 * 20);
            cr_expect_float_eq(box[0], fmax(m[row][0] * 20 + m[row][2], 0), 1e-4);
        }
    }
    pinfeed_release(batch, NULL);
    free(jpeg.data);
}

Test(boxes, declared_fields_must_be_rows_of_floats)
{
    test_blob jpeg = test_jpeg(WIDTH, HEIGHT, 0);
    pinfeed_source *source = open_callback(&jpeg, PINFEED_I32, 3);
    expect_refusal(source, WITH(declared, .threads = 1), "\"regions\" is i32, but");
    pinfeed_source_close(source);
    source = open_callback(&jpeg, PINFEED_F32, 10);
    expect_refusal(source, WITH(declared, .threads = 1), "last axis of \"eye\" must hold x and y");
    pinfeed_source_close(source);
    free(jpeg.data);
}
