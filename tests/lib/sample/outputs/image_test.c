/* Several views of one image. */
#include <stdlib.h>

#include "tests/lib/expect.h"
#include "tests/lib/loading.h"
#include "tests/support/image_files.h"
#include "tests/support/masks.h"
#include "workers/base/size.h"

TestSuite(views, .timeout = 300);

#define OUTPUT(...)                                                                                \
    {                                                                                              \
        sizeof(pinfeed_output), __VA_ARGS__                                                        \
    }
#define WITH(list, ...) CONFIG(.outputs = (list), .output_count = PF_COUNT(list), __VA_ARGS__)

enum { PHOTOS = 6 };

static pinfeed_source *open_photos(bool with_masks)
{
    for (int i = 0; i < PHOTOS; i++) {
        int width = 300 + 40 * i, height = 280;
        test_blob file = test_make_jpeg((test_jpeg_kind){width, height}, i);
        test_write(test_path("images/%c/%d.jpg", 'a' + i % 2, i), file.data, file.size);
        free(file.data);
        test_write_mask(test_path("masks/%c/%d.pgm", 'a' + i % 2, i), width, height, 9, i);
    }
    pinfeed_source_options options = {sizeof options,
                                      .masks = with_masks ? test_path("masks") : NULL};
    pinfeed_source *source = pinfeed_source_open(test_path("images"), &options, NULL);
    cr_assert_not_null(source);
    return source;
}

static void expect_as_alone(const pinfeed_tensor *view, pinfeed_source *source, const char *recipe,
                            const char *field)
{
    pinfeed_loader *loader = must_open(source, CONFIG(.transform = recipe));
    pinfeed_batch *batch = must_get(loader);
    const pinfeed_tensor *alone = pinfeed_field(batch, field);
    cr_assert(view->dtype == alone->dtype && view->bytes == alone->bytes, "%s", view->name);
    cr_expect_arr_eq(view->host, alone->host, view->bytes, "%s", view->name);
    pinfeed_release(batch, NULL);
    pinfeed_close(loader);
}

Test(views, are_what_each_recipe_gives_alone_from_one_decode_for_each_scale)
{
    static const pinfeed_output outputs[] = {
        OUTPUT("drawn", "image", .transform = "RandomCrop(50), RandomHorizontalFlip()"),
        OUTPUT("middle", "image", .transform = "CenterCrop(31), Normalize(imagenet)"),
        OUTPUT("tiny", "image", .transform = "Resize((16, 16))"),
        OUTPUT("middle_mask", "mask", .follows = "middle"),
        OUTPUT("mask"),
    };
    pinfeed_source *source = open_photos(true);
    pinfeed_loader *loader = must_open(source, WITH(outputs, .slots = 1));
    pinfeed_batch *batch = must_get(loader);
    static const char *const names[] = {"drawn",       "middle", "tiny", "label",
                                        "middle_mask", "mask",   "index"};
    for (size_t i = 0; i < PF_COUNT(names); i++)
        cr_expect_str_eq(pinfeed_field_at(batch, (int)i)->name, names[i]);
    for (int i = 0; i < 3; i++)
        expect_as_alone(pinfeed_field_at(batch, i), source, outputs[i].transform, "image");
    expect_as_alone(pinfeed_field(batch, "middle_mask"), source, outputs[1].transform, "mask");
    expect_as_alone(pinfeed_field(batch, "mask"), source, outputs[0].transform, "mask");
    cr_expect_eq(must_get_stats(loader).images_decoded, 2 * PHOTOS);
    pinfeed_release(batch, NULL);
    pinfeed_close(loader);
    pinfeed_source_close(source);
}

Test(views, have_their_own_draws_whatever_the_threads_and_caches)
{
    static const pinfeed_output outputs[] = {OUTPUT("a", "image"), OUTPUT("b", "image"),
                                             OUTPUT("c", "image")};
    pinfeed_source *source = open_photos(false);
    pinfeed_config *config = WITH(outputs, .transform = TRAINING_RECIPE, .threads = 1);
    pinfeed_loader *loader = must_open(source, config);
    pinfeed_batch *batch = must_get(loader);
    for (int i = 0; i < 3; i++) {
        const pinfeed_tensor *view = pinfeed_field_at(batch, i);
        cr_expect_arr_neq(view->host, pinfeed_field_at(batch, (i + 1) % 3)->host, view->bytes);
    }
    pinfeed_release(batch, NULL);
    pinfeed_close(loader);

    uint64_t expected = digest_run(source, config, 4);
    for (int i = 1; i < 4; i++) {
        config->threads = config->batch_size = i;
        config->cache = i == 1 ? 0 : (int64_t)64 << 4 * (i + 1);
        cr_expect_eq(digest_run(source, config, 4), expected, "case %d", i);
    }
    pinfeed_source_close(source);
}

Test(views, that_cannot_be_made_are_refused)
{
    static const struct {
        pinfeed_output outputs[2];
        const char *words;
    } cases[] = {
        {{OUTPUT("a", "image"), OUTPUT("a", "image")}, "would be called \"a\""},
        {{OUTPUT("a", "image"), OUTPUT("index", "image")}, "would be called \"index\""},
        {{OUTPUT("a", "image"), OUTPUT("b")}, "no field \"b\""},
        {{OUTPUT("a", "image"), OUTPUT(NULL)}, "no name"},
        {{OUTPUT("a", "image"), OUTPUT("b", "image", PINFEED_KIND_MASK)}, "of one kind"},
        {{OUTPUT("a", "image"), OUTPUT("label", .kind = PINFEED_KIND_IMAGE)}, "not made from"},
        {{OUTPUT("a", "image"), OUTPUT("label", .dtype = PINFEED_U8)}, "can only be i64"},
        {{OUTPUT("a", "image"), OUTPUT("mask", .follows = "label")}, "to follow"},
        {{OUTPUT("a", "image"), OUTPUT("mask", .kind = PINFEED_KIND_ARRAY)}, "is encoded"},
        {{OUTPUT("a", "image"), OUTPUT("b", "image", .transform = "Crop")}, "b: "},
        {{OUTPUT("a", "image", .transform = "Resize((4, 4)), MixUp()"), OUTPUT("b", "image")},
         "other views"},
    };
    pinfeed_source *source = open_photos(true);
    for (size_t i = 0; i < PF_COUNT(cases); i++) {
        pinfeed_error err;
        cr_assert_null(
            pinfeed_open(source, WITH(cases[i].outputs, .transform = "Resize((4, 4))"), &err));
        expect_error(&err, PINFEED_ERROR_USAGE, cases[i].words);
    }
    pinfeed_source_close(source);
}
