/* The device's steps give the host's bytes. */
#include <stdio.h>

#include "tests/gpu/steps/batch.h"
#include "tests/gpu/suite.h"
#include "tests/workers/transform/harness.h"

#define CROP "RandomResizedCrop((29, 37)), RandomHorizontalFlip(), "
#define MIXING "RandomChoice([MixUp(0.2), CutMix(1.0)])"

static const pinfeed_dtype dtypes[] = {PINFEED_F32, PINFEED_F16, PINFEED_BF16, PINFEED_U8};
static const pf_tail_plan any_plan = {{.channels = 3, .dtype = PINFEED_F32}, .level_stages = 1};

static pf_device *device;

static void open_device(void)
{
    pinfeed_error err;
    start_on_gpu();
    device = pf_device_open(0, &err);
    cr_assert(device && pf_device_prepare_steps(device, &any_plan, &err), "%s", err.message);
}

static void close_device(void)
{
    pf_device_close(device);
    trainer_close();
}

TestSuite(steps, .init = open_device, .fini = close_device);

/* The first 12 have floats, and the next 4 u8. */
static pf_recipe_options form_number(int i)
{
    return (pf_recipe_options){i % 2 ? 1 : 3, dtypes[i / 4],
                               i / 2 % 2 ? PINFEED_NHWC : PINFEED_NCHW, pf_simd_best()};
}

Test(steps, pass_their_trial_in_every_form)
{
    for (int i = 0; i < 32; i++) {
        pinfeed_error err;
        pf_recipe_options form = form_number(i / 2);
        pf_tail_plan plan = {
            {.channels = form.channels, .dtype = form.dtype, .layout = form.layout}, i % 2};
        cr_assert(pf_device_prepare_steps(device, &plan, &err), "form %d: %s", i, err.message);
    }
}

Test(steps, do_all_of_the_resnet_recipe_after_its_resize)
{
    for (int i = 0; i < 12; i++) {
        step_counts counts = compare_steps(
            device, (step_case){CROP "TrivialAugmentWide(interpolation=bilinear), ToTensor(),"
                                     "Normalize([0.45], [0.22]), RandomErasing(0.3), " MIXING,
                                form_number(i), i, .rows = 40, .scratch_rows = 1 + i});
        cr_assert(counts.stages >= 20 && counts.erasures > 0);
        cr_assert_leq(counts.host_stages, 8, "only a shift that shows nothing stays on the host");
    }
}

Test(steps, do_all_of_timms_recipe_after_its_resize)
{
    step_case how = {"RandomResizedCropAndInterpolation(40, interpolation=random),"
                     "RandomHorizontalFlip(), RandAugment('rand-m9-mstd0.5-inc1'),"
                     "Normalize(imagenet), RandomErasing(probability=0.25, mode='pixel'),"
                     "Mixup(0.8, 1.0, mode='elem')",
                     RGB_OPTIONS, .rows = 101};
    step_counts counts = compare_steps(device, how);
    cr_assert(counts.stages > 50 && counts.erasures > 10 && counts.host_stages == 0);
}

Test(steps, do_the_resnet_recipe_at_its_own_size)
{
    step_counts counts = compare_steps(
        device, (step_case){"RandomResizedCrop(176), RandomHorizontalFlip(),"
                            "TrivialAugmentWide(interpolation=bilinear), Normalize(imagenet),"
                            "RandomErasing(0.1), " MIXING,
                            RGB_OPTIONS, .rows = 48, .scratch_rows = 48});
    cr_assert(counts.stages >= 36 && counts.host_stages == 0);
}

static const char *const on_levels[] = {
    "AutoAugment()",
    "AutoAugment('v0')",
    "ColorJitter(0.8, 0.8, 0.8, 0.5)",
    "GaussianBlur((9, 5), (0.3, 3))",
    "GaussianBlur(radius=(0.1, 9))",
    "Grayscale(3)",
    "RandAugment(3, 14, fill=40)",
    "RandAugment(interpolation=bicubic)",
    "RandAugment('rand-m9-n6-p1-mstd0.5-inc1')",
    "RandomAdjustSharpness(3, 0.9)",
    "RandomAffine(30, (0.2, 0.2), (0.5, 2), 20, interpolation=bilinear, fill=200)",
    "RandomAutocontrast(0.9)",
    "RandomEqualize(0.9)",
    "RandomErasing(0.9, value=77)",
    "RandomGrayscale(0.7)",
    "RandomInvert(0.9)",
    "RandomPerspective(0.7, 0.9)",
    "RandomPerspective(0.9, 0.9, nearest, 30)",
    "RandomPosterize(3, 0.9)",
    "RandomRotation((45, 45), interpolation=bilinear)", /* a diagonal lands on the border */
    "RandomRotation((90, 90), interpolation=bicubic)",
    "RandomRotation(180)",
    "RandomSolarize(100, 0.9)",
    "TrivialAugmentWide()",
};

Test(steps, do_each_operation_on_levels)
{
    for (size_t i = 0; i < PF_COUNT(on_levels); i++) {
        char recipe[256];
        snprintf(recipe, sizeof recipe, "RandomResizedCrop((45, 51)), %s, RandomVerticalFlip()",
                 on_levels[i]);
        step_case how = {recipe, RGB_OPTIONS, i, .rows = 16};
        step_counts counts = compare_steps(device, how);
        cr_assert(counts.stages >= 8 && counts.host_stages == 0, "%s", recipe);
        how.levels_on_host = true;
        cr_assert_eq(compare_steps(device, how).stages, 0, "%s", recipe);
    }
}

static const char *pick(pf_random *random, const char *const *from, size_t count)
{
    return from[pf_random_below(random, count)];
}

/* Crops and flips between the operations narrow and turn their views, and some operations are ones
 * that the device lacks. */
static void write_recipe(FILE *to, pf_random *random, bool floats)
{
    static const char *const between[] = {
        "RandomHorizontalFlip()",
        "RandomVerticalFlip()",
        "Pad(3, fill=9)",
        "Pad(2, padding_mode='reflect')",
        "Pad(-1)",
        "RandomAffine(0, scale=(0.5, 2))",
        "Grayscale()",
        "CenterCrop((24, 19))",
        "AugMix()",
    };
    static const char *const on_floats[] = {
        "RandomErasing(0.8)",
        "RandomErasing(0.8, value='random')",
        "RandomErasing(1, (0.2, 0.6), value='random')",
        "RandomErasing(probability=0.9, mode='pixel', max_count=3)",
        "RandomErasing(probability=0.9, mode='rand', max_count=3)",
        "RandomErasing(value=0.3), Normalize([0.1], [3])",
    };
    static const char *const mixings[] = {"",
                                          "CutMix()",
                                          "MixUp()",
                                          MIXING,
                                          "Mixup(0.8, 1.0)",
                                          "Mixup(0.8, 1.0, mode='elem')",
                                          "Mixup(0.8, 1.0, mode='pair')"};
    int width = 17 + (int)pf_random_below(random, 30);
    int height = 17 + (int)pf_random_below(random, 30);
    fprintf(to, "RandomResizedCrop((%d, %d)),", height, width);
    for (uint64_t left = pf_random_below(random, 6); left > 0; left--)
        fprintf(to, "%s,",
                pf_random_below(random, 3) ? pick(random, on_levels, PF_COUNT(on_levels))
                                           : pick(random, between, PF_COUNT(between)));
    if (pf_random_below(random, 4) == 0)
        fprintf(to, "RandomCrop((%d, %d), 2, True, 5, 'constant'),", height - 3, width + 1);
    if (floats)
        fputs("Normalize([0.4], [0.3]), RandomHorizontalFlip(),", to);
    for (uint64_t left = floats ? pf_random_below(random, 4) : 0; left > 0; left--)
        fprintf(to, "%s,", pick(random, on_floats, PF_COUNT(on_floats)));
    fputs(pick(random, mixings, floats ? PF_COUNT(mixings) : 2), to);
}

Test(steps, agree_with_the_host_on_seeded_recipes)
{
    const char *wanted = getenv("PINFEED_TEST_RECIPES");
    step_counts all = {0};
    for (int seed = 0; seed < (wanted ? atoi(wanted) : 160); seed++) {
        char recipe[1024];
        pf_random random = {seed};
        step_case how = {recipe, form_number(seed % 16), seed};
        FILE *text = fmemopen(recipe, sizeof recipe, "w");
        write_recipe(text, &random, how.options.dtype != PINFEED_U8);
        fclose(text);
        how.rows = 1 + (int)pf_random_below(&random, 12);
        how.scratch_rows = 1 + (int)pf_random_below(&random, 12);
        step_counts counts = compare_steps(device, how);
        all.stages += counts.stages;
        all.erasures += counts.erasures;
        all.host_stages += counts.host_stages;
    }
    cr_assert(all.stages > 400 && all.erasures > 400 && all.host_stages > 100,
              "%d stages, %d erasures, and %d stages on the host", all.stages, all.erasures,
              all.host_stages);
}

Test(steps, work_on_images_of_a_few_pixels)
{
    for (int i = 0; i < 16; i++) {
        char recipe[256];
        snprintf(recipe, sizeof recipe,
                 "RandomResizedCrop((%d, %d)), RandAugment(3, interpolation=bicubic),"
                 "Normalize([0.5], [0.2]), RandomErasing(1, value='random'), " MIXING,
                 1 + i / 4, 1 + i % 4);
        cr_assert_gt(compare_steps(device, (step_case){recipe, RGB_OPTIONS, i, 20}).stages, 0);
    }
}

Test(steps, leave_the_first_of_a_long_chain_on_the_host)
{
    step_counts counts = compare_steps(
        device, (step_case){CROP "RandAugment(40, 3)", RGB_OPTIONS, .rows = 6, .scratch_rows = 6});
    cr_assert(counts.stages == 6 * 12 && counts.host_stages > 0);
}

Test(steps, leave_a_wide_blur_on_the_host)
{
    step_case how = {"RandomResizedCrop(60), GaussianBlur(47, 20)", RGB_OPTIONS, .rows = 2};
    cr_assert_eq(compare_steps(device, how).stages, 2);
    how.recipe = "RandomResizedCrop(60), GaussianBlur((47, 49), 20)";
    cr_assert_eq(compare_steps(device, how).host_stages, 2);
}
