#include <criterion/criterion.h>
#include <locale.h>
#include <stdlib.h>

#include "tests/workers/transform/harness.h"

static void expect_same_meaning(const char *text, const char *plain)
{
    for (int key = 0; key < 6; key++)
        cr_assert(same_bytes(apply_text(text, key, 40, 30), apply_text(plain, key, 40, 30)),
                  "%s\nis not\n%s", text, plain);
}

static void expect_error(const char *text, pf_recipe_options options, const char *part)
{
    pinfeed_error err;
    cr_assert_null(pf_recipe_parse(text, &options, &err), "%s", text);
    cr_assert_eq(err.status, PINFEED_ERROR_USAGE);
    cr_expect(strstr(err.message, part), "%s gives: %s", text, err.message);
}

static const char training[] = "RandomResizedCrop(16), RandomHorizontalFlip(), Normalize(imagenet)";

Test(recipe, takes_what_torchvision_prints)
{
    expect_same_meaning("Compose(\n"
                        "    RandomResizedCrop(size=(16, 16), scale=(0.08, 1.0), ratio=(0.75, "
                        "1.3333), interpolation=bilinear, antialias=True)\n"
                        "    RandomHorizontalFlip(p=0.5)\n"
                        "    ToTensor()\n"
                        "    Normalize(mean=tensor([0.4850, 0.4560, 0.4060]), std=[0.229, 0.224, "
                        "0.225])\n"
                        ")",
                        training);
    expect_same_meaning("Compose(\n"
                        "      Resize(size=[20], interpolation=InterpolationMode.BICUBIC)\n"
                        "      Resize(interpolation=nearest-exact, max_size=9, antialias=True)\n"
                        "      Normalize(mean=[tensor(0.5000)], std=[0.25], inplace=False)\n"
                        ")",
                        "Resize(20, bicubic), Resize((6, 9), nearest), Normalize(0.5, 0.25)");
}

Test(recipe, knows_that_v2_prints_padding_in_another_order)
{
    expect_same_meaning("RandomCrop(size=(32, 32), padding=[1, 1, 6, 6], pad_if_needed=False, "
                        "fill=0, padding_mode=constant)",
                        "RandomCrop(32, (1, 6))");
    expect_same_meaning("RandomCrop(size=(32, 32), padding=[1, 6, 1, 6], pad_if_needed=False, "
                        "fill=0, padding_mode='constant')",
                        "RandomCrop(32, (1, 6))");
}

Test(recipe, takes_what_people_type)
{
    static const char *const pairs[][2] = {
        {"train = transforms.Compose([  # as in the paper (section 3)\r\n"
         "    transforms.RandomResizedCrop([16, 16], (8e-2, 1), ratio=(3. / 4., 4/3),),\r\n"
         "    torchvision.transforms.v2.RandomHorizontalFlip(.5),\r\n"
         "    T.ToTensor(),\r\n"
         "    T.Normalize(std=np.array([0.229, 0.224, 0.225]), mean=(0.485, 0.456, 0.406)),\r\n"
         "])",
         training},
        {"Compose(transforms=[Compose([RandomResizedCrop(16), RandomHorizontalFlip])]),"
         "Normalize('ImageNet')",
         training},
        {"RandomResizedCrop(16) ToTensor() RandomHorizontalFlip() Normalize(imagenet)", training},
        {"Resize((9), Image.BICUBIC, None)", "Resize(9, bicubic)"},
        {"Resize((9,), 3)", "Resize(9, bicubic)"},
        {"Resize(3 * 3, interpolation=\"bicubic\", antialias=False)", "Resize(9, bicubic)"},
        {"Resize(9, 0)", "Resize(9, T.InterpolationMode.NEAREST)"},
        {"Resize(9, 2)", "Resize(9)"},
        {"Normalize([0.5] * 3, (127.5 / 255,))", "Normalize(0.5, 0.5)"},
        {"Normalize(-1, +2), Normalize(0, 2)", "Normalize(-1, 4)"},
        {"RandomCrop(9, padding=None, fill=None)", "RandomCrop(9)"},
        {" \n", NULL},
        {"Compose([])", NULL},
    };
    for (size_t i = 0; i < PF_COUNT(pairs); i++)
        expect_same_meaning(pairs[i][0], pairs[i][1]);
}

Test(recipe, reads_points_where_the_locale_has_commas)
{
    if (!setlocale(LC_ALL, "de_DE.UTF-8") && !setlocale(LC_ALL, "fr_FR.UTF-8"))
        cr_skip_test("no locale with decimal commas is installed");
    expect_same_meaning("Normalize((0.5,0.25,1.5), 2.5)", "Normalize((1/2, 1/4, 3/2), 5/2)");
}

Test(recipe, errors_give_the_column_the_cause_and_the_nearest_name)
{
    static const char *const cases[][2] = {
        {"ToTensor(), T.RandomResizeCrop(224)",
         "transform: column 15: unknown transform \"RandomResizeCrop\"; the nearest is "
         "RandomResizedCrop"},
        {"Compose([\n  Resize(9),\n  centercrop(9)])",
         "line 3, column 3: unknown transform \"centercrop\"; the nearest is CenterCrop"},
        {"RandomCrop(9, pading=4)",
         "column 15: RandomCrop has no argument \"pading\"; the nearest is padding"},
        {"Resize(9, bicubik)", "column 11: Resize: interpolation is bicubik, but must be nearest, "
                               "nearest-exact, bilinear or bicubic; the nearest is bicubic"},
        {"RandomCrop(9, padding_mode='reflekt')", "the nearest is reflect"},
        {"Resize(224, 224)", "a pair of numbers goes in brackets"},
        {"Resize(9, 1)", "Pillow numbers 0, 2 and 3"},
        {"CenterCrop()", "column 1: CenterCrop needs size"},
        {"CenterCrop(0)", "column 12: CenterCrop: size is 0, but must be a whole number from 1"},
        {"CenterCrop(2.5)", "size is 2.5"},
        {"CenterCrop(1e30)", "size is 1e30"},
        {"CenterCrop((1, 2, 3))", "size is (1, 2, 3)"},
        {"CenterCrop(60000)", "at most 268435456 pixels"},
        {"CenterCrop(9, 9)", "column 15: CenterCrop takes at most 1 argument"},
        {"CenterCrop(9, size=9)", "size is given twice"},
        {"Resize(size=9, 3)", "a positional argument cannot follow a keyword"},
        {"Resize(9, max_size=9)", "from 10 to"},
        {"Resize((9, 9), max_size=20)", "None when size gives both sides"},
        {"Resize(9, antialias=maybe)", "True or False"},
        {"CenterCrop((1, 99)), Resize(2, max_size=3)", "too thin"},
        {"CenterCrop(8), RandomCrop(11, 1)", "at most (10, 10)"},
        {"RandomCrop(9, (1, 2, 3))", "1, 2 or 4 whole numbers"},
        {"RandomCrop(9, fill=256)", "from 0 to 255"},
        {"RandomResizedCrop(9, (1, 0.5))", "0 <= low <= high"},
        {"RandomResizedCrop(9, ratio=(0, 1))", "above 0"},
        {"RandomVerticalFlip(50)", "from 0 to 1"},
        {"ToTensor(1)", "takes no arguments"},
        {"Normalize(0.5)", "Normalize needs std"},
        {"Normalize((1, 2), 1)", "one for each of 3 channels"},
        {"Normalize(0, (1, 0, 1))", "other than 0"},
        {"Normalize(0, 1e-300)", "out of f32's range"},
        {"Normalize(cifar)", "the word imagenet"},
        {"Normalize(imagenet, 1)", "left out"},
        {"Normalize(1/0, 1)", "column 11: 1/0 is not a finite number"},
        {"Normalize((1, 1e999), 1)", "1e999 is not a finite number"},
        {"Normalize([1] * 1e9, 1)", "more than 32 numbers"},
        {"Normalize((a, 1), 1)", "expected a number, not \"a\""},
        {"Resize(9", "column 9: expected \",\" or \")\", but the recipe ends"},
        {"Compose([Resize(9)", "expected \"]\", but the recipe ends"},
        {"Resize(9))", "column 10: expected a transform, not \")\""},
        {"Resize(9, 'bicubic)", "never closed"},
        {"Resize(9, '\xc3\xa9') \x1b", "\xc3\xa9"},
        {"Resize(9) \x1b", "\\x1b"},
        {"Resize(((((((((((((((((((((9", "nested too deeply"},
        {"[[[[[[[[[[[[[[[[[[[[", "nested too deeply"},
    };
    for (size_t i = 0; i < PF_COUNT(cases); i++)
        expect_error(cases[i][0], RGB_OPTIONS, cases[i][1]);
}

Test(recipe, options_must_suit_it)
{
    expect_error(training, (pf_recipe_options){.channels = 1}, "the images have one channel");
    expect_error(training, (pf_recipe_options){3, PINFEED_U8}, "u8 cannot hold");
    expect_error(NULL, (pf_recipe_options){3, PINFEED_I64}, "not i64");
    expect_error(NULL, (pf_recipe_options){.channels = 4}, "not 4");
}

Test(recipe, its_text_has_a_limit)
{
    static char text[PF_MAX_RECIPE_BYTES + 2] = "CenterCrop(4)";
    size_t length = strlen(text);
    memset(text + length, ' ', PF_MAX_RECIPE_BYTES + 1 - length);
    expect_error(text, RGB_OPTIONS, "at most 65536 bytes");
    text[PF_MAX_RECIPE_BYTES] = '\0';
    test_blob got = apply_text(text, 0, 8, 8);
    cr_assert_eq(got.size, (size_t)4 * 4 * 3);
    free(got.data);
}

Test(recipe, the_longest_one_runs_and_a_longer_one_is_refused)
{
    static const char step[] = "RandomCrop(8, 1, padding_mode=edge)";
    size_t length = strlen(step);
    char text[sizeof step * (PF_MAX_STAGES + 1)];
    for (size_t i = 0; i <= PF_MAX_STAGES; i++)
        memcpy(text + i * length, step, sizeof step);
    expect_error(text, RGB_OPTIONS, "at most 64 operations");
    test_blob got = apply_text(text + length, 0, 8, 8);
    cr_assert_eq(got.size, (size_t)8 * 8 * 3);
    free(got.data);
}

Test(recipe, tells_its_type_its_size_and_whether_it_ends_in_a_map)
{
    static const struct {
        const char *text;
        pinfeed_dtype dtype;
        int width, height; /* 0 if not fixed */
        bool final_map;
    } cases[] = {
        {NULL, PINFEED_U8, 0, 0, false},
        {"Resize(256)", PINFEED_U8, 0, 0, false},
        {"Resize((3, 4)), ToTensor()", PINFEED_F32, 4, 3, true},
        {"CenterCrop((10, 25)), Resize(4)", PINFEED_U8, 10, 4, false},
        {training, PINFEED_F32, 16, 16, true},
        {"Normalize(imagenet), RandomCrop(8), RandomVerticalFlip()", PINFEED_F32, 8, 8, true},
        {"Resize((9, 9)), Normalize(imagenet), CenterCrop(8)", PINFEED_F32, 8, 8, true},
        {"Normalize(imagenet), CenterCrop(8)", PINFEED_F32, 8, 8, false},
        {"Normalize(imagenet), RandomCrop(8, 1)", PINFEED_F32, 8, 8, false},
        {"ToTensor(), Resize(8)", PINFEED_F32, 0, 0, false},
    };
    for (size_t i = 0; i < PF_COUNT(cases); i++) {
        pf_recipe *recipe = must_parse(cases[i].text, RGB_OPTIONS);
        int width = 0, height = 0;
        pf_pixel_map map;
        cr_expect_eq(pf_recipe_dtype(recipe), cases[i].dtype, "case %zu", i);
        cr_expect_eq(pf_recipe_fixed_size(recipe, &width, &height), cases[i].width != 0);
        cr_expect(width == cases[i].width && height == cases[i].height, "case %zu", i);
        cr_expect_eq(pf_recipe_final_map(recipe, &map), cases[i].final_map, "case %zu", i);
        pf_recipe_free(recipe);
    }
}
