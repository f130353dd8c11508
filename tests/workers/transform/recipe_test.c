#include <criterion/criterion.h>
#include <locale.h>
#include <stdio.h>
#include <stdlib.h>

#include "tests/workers/transform/harness.h"
#include "tests/workers/transform/samples.h"
#include "workers/transform/parse/catalog.h"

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
    expect_same_meaning("Sequential(\n"
                        "  (0): CenterCrop(size=(9, 9))\n"
                        "  (1): Normalize(mean=[0.5  0.25 1.  ], std=tensor([1., 2., 3.], "
                        "device='cuda:0', dtype=torch.float64))\n"
                        ")",
                        "CenterCrop(9), Normalize((0.5, 0.25, 1), (1, 2, 3))");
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

Test(recipe, refuses_a_printed_form_that_has_lost_an_argument)
{
    /* What is printed but for its last bracket, what the error says to add, and that as typed. */
    static const char *const cases[][3] = {
        {"Pad(padding=2, padding_mode=constant", "fill=0", "Pad(2)"},
        {"RandomCrop(size=(9, 9), padding=[1, 1, 2, 2], pad_if_needed=False, padding_mode=constant",
         "fill=0", "RandomCrop(9, (1, 2))"},
        {"RandomCrop(size=(50, 50), pad_if_needed=True, padding_mode=constant", "fill=0",
         "RandomCrop(50, pad_if_needed=True)"},
        {"RandomCrop(size=(9, 9), padding=4", "padding_mode='constant'", "RandomCrop(9, 4)"},
        {"RandomRotation(degrees=[-9.0, 9.0], interpolation=InterpolationMode.NEAREST, "
         "expand=False",
         "fill=0", "RandomRotation(9)"},
        {"RandomAffine(degrees=[-9.0, 9.0], interpolation=2", "fill=0",
         "RandomAffine(9, interpolation=bilinear)"},
        {"ToImage() ToDtype(scale=True", "dtype=torch.float32", "ToTensor()"},
        {"ToTensor() Resize(size=[9], interpolation=bilinear", "antialias=False",
         "ToTensor(), Resize(9, antialias=None)"},
        {"ToImage() Resize(size=[9], interpolation=bilinear", "antialias=True", "Resize(9)"},
    };
    for (size_t i = 0; i < PF_COUNT(cases); i++) {
        char text[256];
        snprintf(text, sizeof text, "%s)", cases[i][0]);
        expect_error(text, RGB_OPTIONS, cases[i][1]);
        snprintf(text, sizeof text, "%s, %s)", cases[i][0], cases[i][1]);
        expect_same_meaning(text, cases[i][2]);
    }
    expect_error("ConvertImageDtype()", RGB_OPTIONS, "dtype=torch.float32");
}

Test(recipe, takes_what_only_resembles_such_a_form_or_loses_nothing_by_it)
{
    static const char *const pairs[][2] = {
        {"Pad(padding=2, padding_mode='constant')", "Pad(2)"},
        {"Pad(2, padding_mode=constant)", "Pad(2)"},
        {"Pad(padding=2, padding_mode=edge)", "Pad(2, 0, edge)"},
        {"RandomCrop(size=(9, 9), pad_if_needed=False, padding_mode=constant)", "RandomCrop(9)"},
        {"RandomCrop(size=(9, 9), padding=None)", "RandomCrop(9)"},
        {"RandomCrop(size=9, padding=4)", "RandomCrop((9, 9), padding=4)"},
        {"transforms.RandomCrop(size=(9, 9), padding=4)", "RandomCrop(9, 4)"},
        {"RandomAffine(degrees=[-9.0, 9.0])", "RandomAffine(9)"},
        {"RandomAffine(degrees=[-9, 9], interpolation=nearest)", "RandomAffine(9)"},
        {"ToTensor(), Resize(size=9, interpolation=bilinear)", "ToTensor(), Resize(9)"},
        {"ToImage(), ToPILImage(), Resize(9, antialias=False)", "Resize(9)"},
    };
    for (size_t i = 0; i < PF_COUNT(pairs); i++)
        expect_same_meaning(pairs[i][0], pairs[i][1]);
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
        {"Normalize(torch.tensor([0.25]) * 3, np.array([51, 102, 255]) / 255)",
         "Normalize(0.75, (0.2, 0.4, 1))"},
        {"Normalize(-1, +2), Normalize(0, 2)", "Normalize(-1, 4)"},
        {"RandomCrop(9, padding=None, fill=None)", "RandomCrop(9)"},
        {" \n", NULL},
        {"Compose([])", NULL},
    };
    for (size_t i = 0; i < PF_COUNT(pairs); i++)
        expect_same_meaning(pairs[i][0], pairs[i][1]);
}

Test(recipe, takes_groups_as_typed_and_as_printed)
{
    static const char apply[] = "RandomApply([Pad(1), RandomHorizontalFlip(1)], 0.4)";
    static const char choice[] = "RandomChoice([Pad(1), [Pad(2), RandomApply([Pad(3)])]], [1, 3])";
    static const char *const pairs[][2] = {
        {"T.RandomApply(p=0.4, transforms=(Pad(1), RandomHorizontalFlip(1),))", apply},
        {"RandomApply(torch.nn.ModuleList([Pad(1), RandomHorizontalFlip(1)]), p=.4)", apply},
        {"RandomApply(\n p=0.4\n Pad(padding=1, fill=0, padding_mode=constant)\n"
         " RandomHorizontalFlip(p=1)\n)",
         apply},
        {"RandomApply(p=0.4\n Pad(1)\n RandomHorizontalFlip(p=1)\n (transforms): ModuleList(\n"
         "  (0): Pad(1)\n  (1): RandomHorizontalFlip(p=1)\n )\n)",
         apply},
        {"RandomChoice(\n Pad(1)\n Compose(\n Pad(2)\n RandomApply(\n p=0.5\n Pad(3)\n)\n)\n)"
         "(p=[1, 3])",
         choice},
        {"RandomChoice(\n transforms=[Pad(1), Compose(\n Pad(2)\n RandomApply(  Pad(3), p=0.5)\n"
         ")], p=[0.25, 0.75]\n)",
         choice},
        {"RandomChoice(\n Pad(1)\n Pad(2)\n)(p=None)", "RandomChoice([Pad(1), Pad(2)], [2] * 2)"},
        {"RandomApply([Pad(1)], 0)", NULL},
        {"RandomApply([Pad(1)], 1)", "Pad(1)"},
        {"RandomChoice([Pad(1), Pad(2), Identity()], [0, 1, 0]), Pad(3)", "Pad(5)"},
    };
    for (size_t i = 0; i < PF_COUNT(pairs); i++)
        expect_same_meaning(pairs[i][0], pairs[i][1]);
}

Test(recipe, takes_the_conversions_of_v2)
{
    static const char *const pairs[][2] = {
        {"ToImage(), ToDtype(torch.uint8, scale=True), Resize(9), ToDtype(torch.float32, "
         "scale=True), ToPureTensor()",
         "Resize(9), ToTensor()"},
        {"ToPILImage(), PILToTensor(), ConvertImageDtype(torch.float)", "ToTensor()"},
        {"PILToTensor()", NULL},
        {"ToDtype(torch.float32)", "Normalize(0, 1 / 255)"},
        {"ToTensor(), ToDtype(torch.float32)", "ToTensor()"},
    };
    for (size_t i = 0; i < PF_COUNT(pairs); i++)
        expect_same_meaning(pairs[i][0], pairs[i][1]);
}

Test(recipe, pads_as_a_crop_would)
{
    expect_same_meaning("Pad((1, 2, 3, 4), (5, 6, 7))",
                        "RandomCrop((36, 44), (1, 2, 3, 4), fill=(5, 6, 7))");
    expect_same_meaning("ToTensor(), Pad([-2, 9], padding_mode='reflect')",
                        "ToTensor(), RandomCrop((48, 36), [-2, 9], padding_mode='reflect')");
}

static uint64_t digest_of(const char *text)
{
    pf_recipe *recipe = must_parse(text, RGB_OPTIONS);
    uint64_t digest = pf_recipe_digest(recipe);
    pf_recipe_free(recipe);
    return digest;
}

Test(recipe, its_digest_follows_the_meaning)
{
    cr_expect_eq(digest_of(training),
                 digest_of("Compose([T.RandomResizedCrop((16, 16), scale=[0.08, 1]), "
                           "RandomHorizontalFlip(p=.5), ToTensor(), Normalize(imagenet)])"));
    static const char *const different[] = {
        "",
        "ToTensor()",
        "Normalize(0, 2)",
        "Pad(1)",
        "Pad(2)",
        "Pad(1), ToTensor()",
        "ToTensor(), Pad(1)",
        "RandomApply([Pad(1)]), Pad(1)",
        "RandomApply([Pad(1), Pad(1)])",
        "RandomApply([Pad(1), Pad(1)], 0.4)",
        "MixUp()",
        "MixUp(num_classes=2)",
        "CutMix()",
    };
    for (size_t i = 0; i < PF_COUNT(different); i++) {
        for (size_t j = 0; j < i; j++)
            cr_expect_neq(digest_of(different[i]), digest_of(different[j]), "%s", different[i]);
    }
}

static void expect_digest(size_t samples, uint64_t expected)
{
    uint64_t digest = 0;
    for (size_t i = 0; i < samples; i++)
        digest = pf_subkey(digest, digest_of(sample_steps[i]));
    cr_expect_eq(digest, expected, "0x%016llx", (unsigned long long)digest);
}

Test(recipe, its_digest_is_the_one_that_stored_states_hold)
{
    expect_digest(20, UINT64_C(0xa2d3064c8aa39415)); /* those of 0.1.0 */
    expect_digest(PF_COUNT(sample_steps), UINT64_C(0x5b11ba7bc93de49d));
}

Test(recipe, the_samples_use_every_transform)
{
    for (const pf_transform *const *const *list = pf_catalog; *list; list++) {
        for (const pf_transform *const *entry = *list; *entry; entry++) {
            bool used = strcmp((*entry)->name, "RandomIoUCrop") == 0; /* it needs boxes */
            used |= *entry == &pf_bucket;                             /* and this buckets */
            for (size_t i = 0; i < PF_COUNT(sample_steps); i++)
                used |= strstr(sample_steps[i], (*entry)->name) != NULL;
            cr_expect(used, "%s", (*entry)->name);
        }
    }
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
                               "nearest-exact, bilinear, bicubic, lanczos, box, hamming or "
                               "random; the nearest is bicubic"},
        {"RandomCrop(9, padding_mode='reflekt')", "the nearest is reflect"},
        {"Resize(224, 224)", "a pair of numbers goes in brackets"},
        {"Resize(9, 6)", "Pillow's number for it, from 0 to 5"},
        {"CenterCrop()", "column 1: CenterCrop needs size"},
        {"CenterCrop(0)", "column 12: CenterCrop: size is 0, but must be a whole number from 1"},
        {"CenterCrop(2.5)", "size is 2.5"},
        {"CenterCrop(1e30)", "size is 1e30"},
        {"CenterCrop((1, 2, 3))", "size is (1, 2, 3)"},
        {"CenterCrop(60000)", "at most 268435456 pixels"},
        {"CenterCrop(9, 9)", "a pair of numbers goes in brackets"},
        {"Grayscale(1, 9)", "column 14: Grayscale takes at most 1 argument"},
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
        {"Normalize(array([1, 1e300, 1]) * 1e300, 1)", "is not a finite number"},
        {"Pad([8 - 4])", "expected \",\" or \"]\""},
        {"Pad(1, fill={Mask: 255})", "column 13: a recipe has no dictionaries"},
        {"Resize(9, random)", "one filter, such as bilinear"},
        {"ToTensor(), Resize(9, lanczos, antialias=False)", "True with this interpolation"},
        {"RandAugment('m9')", "such as 'rand-m9-mstd0.5-inc1'"},
        {"RandAugment('rand-m9-w0')", "without \"w0\"; its parts are m, n"},
        {"RandAugment('rand-n1.5')", "n is a whole number from 0 to 64"},
        {"RandAugment('rand-m9x')", "m is a number from 0 to 1000"},
        {"RandAugment('rand-mstdinf')", "uniform with mstd101"},
        {"RandAugment('rand-n15-t3aw')", "n is at most 14"},
        {"RandAugment('rand-n33', nearest)", "at most 64 operations"},
        {"RandAugment(interpolation=random)", "nearest, bilinear or bicubic"},
        {"AutoAugment('v0-m9')", "the policy, and mstd"},
        {"RandomErasing(mode=pixel)", "move the step after Normalize"},
        {"GaussianBlur(radius=129)", "from 0 to 128"},
        {"Mixup(0)", "above 0, unless cutmix_alpha is"},
        {"RandomApply([Mixup()])", "cannot hold timm's Mixup"},
        {"Normalize([1] * 1e9, 1)", "more than 64 numbers"},
        {"Normalize((a, 1), 1)", "expected a number, not \"a\""},
        {"FiveCrop(9)", "column 1: pinfeed has no FiveCrop; the nearest is CenterCrop"},
        {"RandomAply([])", "the nearest is RandomApply"},
        {"RandomApply([])", "RandomApply needs transforms"},
        {"RandomApply([Pad(1)], 2)", "p is 2, but must be a number from 0 to 1"},
        {"RandomApply([Pad(1)], 1, 1)", "p is given twice"},
        {"RandomApply([Pad(1)], q=1)", "has no argument \"q\""},
        {"RandomApply(  Pad(1))", "v2 does not print it"},
        {"RandomApply([ToTensor()])", "cannot hold ToTensor"},
        {"RandomApply([Pad(1)]", "expected \")\""},
        {"RandomChoice([Pad(1), Pad(2)], [1])", "a weight for each of its 2 transforms"},
        {"RandomChoice([Pad(1), Pad(2)], [0, 0])", "not all 0"},
        {"RandomChoice([Pad(1), Pad(2)], [2, -1])", "none negative"},
        {"Pad()", "Pad needs padding"},
        {"Pad([1] * 8)", "1, 2 or 4 whole numbers"},
        {"CenterCrop(4), Pad(-2)", "leaves some of these 4x4 images"},
        {"CenterCrop(4), Pad(60000)", "at most 268435456 pixels"},
        {"ToDtype(torch.float64)", "the nearest is float"},
        {"ToTensor(), ToDtype(torch.uint8)", "floats stay floats"},
        {"ToImage(), Resize(9, antialias=False)", "convert them to floats first"},
        {"Pad(1), A.RandomCrop(9, 9)", "column 9: \"A.\" stands for another library"},
        {"ToTensor(), ToPILImage()", "floats stay floats"},
        {"RandomErasing(value='random')", "before ToTensor"},
        {"ToTensor(), RandomErasing(value='noise')", "numbers, or 'random'"},
        {"RandomErasing(scale=(0.5, 2))", "high <= 1"},
        {"RandomErasing(p=0.5, scale=(0.02, 0.33), ratio=(0.3, 3.3), inplace=False)",
         "v2 does not print it"},
        {"MixUp(alpha=0)", "alpha is 0"},
        {"MixUp(num_classes=0)", "num_classes is 0"},
        {"MixUp(), Pad(1)", "column 10: Pad cannot follow MixUp or CutMix"},
        {"RandomApply([MixUp()]), CutMix()", "go in a RandomChoice"},
        {"RandomChoice([MixUp(), Pad(1)])", "cannot hold both Pad"},
        {"RandomChoice([MixUp(num_classes=3), CutMix()])", "num_classes must be the same"},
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
    expect_error(NULL, (pf_recipe_options){.channels = 65}, "not 65");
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

Test(recipe, only_one_branch_of_a_choice_counts_towards_that_limit)
{
    enum { BRANCHES = 300 };
    char text[16 * BRANCHES];
    char *end = stpcpy(text, "RandomChoice([");
    for (int i = 0; i < BRANCHES; i++)
        end = stpcpy(end, "Pad(1), ");
    stpcpy(end, "])");
    expect_same_meaning(text, "Pad(1)");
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
        {"CenterCrop(4), Pad((1, 2)), ToDtype(bfloat16, True)", PINFEED_BF16, 6, 8, true},
        {"CenterCrop(4), RandomApply([Pad(1)])", PINFEED_U8, 0, 0, false},
        {"RandomChoice([CenterCrop(4), Resize((4, 4))])", PINFEED_U8, 4, 4, false},
        {"RandomErasing(), ToTensor(), CutMix()", PINFEED_F32, 0, 0, true},
        {"ToTensor(), RandomApply([RandomErasing()])", PINFEED_F32, 0, 0, false},
        {"RandomChoice([MixUp(), CutMix()])", PINFEED_F32, 0, 0, false},
    };
    for (size_t i = 0; i < PF_COUNT(cases); i++) {
        pf_recipe *recipe = must_parse(cases[i].text, RGB_OPTIONS);
        int width = 0, height = 0;
        cr_expect_eq(pf_recipe_dtype(recipe), cases[i].dtype, "case %zu", i);
        cr_expect_eq(pf_recipe_fixed_size(recipe, &width, &height), cases[i].width != 0);
        cr_expect(width == cases[i].width && height == cases[i].height, "case %zu", i);
        cr_expect_eq(pf_recipe_ends_in_map(recipe), cases[i].final_map, "case %zu", i);
        pf_recipe_free(recipe);
    }
}
