/* Transforms as a loader runs them: all of ours, and a caller's own. */
#include <stdio.h>

#include "tests/lib/expect.h"
#include "tests/lib/loading.h"
#include "tests/support/photos.h"
#include "tests/workers/transform/samples.h"
#include "workers/base/simd.h"
#include "workers/base/size.h"

TestSuite(transforms, .timeout = 300);

enum { COUNT = 10, EPOCHS = 2 };

/* Adds its first argument to the left half, and writes the key's low byte at the top left. */
static bool brighten(void *user, const pinfeed_canvas *canvas)
{
    (void)user;
    int row = canvas->width * canvas->channels;
    for (int i = 0; i < row * canvas->height; i++)
        canvas->pixels[i] += i % row < row / 2 ? (uint8_t)canvas->arguments[0] : 0;
    canvas->pixels[0] = (uint8_t)canvas->key;
    return true;
}

static const pinfeed_custom_transform brighter = {sizeof brighter, "Brighten", brighten};

static void expect_same_bytes(pinfeed_source *source, const char *recipe, size_t variant)
{
    static const pinfeed_dtype dtypes[] = {PINFEED_DTYPE_DEFAULT, PINFEED_F16, PINFEED_BF16};
    pinfeed_config config =
        *CONFIG(.batch_size = 4, .shuffle = true, .transform = recipe, .dtype = dtypes[variant % 3],
                .layout = variant % 2, .custom_transforms = &brighter, .custom_transform_count = 1,
                .threads = 1, .simd = "scalar", .seek_cache = PINFEED_OFF);
    uint64_t expected = digest_run(source, &config, EPOCHS);
    for (int run = 0; run < 2 * PF_SIMD_COUNT; run++) {
        if (!pf_simd_supported(run / 2))
            continue;
        config.simd = pf_simd_name(run / 2);
        config.threads = 1 + run % 3;
        config.seek_cache = 0;
        config.cache = run % 2 ? 16 * PF_MIB : 0;
        cr_expect_eq(digest_run(source, &config, EPOCHS), expected, "%s: %s, %d threads, cache %d",
                     recipe, config.simd, config.threads, run % 2);
    }
}

Test(transforms, each_gives_the_same_bytes_for_any_simd_threads_and_caches)
{
    pinfeed_source *source = must_open_folder(test_folder("photos", COUNT, 3, 40, 200));
    for (size_t i = 0; i < PF_COUNT(sample_steps); i++) {
        char recipe[400];
        snprintf(recipe, sizeof recipe, "RandomResizedCrop((37, 70)), %s", sample_steps[i]);
        expect_same_bytes(source, recipe, i);
        /* First, it reads the decoder's or the cache's own pixels, and only a part is wanted. */
        snprintf(recipe, sizeof recipe, "%s, RandomHorizontalFlip(), CenterCrop(35)",
                 sample_steps[i]);
        if (!strstr(recipe, "Mix"))
            expect_same_bytes(source, recipe, i + 1);
    }
    expect_same_bytes(source, "Brighten(9), RandomResizedCrop(20)", 0);
    pinfeed_source_close(source);
}

Test(transforms, a_custom_one_sees_the_whole_image_and_has_a_key_for_each_sample)
{
    enum { SIDE = 12, ROW = 3 * SIDE, IMAGE = SIDE * ROW };
    pinfeed_source *source = must_open_folder(test_folder("photos", COUNT, 3, 20, 40));
    pinfeed_config config = *CONFIG(.transform = "Resize((12, 12))", .layout = PINFEED_NHWC,
                                    .custom_transforms = &brighter, .custom_transform_count = 1);
    pinfeed_loader *plain = must_open(source, &config);
    config.transform = "Resize((12, 12)), Brighten([7, 1], 2), Pad((0, 0, -2, 0)), "
                       "RandomVerticalFlip(1)";
    pinfeed_loader *changed = must_open(source, &config);
    pinfeed_batch *before = must_get(plain), *after = must_get(changed);
    const uint8_t *in = pinfeed_field(before, "image")->data;
    const uint8_t *out = pinfeed_field(after, "image")->data;
    int wrong = 0, keys = 0;
    bool seen[256] = {0};
    for (int i = 0; i < COUNT * SIDE * (ROW - 6); i++) {
        int x = i % (ROW - 6), y = SIDE - 1 - i / (ROW - 6) % SIDE, image = i / (ROW - 6) / SIDE;
        if (x || y) {
            wrong += out[i] != (uint8_t)(in[image * IMAGE + y * ROW + x] + (x < ROW / 2 ? 7 : 0));
        } else {
            keys += !seen[out[i]];
            seen[out[i]] = true;
        }
    }
    cr_expect(wrong == 0 && keys > COUNT / 2, "%d wrong, %d keys", wrong, keys);
    pinfeed_release(before, NULL);
    pinfeed_release(after, NULL);
    pinfeed_close(plain);
    pinfeed_close(changed);
    pinfeed_source_close(source);
}

static bool refuse(void *user, const pinfeed_canvas *canvas)
{
    cr_expect_str_eq(user, "user");
    cr_expect(canvas->argument_count == 3 && canvas->arguments[2] == -0.5);
    return false;
}

Test(transforms, a_custom_one_may_take_our_name_and_may_fail)
{
    pinfeed_source *source = must_open_folder(test_folder("photos", COUNT, 3, 20, 40));
    char name[] = "Pad";
    pinfeed_custom_transform customs[] = {brighter,
                                          {sizeof *customs, name, refuse, (char[]){"user"}}};
    pinfeed_loader *loader =
        must_open(source, CONFIG(.transform = "Pad((1, 2), -1/2), CenterCrop(8)",
                                 .custom_transforms = customs, .custom_transform_count = 2));
    name[0] = 'X';
    memset(customs, 0, sizeof customs);
    pinfeed_batch *batch;
    pinfeed_error err;
    pinfeed_next(loader, NULL, &batch, &err);
    expect_error(&err, PINFEED_ERROR_CALLBACK, ": the transform Pad failed");
    cr_expect_eq(err.index, 0);
    pinfeed_close(loader);
    pinfeed_source_close(source);
}

Test(transforms, a_bad_custom_one_is_refused)
{
    pinfeed_source *source = must_open_folder(test_folder("photos", 1, 1, 20, 40));
    const struct {
        pinfeed_custom_transform second;
        const char *recipe, *words;
    } cases[] = {
        {{8, "A", brighten}, "", "custom_transforms[1]: set size"},
        {{sizeof brighter, NULL, brighten}, "", "C identifier"},
        {{sizeof brighter, "a.b", brighten}, "", "C identifier"},
        {{sizeof brighter, "Compose", brighten}, "", "C identifier"},
        {{sizeof brighter, "A"}, "", "apply is NULL"},
        {brighter, "", "the same name"},
        {{sizeof brighter, "A", brighten}, "Brigten(1)", "the nearest is Brighten"},
        {{sizeof brighter, "A", brighten}, "ToTensor(), A", "before ToTensor"},
        {{sizeof brighter, "A", brighten}, "A(1, True)", "argument 2 is True"},
        {{sizeof brighter, "A", brighten}, "A([1] * 32, 1)", "at most 32 in all"},
    };
    for (size_t i = 0; i < PF_COUNT(cases); i++) {
        pinfeed_custom_transform customs[] = {brighter, cases[i].second};
        pinfeed_error err;
        cr_assert_null(
            pinfeed_open(source,
                         CONFIG(.transform = cases[i].recipe, .custom_transforms = customs,
                                .custom_transform_count = 2),
                         &err));
        expect_error(&err, PINFEED_ERROR_USAGE, cases[i].words);
    }
    pinfeed_source_close(source);
}
