/* Deep images through a loader, from files and from arrays. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "tests/lib/expect.h"
#include "tests/lib/loading.h"
#include "tests/support/files.h"
#include "tests/support/masks.h"
#include "workers/base/size.h"

TestSuite(deep, .timeout = 300);

enum { FILES = 4, WIDTH = 40, HEIGHT = 30, AREA = WIDTH * HEIGHT };

/* Of 12 bits. */
static int value_at(int file, int at)
{
    return (file * 1000 + at * 3) % 4096;
}

/* The first `shallow` files have 8 bits. */
static pinfeed_source *open_scans(int shallow, bool with_masks)
{
    for (int file = 0; file < FILES; file++) {
        uint8_t bytes[32 + 2 * AREA];
        int size = snprintf((char *)bytes, 32, "P5 %d %d %d\n", WIDTH, HEIGHT,
                            file < shallow ? UINT8_MAX : UINT16_MAX);
        for (int at = 0; at < AREA; at++) {
            if (file >= shallow)
                bytes[size++] = (uint8_t)(value_at(file, at) >> 8);
            bytes[size++] = (uint8_t)value_at(file, at);
        }
        test_write(test_path("images/a/%d.pgm", file), bytes, size);
        test_write_mask(test_path("masks/a/%d.pgm", file), WIDTH, HEIGHT, 9, file);
    }
    pinfeed_source_options options = {sizeof options,
                                      .masks = with_masks ? test_path("masks") : NULL};
    pinfeed_source *source = pinfeed_source_open(test_path("images"), &options, NULL);
    cr_assert_not_null(source);
    return source;
}

/* A copy of a field of the first batch. */
static void *first(pinfeed_source *source, const pinfeed_config *config, const char *name)
{
    pinfeed_loader *loader = must_open(source, config);
    pinfeed_batch *batch = must_get(loader);
    const pinfeed_tensor *field = pinfeed_field(batch, name);
    void *copy = test_blob_copy(field->host, field->bytes).data;
    pinfeed_release(batch, NULL);
    pinfeed_close(loader);
    return copy;
}

static void expect_refused(pinfeed_source *source, const pinfeed_config *config, const char *words)
{
    pinfeed_error err;
    cr_assert_null(pinfeed_open(source, config, &err));
    expect_error(&err, PINFEED_ERROR_USAGE, words);
}

Test(deep, files_keep_every_level_as_u16_and_as_floats)
{
    pinfeed_source *source = open_scans(0, false);
    uint16_t *words = first(source, CONFIG(.dtype = PINFEED_U16, .channels = 1), "image");
    float *floats = first(source, CONFIG(.transform = "ToTensor()"), "image");
    uint8_t *levels = first(source, CONFIG(.range = "0:4080", .channels = 1), "image");
    for (int i = 0; i < FILES * AREA; i++) {
        int value = value_at(i / AREA, i % AREA);
        cr_assert_eq(words[i], value);
        cr_assert_eq(floats[(i / AREA * 3 + 2) * AREA + i % AREA], value * (float)(1.0 / 65535));
        cr_assert_float_eq(levels[i], PF_MIN(value / 16.0, 255), 0.5);
    }
    free(words);
    free(floats);
    free(levels);
    pinfeed_source_close(source);
}

Test(deep, the_loader_tells_how_to_undo_its_scaling)
{
    pinfeed_source *source = open_scans(0, false);
    pinfeed_loader *loader = must_open(source, CONFIG(.transform = "Normalize(imagenet)"));
    const pinfeed_loader_info *info = pinfeed_describe(loader);
    cr_expect_float_eq(info->band_scale[2] * 65535 + info->band_bias[2], (1 - 0.406) / 0.225, 1e-6);
    pinfeed_close(loader);
    pinfeed_source_close(source);
}

Test(deep, an_image_is_the_same_whichever_comes_first)
{
    const pinfeed_config *config = CONFIG(.transform = TRAINING_RECIPE);
    float *results[2];
    for (int shallow = 0; shallow < 2; shallow++) {
        pinfeed_source *source = open_scans(shallow, false);
        results[shallow] = first(source, config, "image");
        pinfeed_source_close(source);
    }
    enum { VALUES = 3 * 24 * 24 };
    cr_expect_arr_eq(results[0] + VALUES, results[1] + VALUES,
                     sizeof(float) * VALUES * (FILES - 1));
    free(results[0]);
    free(results[1]);
}

Test(deep, a_step_for_8_bits_says_so_at_open_or_for_a_later_file)
{
    const pinfeed_config *config = CONFIG(.transform = "ColorJitter(0.4), ToTensor()");
    pinfeed_source *source = open_scans(0, false);
    expect_refused(source, config, "0.pgm: ColorJitter works only on 8-bit images");
    pinfeed_source_close(source);

    source = open_scans(FILES - 1, false);
    pinfeed_loader *loader = must_open(source, config);
    pinfeed_batch *batch;
    pinfeed_error err;
    cr_assert_eq(pinfeed_next(loader, NULL, &batch, &err), PINFEED_ERROR_DATA);
    expect_error(&err, PINFEED_ERROR_DATA, "3.pgm: ColorJitter works only on 8-bit images");
    pinfeed_close(loader);

    float *narrowed =
        first(source,
              CONFIG(.transform = "ToDtype(torch.uint8, scale=True), RandomInvert(1), ToTensor()",
                     .range = "0:4080", .channels = 1),
              "image");
    cr_expect_float_eq(narrowed[3 * AREA + 8], 1 - value_at(3, 8) / 4080.0, 1e-6);
    free(narrowed);
    pinfeed_source_close(source);
}

Test(deep, bytes_depend_on_no_cache_threads_or_simd_level)
{
    static const pinfeed_output views[] = {
        {sizeof *views, "plain", "image", .dtype = PINFEED_U16, .transform = "RandomCrop(9)"},
        {sizeof *views, "small", "image", .transform = "RandomResizedCrop(8), RandomInvert()"},
        {sizeof *views, "turned", "image", .transform = "RandomRotation(30), Normalize(imagenet)"},
    };
    pinfeed_source *source = open_scans(1, true);
    pinfeed_config config = *CONFIG(.outputs = views, .output_count = 3, .range = "0:4095",
                                    .threads = 1, .simd = "scalar", .shuffle = true);
    uint64_t expected = digest_run(source, &config, 3);
    config.simd = NULL;
    config.threads = 3;
    config.cache = PF_MIB;
    cr_expect_eq(digest_run(source, &config, 3), expected);

    pinfeed_loader *loader = must_open(source, &config);
    for (int epoch = 0; epoch < 100 && !must_get_stats(loader).cache_hits; epoch++)
        digest_epoch(loader);
    cr_expect_gt(must_get_stats(loader).cache_hits, 0);
    pinfeed_close(loader);
    pinfeed_source_close(source);
}

Test(deep, a_mask_follows_as_it_does_an_8_bit_image)
{
    const pinfeed_config *config =
        CONFIG(.transform = "RandomRotation(20), GaussianBlur(9), RandomResizedCrop(24), "
                            "RandomHorizontalFlip(), ToTensor()");
    void *masks[2];
    for (int i = 0; i < 2; i++) {
        pinfeed_source *source = open_scans(i * FILES, true);
        masks[i] = first(source, config, "mask");
        pinfeed_source_close(source);
    }
    cr_expect_arr_eq(masks[0], masks[1], sizeof(int64_t) * FILES * 24 * 24);
    free(masks[0]);
    free(masks[1]);
}

/* ---- Arrays ---- */

static pinfeed_source *wrap(const void *values, pinfeed_dtype dtype, const int64_t shape[4],
                            const pinfeed_scaling *scaling)
{
    pinfeed_array *array = pinfeed_array_wrap(values, dtype, 4, shape, NULL, NULL);
    pinfeed_array_field field = {sizeof field, "x", array, .scaling = scaling};
    pinfeed_source *source = pinfeed_source_arrays(&field, 1, NULL, NULL);
    pinfeed_array_close(array);
    cr_assert_not_null(source);
    return source;
}

Test(deep, an_array_has_its_channels_first_or_last)
{
    static const uint16_t zeros[100 * 64 * 64];
    static const struct {
        int64_t stored[4], channels, height, width;
    } cases[] = {
        {{1, 13, 64, 64}, 13, 64, 64},   {{1, 64, 64, 13}, 13, 64, 64}, {{1, 40, 8, 8}, 40, 8, 8},
        {{1, 8, 8, 40}, 40, 8, 8},       {{1, 4, 20, 30}, 4, 20, 30},   {{1, 2, 20, 3}, 3, 2, 20},
        {{1, 64, 64, 100}, 64, 64, 100},
    };
    for (size_t i = 0; i < PF_COUNT(cases); i++) {
        pinfeed_source *source = wrap(zeros, PINFEED_U16, cases[i].stored, NULL);
        pinfeed_loader *loader = must_open(source, CONFIG(.transform = "RandomHorizontalFlip()"));
        const pinfeed_tensor *x = pinfeed_describe_field_at(loader, 0);
        cr_expect_eq(x->dtype, PINFEED_U16);
        cr_expect_arr_eq(x->shape + 1, &cases[i].channels, 3 * sizeof(int64_t), "case %zu", i);
        pinfeed_close(loader);
        pinfeed_source_close(source);
    }
}

Test(deep, stated_channels_choose_their_axis)
{
    enum { VALUES = 17 * 18 * 19 };
    static uint16_t values[VALUES];
    for (int i = 0; i < VALUES; i++)
        values[i] = (uint16_t)i;
    static const int64_t shapes[][4] = {{1, 17, 18, 19}, {1, 19, 18, 17}};
    for (int i = 0; i < 4; i++) {
        const int64_t *shape = shapes[i / 2];
        pinfeed_source *source = wrap(values, PINFEED_U16, shape, NULL);
        expect_refused(source, CONFIG(.transform = "Identity()"), "; set channels");
        pinfeed_layout layout = i % 2 ? PINFEED_NHWC : PINFEED_NCHW;
        int channels = (int)shape[layout == PINFEED_NHWC ? 3 : 1];
        uint16_t *delivered = first(
            source, CONFIG(.transform = "Identity()", .channels = channels, .layout = layout), "x");
        cr_expect_arr_eq(delivered, values, sizeof values, "case %d", i);
        free(delivered);
        pinfeed_source_close(source);
    }
}

Test(deep, arrays_of_other_types_become_floats)
{
    static const struct {
        pinfeed_dtype dtype;
        union {
            int8_t i8[2];
            int16_t i16[2];
            uint32_t u32[2];
            double f64[2];
        } stored;
        float flipped[2];
    } cases[] = {
        {PINFEED_I8, {.i8 = {-128, 5}}, {5, -128}},
        {PINFEED_I16, {.i16 = {-1024, 3071}}, {3071, -1024}},
        {PINFEED_U32, {.u32 = {1U << 30, UINT32_MAX}}, {1, 0.25F}},
        {PINFEED_F64, {.f64 = {0.1, -7}}, {-7, 0.1F}},
    };
    for (size_t i = 0; i < PF_COUNT(cases); i++) {
        pinfeed_source *source =
            wrap(&cases[i].stored, cases[i].dtype, (int64_t[]){1, 1, 2, 1}, NULL);
        float *values = first(source, CONFIG(.transform = "RandomHorizontalFlip(1)"), "x");
        cr_expect_arr_eq(values, cases[i].flipped, sizeof cases[i].flipped, "case %zu", i);
        expect_refused(source, CONFIG(.transform = "Pad(1)", .dtype = PINFEED_U8), "--range");
        expect_refused(source, CONFIG(.transform = "Pad(1)", .dtype = PINFEED_U16), "--range");
        expect_refused(source, CONFIG(.transform = "Pad(1)", .channels = 4),
                       "with 1 channel, not 4");
        uint16_t *stretched = first(source, CONFIG(.range = "-9:-8", .dtype = PINFEED_U16), "x");
        cr_expect_eq(stretched[1], UINT16_MAX);
        free(values);
        free(stretched);
        pinfeed_source_close(source);
    }
}

Test(deep, an_array_that_could_be_images_joins_one_that_could_not)
{
    static const float values[] = {2, 4};
    const int64_t shape[] = {1, 1, 2, 1};
    pinfeed_scaling halving = {sizeof halving, .count = 1, .spread = (double[]){2}};
    pinfeed_source *parts[] = {wrap(values, PINFEED_F32, shape, NULL),
                               wrap(values, PINFEED_F32, shape, &halving)};
    pinfeed_source *both = pinfeed_source_concat(parts, 2, NULL);
    float *delivered = first(both, NULL, "x");
    cr_expect_arr_eq(delivered, ((float[]){2, 4, 1, 2}), 4 * sizeof(float));
    expect_refused(both, CONFIG(.transform = "Pad(1)"), "a recipe needs images");
    expect_refused(both, CONFIG(.range = "0:1"), "range: it is for images");
    free(delivered);
    pinfeed_source_close(both);
    pinfeed_source_close(parts[0]);
    pinfeed_source_close(parts[1]);
}
