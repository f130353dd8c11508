#include <criterion/criterion.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "tests/support/photos.h"
#include "tests/workers/transform/harness.h"
#include "tests/workers/transform/reference.h"
#include "workers/base/random.h"

/* A seeded recipe, and what the plain reference makes of a seeded image with it. */
typedef struct trial {
    uint64_t key;
    pf_random random;
    test_blob pixels;
    pf_image image;
    char text[1024];
    int steps; /* that draw */
    plain_image expected;
    double level;     /* the most that one level of the source is worth now */
    double tolerance; /* in levels */
} trial;

static int between(trial *run, int low, int high)
{
    return low + (int)pf_random_below(&run->random, high - low + 1);
}

/* Appends a step, and returns what it draws for the image as it is now: the step is drawn alone, in
 * the same place of a recipe whose other steps do nothing. */
PINFEED_PRINTF(2) static pf_draw add_step(trial *run, const char *format, ...)
{
    size_t used = strlen(run->text);
    va_list args;
    va_start(args, format);
    vsnprintf(run->text + used, sizeof run->text - used, format, args);
    va_end(args);

    static const char idle[] = "RandomVerticalFlip(0)";
    char alone[1024] = "";
    for (int i = 0; i < run->steps; i++)
        memcpy(alone + i * strlen(idle), idle, sizeof idle);
    snprintf(alone + strlen(alone), sizeof alone / 2, "%s", run->text + used);
    run->steps++;
    return draw_text(alone, run->key, run->expected.width, run->expected.height, 1);
}

static pf_rect box_of(const pf_draw *draw)
{
    const pinfeed_geometry *box = &draw->geometry;
    return (pf_rect){(int)box->x, (int)box->y, (int)box->width, (int)box->height};
}

static void add_resize(trial *run, bool crop)
{
    static const char *const filters[] = {"bilinear", "bicubic", "nearest"};
    pf_filter filter = (pf_filter)between(run, 0, 2);
    bool antialias = between(run, 0, 2);
    int height = between(run, 1, 48);
    int width = between(run, 1, 80);
    pf_draw draw = add_step(run, "%s((%d, %d), interpolation=%s, antialias=%s), ",
                            crop ? "RandomResizedCrop" : "Resize", height, width, filters[filter],
                            antialias ? "True" : "False");
    run->expected = plain_crop(run->expected, box_of(&draw), PF_BORDER_CONSTANT, 0);
    run->expected = plain_resize(run->expected, width, height, filter, antialias);
    if (filter != PF_NEAREST && !run->expected.tensor)
        run->tolerance = 2;
}

static void add_crop(trial *run, bool centred)
{
    static const char *const borders[] = {"constant", "edge", "reflect", "symmetric"};
    pf_border border = centred ? PF_BORDER_CONSTANT : (pf_border)between(run, 0, 3);
    int fill = centred ? 0 : between(run, 0, 3);
    int height = between(run, 1, 48);
    int width = between(run, 1, 80);
    int padding = between(run, 0, 20);
    pf_draw draw = centred ? add_step(run, "CenterCrop((%d, %d)), ", height, width)
                           : add_step(run, "RandomCrop((%d, %d), %d, True, %d, '%s'), ", height,
                                      width, padding, fill, borders[border]);
    run->expected = plain_crop(run->expected, box_of(&draw), border, fill);
}

static void add_flip(trial *run, bool horizontal)
{
    pf_draw draw = add_step(run, "Random%sFlip(0.7), ", horizontal ? "Horizontal" : "Vertical");
    run->expected =
        plain_flip(run->expected, draw.geometry.flip_horizontal, draw.geometry.flip_vertical);
}

static void add_normalize(trial *run)
{
    size_t used = strlen(run->text);
    snprintf(run->text + used, sizeof run->text - used, "%s",
             run->expected.channels == 1 ? "Normalize(0.5, 0.25), "
                                         : "Normalize((0.5, 0.1, -1), (0.25, 2, -0.5)), ");
    run->level *= run->expected.tensor ? 4 : 4.0 / 255;
    run->expected =
        plain_normalize(run->expected, (double[]){0.5, 0.1, -1}, (double[]){0.25, 2, -0.5});
}

static void start_trial(trial *run, uint64_t seed)
{
    *run = (trial){.key = seed, .random = {pf_mix(seed)}, .level = 1};
    int width = between(run, 1, seed % 4 ? 90 : 500);
    int height = between(run, 1, seed % 8 == 1 ? 300 : 50);
    run->pixels = test_pixels(width, height, seed);
    run->image = pf_image_packed(run->pixels.data, width, height, seed % 5 ? 3 : 1, 3 * width);
    run->expected = plain_from(&run->image, seed % 7 ? 3 : 1);
    for (int count = between(run, 0, 5); count > 0; count--) {
        int choice = between(run, 0, 6);
        if (choice < 2)
            add_resize(run, choice % 2);
        else if (choice < 4)
            add_crop(run, choice % 2);
        else if (choice < 6)
            add_flip(run, choice % 2);
        else
            add_normalize(run);
    }
}

static void end_trial(trial *run)
{
    free(run->pixels.data);
    free(run->expected.values);
}

static test_blob run_trial(const trial *run, pf_recipe_options options, arrangement kind,
                           pf_destination out)
{
    options.channels = run->expected.channels;
    pf_recipe *recipe = must_parse(run->text, options);
    pf_draw draw = must_draw(recipe, run->key, run->image.width, run->image.height, 1);
    cr_assert(draw.width == run->expected.width && draw.height == run->expected.height);
    test_blob result = apply_guarded(recipe, &draw, options.channels, &run->image, kind, out);
    pf_recipe_free(recipe);
    return result;
}

static size_t count_values(const plain_image *image)
{
    return (size_t)image->width * image->height * image->channels;
}

Test(apply, any_recipe_equals_its_steps_done_plainly)
{
    for (int seed = 0; seed < 1500; seed++) {
        trial run;
        start_trial(&run, seed);
        test_blob got = run_trial(&run, RGB_OPTIONS, PACKED, (pf_destination){0});
        size_t count = count_values(&run.expected);
        double worst = 0, total = 0;
        for (size_t i = 0; i < count; i++) {
            double value = run.expected.tensor ? ((float *)got.data)[i] : (float)got.data[i];
            double error = fabs(value - run.expected.values[i]) / run.level;
            worst = fmax(worst, error);
            total += error;
        }
        cr_assert_leq(worst, run.tolerance + 0.01, "seed %d, %s: off by %g", seed, run.text, worst);
        cr_assert_leq(total, 0.3 * (double)count + run.tolerance, "seed %d, %s", seed, run.text);
        free(got.data);
        end_trial(&run);
    }
}

Test(apply, bytes_do_not_depend_on_simd_strides_or_streaming)
{
    static const pinfeed_dtype dtypes[] = {0, PINFEED_F16, PINFEED_BF16, PINFEED_F32};
    for (int seed = 0; seed < 500; seed++) {
        trial run;
        start_trial(&run, seed);
        pf_recipe_options scalar = {.dtype = dtypes[between(&run, 0, 3)],
                                    .layout = (pinfeed_layout)between(&run, 0, 1)};
        for (pf_recipe_options other = scalar; other.simd < PF_SIMD_COUNT; other.simd++) {
            if (!pf_simd_supported(other.simd))
                continue;
            arrangement kind = (arrangement)between(&run, 0, ARRANGEMENTS - 1);
            cr_assert(same_bytes(run_trial(&run, scalar, PACKED, (pf_destination){0}),
                                 run_trial(&run, other, kind, (pf_destination){.cold = true})),
                      "seed %d on %s: %s", seed, pf_simd_name(other.simd), run.text);
        }
        end_trial(&run);
    }
}

/* What a GPU does with the bytes before the map, or else a cast of f32 planes. */
static test_blob finish_by_hand(const trial *run, pf_recipe_options options, bool *by_map)
{
    int channels = options.channels = run->expected.channels;
    pf_recipe *recipe = must_parse(run->text, options);
    pf_pixel_map map = pf_recipe_map(recipe);
    *by_map = pf_recipe_ends_in_map(recipe);
    pf_recipe_free(recipe);

    test_blob start = run_trial(run, (pf_recipe_options){.dtype = PINFEED_F32}, PACKED,
                                (pf_destination){.before_map = *by_map});
    size_t count = count_values(&run->expected);
    size_t size = count * pinfeed_dtype_size(options.dtype);
    test_blob result = {malloc(size + PF_PADDING), size};
    for (size_t packed = 0; packed < count; packed++) {
        size_t c = packed % channels;
        size_t planar = c * (count / channels) + packed / channels;
        float value = *by_map ? pf_map_pixel(start.data[packed], map.scale[c], map.bias[c])
                              : ((float *)start.data)[planar];
        pf_store_float(result.data, options.layout == PINFEED_NHWC ? packed : planar, value,
                       options.dtype);
    }
    free(start.data);
    return result;
}

Test(apply, types_layouts_and_the_final_map_agree)
{
    enum { TRIALS = 400 };
    int mapped = 0;
    for (int seed = 0; seed < TRIALS; seed++) {
        trial run;
        start_trial(&run, seed);
        pf_recipe_options options = RGB_OPTIONS;
        options.dtype = (pinfeed_dtype)between(&run, PINFEED_F16, PINFEED_F32);
        options.layout = (pinfeed_layout)between(&run, 0, 1);
        bool by_map;
        cr_assert(same_bytes(finish_by_hand(&run, options, &by_map),
                             run_trial(&run, options, PACKED, (pf_destination){0})),
                  "seed %d: %s", seed, run.text);
        mapped += by_map;
        end_trial(&run);
    }
    cr_assert(mapped > TRIALS / 2 && mapped < TRIALS);
}

Test(apply, rows_longer_than_a_band_are_written_whole)
{
    enum { WIDTH = 5000, HEIGHT = 3 };
    pf_recipe_options options = RGB_OPTIONS;
    options.layout = PINFEED_NHWC;
    pf_recipe *recipe = must_parse(NULL, options);
    pf_draw draw = must_draw(recipe, 0, WIDTH, HEIGHT, 1);
    for (arrangement kind = 0; kind < ARRANGEMENTS; kind++) {
        test_blob pixels = test_pixels(WIDTH, HEIGHT, 1);
        pf_image image = pf_image_packed(pixels.data, WIDTH, HEIGHT, 3, 3 * WIDTH);
        cr_assert(
            same_bytes(apply_guarded(recipe, &draw, 3, &image, kind, (pf_destination){0}), pixels));
    }
    pf_recipe_free(recipe);
}

Test(apply, a_fused_crop_and_flip_change_no_byte_of_a_resize)
{
    test_blob whole = apply_text("Resize((60, 90), bicubic)", 1, 333, 251);
    test_blob part = apply_text(
        "Resize((60, 90), bicubic), CenterCrop(40), RandomHorizontalFlip(1)", 1, 333, 251);
    int wrong = 0;
    for (int i = 0; i < 3 * 40 * 40; i++)
        wrong += part.data[i] != whole.data[(i / 1600 * 60 + 10 + i / 40 % 40) * 90 + 64 - i % 40];
    cr_assert_eq(wrong, 0);
    free(whole.data);
    free(part.data);
}

Test(apply, negative_padding_cuts_before_any_is_added)
{
    cr_assert(
        same_bytes(apply_text("RandomCrop((9, 14), (-3, 0, 8, 0), padding_mode=reflect)", 0, 9, 9),
                   apply_text("RandomCrop((9, 6), (-3, 0, 0, 0)),"
                              "RandomCrop((9, 14), (0, 0, 8, 0), padding_mode=reflect)",
                              0, 9, 9)));
}

Test(apply, fills_are_in_the_units_of_their_place_in_the_recipe)
{
    static const struct {
        const char *text;
        float green;
    } cases[] = {
        {"RandomCrop(3, 1, fill=(0, 51, 0)), ToTensor()", 0.2F},
        {"CenterCrop(3), Normalize(0.5, 0.25)", -2},
        {"Normalize(imagenet), CenterCrop(3)", 0},
        {"ToTensor(), RandomCrop(3, 1, fill=7), Normalize(1, 2)", 3},
    };
    for (size_t i = 0; i < PF_COUNT(cases); i++) {
        test_blob got = apply_text(cases[i].text, 0, 1, 1);
        cr_assert_float_eq(((float *)got.data)[9], cases[i].green, 1e-7, "%s", cases[i].text);
        free(got.data);
    }
}

/* A change here changes every user's samples. */
Test(apply, pixels_are_pinned)
{
    static const struct {
        const char *text;
        uint64_t hash;
    } cases[] = {
        {"RandomResizedCrop(64), RandomHorizontalFlip(), Normalize(imagenet)", 0xd4b7c947c6c26af5},
        {"Resize(80, bicubic), CenterCrop(64)", 0xa9c8f7ae98022c8c},
        {"ToTensor(), Resize(33, bicubic)", 0x8068476e37944e85},
    };
    for (size_t i = 0; i < PF_COUNT(cases); i++) {
        pf_recipe *recipe = must_parse(cases[i].text, RGB_OPTIONS);
        pf_draw draw = must_draw(recipe, 5, 150, 100, 1);
        uint8_t noise[100 * 150 * 3];
        for (size_t at = 0; at < sizeof noise; at++)
            noise[at] = (uint8_t)pf_mix(at);
        pf_image image = pf_image_packed(noise, 150, 100, 3, 150 * 3);
        test_blob got = apply_guarded(recipe, &draw, 3, &image, PACKED, (pf_destination){0});
        uint64_t hash = 0;
        for (size_t at = 0; at < got.size; at++)
            hash = pf_subkey(hash, got.data[at]);
        cr_expect_eq(hash, cases[i].hash, "%s gives %#llx", cases[i].text,
                     (unsigned long long)hash);
        free(got.data);
        pf_recipe_free(recipe);
    }
}
