#include <criterion/criterion.h>

#include "tests/workers/transform/harness.h"
#include "workers/transform/device/tail.h"

#define CROP "RandomResizedCrop(32), "

static bool do_nothing(void *user, const pinfeed_canvas *canvas)
{
    (void)user, (void)canvas;
    return true;
}

/* A caller's transform with the name of one that the device has. */
static const pinfeed_custom_transform impostor = {
    .size = sizeof impostor, .name = "RandomInvert", .apply = do_nothing};

Test(tail_plan, names_the_step_that_the_device_lacks)
{
    static const struct {
        const char *recipe, *lacking, *host_step;
    } cases[] = {
        {"Resize(40), CenterCrop(32), Normalize(imagenet)", "", ""},
        {"Resize(40), ToTensor(), CenterCrop((32, 32))", "CenterCrop", ""},
        {"Resize((40, 40)), ToTensor(), CenterCrop(32)", "", ""},
        {CROP "RandAugment(), ToTensor(), RandomVerticalFlip(), RandomErasing(), MixUp()", "", ""},
        {CROP "ToTensor(), RandomApply([RandomErasing()]), CutMix()", "", ""},
        {"RandomChoice([RandomResizedCrop(32), Resize((32, 32))]), ColorJitter(1)", "", ""},
        {CROP "ToTensor(), RandomErasing(), RandomVerticalFlip()", "RandomVerticalFlip", ""},
        {CROP "ToTensor(), RandomRotation(9), RandomErasing()", "RandomRotation", ""},
        {"ToTensor(), RandomResizedCrop(32)", "RandomResizedCrop", ""},
        {"ResizeKeepRatio(40), RandomCropOrPad(36), CenterCropOrPad(32)", "", ""},
        {"Resize(64), " CROP, "", "RandomResizedCrop"},
        {"ColorJitter(1), " CROP, "", "ColorJitter"},
        {"RandomResizedCrop(40), RandomEqualize(), CenterCrop(32)", "", "RandomEqualize"},
        {CROP "AugMix(), RandomPerspective()", "", "AugMix"},
        {CROP "AutoAugment(), ToTensor(), RandomErasing(probability=1), Mixup()", "", ""},
        {CROP "Grayscale(1)", "", "Grayscale"},
        {CROP "RandomInvert(), ColorJitter(1)", "", "RandomInvert"},
        {CROP "RandAugment(13)", "", "RandAugment"},
    };
    pf_recipe_options options = {3, .customs = &impostor, .custom_count = 1};
    for (size_t i = 0; i < PF_COUNT(cases); i++) {
        pf_recipe *recipe = must_parse(cases[i].recipe, options);
        pf_tail_plan plan;
        const char *lacking = pf_plan_tails(recipe, 32, 32, true, &plan);
        cr_expect_str_eq(lacking ? lacking : "", cases[i].lacking, "%s", cases[i].recipe);
        cr_expect_str_eq(plan.host_step ? plan.host_step : "", cases[i].host_step, "%s",
                         cases[i].recipe);
        pf_recipe_free(recipe);
    }
}

Test(tail_plan, has_room_only_for_what_the_device_is_to_do)
{
    pf_recipe *recipe = must_parse(
        CROP "RandomHorizontalFlip(), RandAugment(), ToTensor(), RandomErasing()", RGB_OPTIONS);
    pf_tail_plan plan;
    cr_assert_null(pf_plan_tails(recipe, 32, 32, true, &plan));
    cr_assert(plan.level_stages == 2 && plan.erasures == 1 && plan.bytes % 8 == 0);
    cr_assert_null(pf_plan_tails(recipe, 32, 32, false, &plan));
    cr_assert(plan.level_stages == 0 && plan.erasures == 1 && plan.bytes <= 64);
    cr_assert_str_eq(plan.host_step, "RandAugment");
    pf_recipe_free(recipe);
}

Test(tail_plan, leaves_a_callers_transform_and_all_before_it_in_the_head)
{
    pf_recipe *recipe = must_parse(CROP "ColorJitter(1), RandomInvert(), RandomEqualize(1)",
                                   (pf_recipe_options){3, .customs = &impostor, .custom_count = 1});
    pf_tail_plan plan;
    cr_assert_null(pf_plan_tails(recipe, 32, 32, true, &plan));
    pf_draw draw = must_draw(recipe, 1, 100, 80, 1);
    pf_tail *tail = malloc(plan.bytes);
    pf_cut_tail(&plan, &draw, tail);
    cr_assert(draw.stage_count == 3 && tail->stage_count == 1);
    free(tail);
    pf_recipe_free(recipe);
}
