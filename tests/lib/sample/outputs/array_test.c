/* Arrays that lie over an array of images. */
#include "tests/lib/expect.h"
#include "tests/lib/loading.h"
#include "workers/base/size.h"

TestSuite(beside_images, .timeout = 300);

#define MOVING                                                                                     \
    "RandomCrop((5, 7), padding=2, fill=9), RandomHorizontalFlip(), RandomVerticalFlip(), "        \
    "Resize((10, 21), nearest)"
#define AS(field, which)                                                                           \
    .outputs = &(pinfeed_output){sizeof(pinfeed_output), field, .kind = (which)}, .output_count = 1

enum { COUNT = 12, HEIGHT = 6, WIDTH = 8, AREA = HEIGHT * WIDTH, PLANES = 2 };

static uint8_t images[COUNT * AREA];
static pinfeed_error err;

/* Grey images in which every pixel differs, and a second field. */
static pinfeed_source *open_with(const char *name, const void *data, pinfeed_dtype dtype, int ndim,
                                 const int64_t *shape)
{
    for (int i = 0; i < COUNT * AREA; i++)
        images[i] = (uint8_t)(10 + i % 101);
    pinfeed_array_field fields[] = {
        {sizeof *fields, "image",
         pinfeed_array_wrap(images, PINFEED_U8, 3, (int64_t[]){COUNT, HEIGHT, WIDTH}, NULL, NULL)},
        {sizeof *fields, name, pinfeed_array_wrap(data, dtype, ndim, shape, NULL, NULL)},
    };
    pinfeed_source *source = pinfeed_source_arrays(fields, 2, NULL, &err);
    cr_assert(source, "%s", err.message);
    pinfeed_array_close(fields[0].array);
    pinfeed_array_close(fields[1].array);
    return source;
}

static pinfeed_source *open_copies(const char *name)
{
    return open_with(name, images, PINFEED_U8, 3, (int64_t[]){COUNT, HEIGHT, WIDTH});
}

static void expect_refusal(pinfeed_source *source, const pinfeed_config *config, const char *words)
{
    cr_assert_null(pinfeed_open(source, config, &err));
    expect_error(&err, PINFEED_ERROR_USAGE, words);
}

/* Whether the first batch's second field has its images' bytes, or with `still`, the arrays'. */
static void expect_second(pinfeed_source *source, const pinfeed_config *config, bool still)
{
    pinfeed_loader *loader = must_open(source, config);
    pinfeed_batch *batch = must_get(loader);
    const pinfeed_tensor *first = pinfeed_field_at(batch, 0), *second = pinfeed_field_at(batch, 1);
    cr_assert_eq(second->bytes, still ? sizeof images : first->bytes);
    cr_expect_arr_eq(second->host, still ? images : first->host, second->bytes);
    pinfeed_release(batch, NULL);
    pinfeed_close(loader);
}

Test(beside_images, a_mask_follows_its_image_in_any_composed_source)
{
    pinfeed_source *source = open_copies("mask");
    pinfeed_source *twice = pinfeed_source_concat((pinfeed_source *[]){source, source}, 2, NULL);
    pinfeed_config *config =
        CONFIG(.transform = MOVING, .mask_fill = &(int64_t){9}, .shuffle = true);
    expect_second(source, config, false);
    expect_second(twice, config, false);
    expect_second(source, CONFIG(.transform = MOVING, AS("mask", PINFEED_KIND_ARRAY)), true);
    pinfeed_source_close(twice);
    pinfeed_source_close(source);
}

Test(beside_images, another_field_of_their_size_needs_its_kind_once_pixels_move)
{
    pinfeed_source *source = open_copies("depth");
    static const char *const moving[] = {"RandomHorizontalFlip(0.001)",
                                         "CenterCrop(4)",
                                         "Pad(1)",
                                         "Resize(12)",
                                         "RandomRotation(5)",
                                         "RandomApply([RandAugment()], 0.1)"};
    for (size_t i = 0; i < PF_COUNT(moving); i++)
        expect_refusal(source, CONFIG(.transform = moving[i]),
                       "\"depth\" has the height and width");
    expect_second(source, CONFIG(.transform = "RandomInvert(), ToTensor()"), true);
    expect_second(source, CONFIG(.transform = MOVING, AS("depth", PINFEED_KIND_ARRAY)), true);
    expect_second(
        source,
        CONFIG(.transform = MOVING, .mask_fill = &(int64_t){9}, AS("depth", PINFEED_KIND_MASK)),
        false);
    pinfeed_source_close(source);

    source = open_with("mask", images, PINFEED_U8, 3, (int64_t[]){COUNT, 3, 4});
    expect_refusal(source, CONFIG(.transform = MOVING), "lacks the height and width");
    expect_refusal(source, CONFIG(.transform = MOVING, AS("mask", PINFEED_KIND_MASK)),
                   "only beside");
    pinfeed_source_close(source);
}

Test(beside_images, planes_of_floats_keep_their_type_and_their_axes)
{
    for (int last = 0; last < 2; last++) {
        static float planes[COUNT * AREA * PLANES];
        for (int i = 0; i < COUNT * AREA * PLANES; i++) {
            int plane = last ? i % PLANES : i / AREA % PLANES;
            int pixel = last ? i / PLANES : i / (AREA * PLANES) * AREA + i % AREA;
            planes[i] = (float)(10 + pixel % 101) + 0.5F * (float)plane;
        }
        const int64_t shapes[][4] = {{COUNT, PLANES, HEIGHT, WIDTH},
                                     {COUNT, HEIGHT, WIDTH, PLANES}};
        pinfeed_source *source = open_with("mask", planes, PINFEED_F32, 4, shapes[last]);
        expect_refusal(source, CONFIG(.transform = MOVING), "set mask_fill");
        pinfeed_loader *loader =
            must_open(source, CONFIG(.transform = MOVING, .mask_fill = &(int64_t){9}));
        pinfeed_batch *batch = must_get(loader);
        const uint8_t *moved = pinfeed_field(batch, "image")->host;
        const pinfeed_tensor *mask = pinfeed_field(batch, "mask");
        cr_assert(mask->dtype == PINFEED_F32 && mask->shape[last ? 3 : 1] == PLANES);
        int area = 10 * 21, wrong = 0;
        for (int i = 0; i < COUNT * area * PLANES; i++) {
            int plane = last ? i % PLANES : i / area % PLANES;
            int level = moved[last ? i / PLANES : i / (area * PLANES) * area + i % area];
            float expected = (float)level + (level == 9 ? 0 : 0.5F * (float)plane);
            wrong += ((const float *)mask->host)[i] != expected;
        }
        cr_expect_eq(wrong, 0);
        pinfeed_release(batch, NULL);
        pinfeed_close(loader);
        pinfeed_source_close(source);
    }
}

Test(beside_images, a_mask_is_widened_but_never_clamped)
{
    static int16_t masks[COUNT * AREA] = {-100, 300};
    pinfeed_source *source =
        open_with("mask", masks, PINFEED_I16, 5, (int64_t[]){COUNT, 1, HEIGHT, WIDTH, 1});
    pinfeed_config *config =
        CONFIG(.transform = "RandomHorizontalFlip(1)", .mask_dtype = PINFEED_U8);
    expect_refusal(source, config, "u8 cannot hold");
    config->mask_dtype = PINFEED_U32;
    expect_refusal(source, config, "u32 cannot hold");
    config->mask_dtype = PINFEED_I64;
    pinfeed_loader *loader = must_open(source, config);
    pinfeed_batch *batch = must_get(loader);
    const int64_t *flipped = pinfeed_field(batch, "mask")->host;
    cr_expect(flipped[WIDTH - 1] == -100 && flipped[WIDTH - 2] == 300 && flipped[0] == 0);
    pinfeed_release(batch, NULL);
    pinfeed_close(loader);
    pinfeed_source_close(source);
}

static bool give_nothing(void *user, pinfeed_sample *sample)
{
    (void)user, (void)sample;
    return true;
}

static bool move_nothing(void *user, pinfeed_sample *sample, const pinfeed_geometry *geometry)
{
    (void)geometry;
    return give_nothing(user, sample);
}

Test(beside_images, a_callbacks_mask_needs_annotate_or_its_kind)
{
    pinfeed_callback_field mask = {sizeof mask, "mask", PINFEED_U8, 2, {HEIGHT, WIDTH}};
    pinfeed_callbacks callbacks = {sizeof callbacks, 1, &mask, 1, .images = true, give_nothing};
    pinfeed_source *source = pinfeed_source_callback(&callbacks, NULL);
    expect_refusal(source, CONFIG(.transform = MOVING), "move it in `annotate`");
    pinfeed_close(must_open(source, CONFIG(.transform = MOVING, AS("mask", PINFEED_KIND_ARRAY))));
    pinfeed_source_close(source);
    callbacks.annotate = move_nothing;
    source = pinfeed_source_callback(&callbacks, NULL);
    pinfeed_close(must_open(source, CONFIG(.transform = MOVING)));
    pinfeed_source_close(source);
}

Test(beside_images, black_and_white_masks_are_not_filled_with_white)
{
    static uint8_t masks[COUNT * AREA] = {[5 * AREA] = 255};
    pinfeed_source *source =
        open_with("mask", masks, PINFEED_U8, 3, (int64_t[]){COUNT, HEIGHT, WIDTH});
    expect_refusal(source, CONFIG(.transform = MOVING), "is the object");
    pinfeed_close(must_open(source, CONFIG(.transform = MOVING, .mask_fill = &(int64_t){0})));
    pinfeed_close(must_open(source, CONFIG(.transform = "RandomCrop(4)")));
    pinfeed_source_close(source);
}
