/* Pairs through a loader. */
#include <stdio.h>
#include <stdlib.h>

#include "tests/lib/source/fields/showing.h"
#include "tests/support/image_files.h"
#include "tests/support/photos.h"
#include "tests/support/tar_files.h"

TestSuite(pairs, .timeout = 300);

enum { WIDTH = 45, HEIGHT = 34, SAMPLES = 16, TURNED = 6 };

static const char *const recipes[] = {
    "RandomResizedCrop(16), RandomHorizontalFlip(), RandomVerticalFlip()",
    "RandomHorizontalFlip(), Resize(24), RandomCrop(20, padding=30)",
    "RandomCrop(24, padding=8, padding_mode='reflect'), RandomVerticalFlip(), CenterCrop(15)",
    "RandomRotation(180, interpolation=bilinear), RandomHorizontalFlip(), RandomCrop(20)",
    "RandomAffine(20, translate=(1, 1), scale=(0.5, 2), shear=10), CenterCrop(21)",
    "RandomAffine(0, translate=(0.5, 0.5), scale=(0.3, 2)), RandomCrop(30)",
    "RandomPerspective(0.4, p=1), Resize((20, 24))",
    "RandomInvert(p=0), RandomCrop(30), RandomHorizontalFlip(), Resize(12), RandomVerticalFlip()",
};

static void save(test_blob file, const char *path)
{
    test_write(path, file.data, file.size);
    free(file.data);
}

/* Red says where a pixel is from the left, green from the top, and blue that it is no fill. */
static void write_ramp(const char *name, int width, int height)
{
    test_blob file = {malloc(20 + 3 * (size_t)width * (size_t)height)};
    uint8_t *out = file.data + sprintf((char *)file.data, "P6 %d %d 255\n", width, height);
    for (int at = 0; at < width * height; at++) {
        *out++ = (uint8_t)((at % width * 2 + 1) * 128 / width);
        *out++ = (uint8_t)((at / width * 2 + 1) * 128 / height);
        *out++ = 255;
    }
    file.size = (size_t)(out - file.data);
    save(file, test_path("%s", name));
}

/* The folder of images, so many times over, with the pairs `to` from another. */
static pinfeed_source *open_pairs(const char *images, const char *pairs, int count)
{
    char option[500];
    snprintf(option, sizeof option, "to=%s", test_path("%s", pairs));
    pinfeed_source *once = open_with(test_path("%s", images), WITH(PAIRS(option)));
    int64_t indices[SAMPLES];
    for (int i = 0; i < count; i++)
        indices[i] = i % pinfeed_source_count(once);
    pinfeed_source *source = pinfeed_source_subset(once, indices, count, NULL);
    pinfeed_source_close(once);
    return source;
}

static void expect_same_as_images(pinfeed_source *source, const pinfeed_config *config)
{
    pinfeed_loader *loader = must_open(source, config);
    for (int epoch = 0; epoch < 2; epoch++) {
        pinfeed_set_epoch(loader, epoch, NULL);
        pinfeed_batch *batch = must_get(loader);
        const pinfeed_tensor *image = pinfeed_field(batch, "image"),
                             *pair = pinfeed_field(batch, "to");
        cr_expect(pair->kind == PINFEED_KIND_PAIR && pair->bytes == image->bytes &&
                      memcmp(pair->data, image->data, pair->bytes) == 0,
                  "%s", config->transform);
        pinfeed_release(batch, NULL);
    }
    pinfeed_close(loader);
}

Test(pairs, of_the_same_bytes_come_out_the_same)
{
    save(test_jpeg(WIDTH, HEIGHT, 1), test_path("from/a.jpg"));
    save(test_jpeg(WIDTH, HEIGHT, 1), test_path("to/a.jpg"));
    save(test_jpeg(403, 301, 2), test_path("large/a.jpg"));
    save(test_jpeg(403, 301, 2), test_path("large_to/a.jpg"));
    pinfeed_source *small = open_pairs("from", "to", SAMPLES);
    pinfeed_source *large = open_pairs("large", "large_to", 8);
    for (size_t i = 0; i < sizeof recipes / sizeof *recipes; i++)
        expect_same_as_images(small, CONFIG(.transform = recipes[i], .cache = i % 2 << 20));
    expect_same_as_images(large, CONFIG(.transform = recipes[0]));
    expect_same_as_images(
        large, CONFIG(.transform = "RandomVerticalFlip(), Resize(20), CenterCrop(17), "
                                   "Grayscale(), ToTensor(), Pad(1), Normalize(0.5, 0.2)"));
    pinfeed_source_close(small);
    pinfeed_source_close(large);
}

/* The middle of each 3 x 3 block lies where its image's pixel does. */
static void expect_same_places(const pinfeed_batch *batch, const char *recipe)
{
    const pinfeed_tensor *image = pinfeed_field(batch, "image"), *pair = pinfeed_field(batch, "to");
    int64_t height = image->shape[1], width = image->shape[2], shown = 0, off = 0, unlike = 0;
    cr_assert(pair->shape[1] == 3 * height && pair->shape[2] == 3 * width);
    for (int64_t at = 0; at < SAMPLES * height * width; at++) {
        const uint8_t *ours = (const uint8_t *)image->data + 3 * at;
        const uint8_t *theirs = (const uint8_t *)pair->data +
                                3 * ((at / width * 3 + 1) * 3 * width + at % width * 3 + 1);
        unlike += abs(ours[2] - theirs[2]) > 200;
        if (ours[2] < 255 || theirs[2] < 255)
            continue;
        shown++;
        /* A pixel of the image is 6 or 8 levels, and nearest sampling is within half of that. */
        off += abs(ours[0] - theirs[0]) > 4 || abs(ours[1] - theirs[1]) > 4;
    }
    cr_expect(shown > 500 && off == 0 && unlike == 0, "%s: %d off and %d unlike, of %d", recipe,
              (int)off, (int)unlike, (int)shown);
}

Test(pairs, of_a_whole_multiple_show_the_same_places)
{
    write_ramp("from/0001x3.ppm", WIDTH, HEIGHT);
    write_ramp("to/0001.ppm", 3 * WIDTH, 3 * HEIGHT);
    pinfeed_source *source = open_pairs("from", "to", SAMPLES);
    for (size_t i = 0; i < sizeof recipes / sizeof *recipes; i++) {
        /* A mirror turns about the middle of the last pixel, which is nearer the edge in a pair. */
        if (strstr(recipes[i], "reflect"))
            continue;
        pinfeed_loader *loader =
            must_open(source, CONFIG(.transform = recipes[i], .layout = PINFEED_NHWC));
        pinfeed_batch *batch = must_get(loader);
        expect_same_places(batch, recipes[i]);
        pinfeed_release(batch, NULL);
        pinfeed_close(loader);
    }
    pinfeed_source_close(source);
}

/* The first pixels that show the image have parts that lie outside it. */
Test(pairs, of_a_small_zoom_read_nothing_before_their_edge)
{
    write_ramp("from/a.ppm", WIDTH, HEIGHT);
    write_ramp("to/a.ppm", 8 * WIDTH, 8 * HEIGHT);
    pinfeed_source *source = open_pairs("from", "to", 4);
    pinfeed_loader *loader = must_open(
        source, CONFIG(.transform = "RandomAffine(0, scale=(0.1, 0.3))", .layout = PINFEED_NHWC));
    pinfeed_batch *batch = must_get(loader);
    const pinfeed_tensor *pair = pinfeed_field(batch, "to");
    int falls = 0, shown = 0;
    for (const uint8_t *at = pair->data, *end = at + pair->bytes - 3; at < end; at += 3) {
        shown += at[2] == 255;
        falls += at[2] == 255 && at[5] == 255 && at[3] < at[0];
    }
    cr_expect(shown > 1000 && falls == 0, "red falls %d times", falls);
    pinfeed_release(batch, NULL);
    pinfeed_close(loader);
    pinfeed_source_close(source);
}

static uint64_t digest_of(pinfeed_source *source, const char *recipe, const char *name)
{
    pinfeed_loader *loader = must_open(source, CONFIG(.transform = recipe));
    pinfeed_batch *batch = must_get(loader);
    const pinfeed_tensor *field = pinfeed_field(batch, name);
    uint64_t digest = 0;
    for (size_t at = 0; at < field->bytes; at++)
        digest = pf_subkey(digest, ((const uint8_t *)field->data)[at]);
    pinfeed_release(batch, NULL);
    pinfeed_close(loader);
    return digest;
}

Test(pairs, take_no_change_of_colour)
{
    write_ramp("from/a.ppm", WIDTH, HEIGHT);
    write_ramp("to/a.ppm", WIDTH, HEIGHT);
    pinfeed_source *source = open_pairs("from", "to", SAMPLES);
    const char *coloured =
        "ColorJitter(0.5), RandomCrop(30), GaussianBlur(5), RandomHorizontalFlip(), "
        "Resize(20), Grayscale(3), RandomCrop(9), ToTensor(), RandomErasing(1)";
    const char *plain = "RandomInvert(0), RandomCrop(30), RandomInvert(0), RandomHorizontalFlip(), "
                        "Resize(20), RandomInvert(0), RandomCrop(9), ToTensor()";
    cr_expect_eq(digest_of(source, coloured, "to"), digest_of(source, plain, "image"));
    cr_expect_neq(digest_of(source, coloured, "image"), digest_of(source, plain, "image"));
    pinfeed_source_close(source);
}

static void expect_failure(pinfeed_source *source, pinfeed_status status, const char *const *words)
{
    pinfeed_error err;
    pinfeed_batch *batch;
    pinfeed_loader *loader = pinfeed_open(source, CONFIG(.transform = "Resize((8, 8))"), &err);
    cr_assert(!loader || pinfeed_next(loader, NULL, &batch, &err) < 0);
    for (; *words; words++)
        expect_error(&err, status, *words);
    pinfeed_close(loader);
    pinfeed_source_close(source);
}

static test_blob turned_png(int width, int orientation)
{
    return test_make_png((test_png_kind){width, HEIGHT, 2, 8, .orientation = orientation}, 1, NULL);
}

Test(pairs, without_an_orientation_are_turned_with_their_image)
{
    save(turned_png(WIDTH, 0), test_path("to/a.png"));
    for (int orientation = 1; orientation <= 8; orientation++) {
        save(turned_png(WIDTH, orientation), test_path("from/a.png"));
        pinfeed_source *source = open_pairs("from", "to", 2);
        bool is_in_doubt = orientation > 1 && orientation <= 4;
        expect_same_as_images(source,
                              CONFIG(.transform = "RandomCrop(20)", .stored_masks = is_in_doubt));
        if (is_in_doubt)
            expect_failure(source, PINFEED_ERROR_USAGE, LIST("to/a.png", "stored_masks"));
        else
            pinfeed_source_close(source);
    }
}

Test(pairs, of_another_proportion_are_an_error_that_names_both_files)
{
    write_ramp("from/a.ppm", 10, 8);
    write_ramp("from/b.ppm", 10, 8);
    write_ramp("to/b.ppm", 20, 16);
    const struct {
        int width, height;
        const char *words;
    } cases[] = {{21, 16, "is 21 x 16 pixels, but the image is 10 x 8"},
                 {5, 4, "swap the two"},
                 {30, 24, "give all one scale"}};
    for (int i = 0; i < 3; i++) {
        write_ramp("to/a.ppm", cases[i].width, cases[i].height);
        expect_failure(open_pairs("from", "to", 2), PINFEED_ERROR_DATA,
                       LIST(cases[i].words, i < 2 ? "to/a.ppm, the pair of" : "to/b.ppm", "from/"));
    }
    write_files("to", LIST("a.ppm=broken"));
    pinfeed_source *source = open_pairs("from", "to", 2);
    pinfeed_loader *loader = must_open(source, CONFIG(.on_error = PINFEED_SKIP));
    pinfeed_batch *batch = must_get(loader);
    cr_expect(pinfeed_field(batch, "to")->shape[0] == 1 &&
              pinfeed_field(batch, "to")->shape[3] == 20);
    pinfeed_release(batch, NULL);
    pinfeed_close(loader);
    pinfeed_source_close(source);
}

#define OTHER "P5 1 1 255\nB"

Test(pairs, come_from_a_column_a_member_or_the_images_own_folder)
{
    test_tar tar = {TEST_USTAR};
    test_tar_add_all(&tar, LIST("k.out.pgm=" OTHER, "k.in.pgm=" PIXEL, "k.cls=3"));
    char beside[500];
    const char *folder = write_files("mixed", LIST("a.pgm", "a_gt.pgm=" OTHER));
    snprintf(beside, sizeof beside, "to=%s/*_gt.pgm", folder);
    pinfeed_source *sources[] = {
        open_with(test_tar_save(&tar, "k.tar"), WITH(PAIRS("to=out"))),
        open_with(folder, WITH(PAIRS(beside))),
        open_with(write_manifest("m.csv", "sharp,blurred\n../mixed/a_gt.pgm,a.pgm\n"),
                  WITH(PAIRS("to=sharp"))),
    };
    for (int i = 0; i < 3; i++) {
        expect_field(sources[i], "image", "u8[3][1][1] 65 65 65");
        expect_field(sources[i], "to", "u8[3][1][1] 66 66 66");
        pinfeed_source_close(sources[i]);
    }
    snprintf(beside, sizeof beside, "to=%s", write_files("to", LIST("a_B.pgm")));
    expect_refusal(write_files("from", LIST("a_A.pgm")), WITH(PAIRS(beside)),
                   LIST("from/a_A.pgm", "has no pair", "/to/*_B\""));
    expect_refusal(test_path("k.tar"), WITH(PAIRS("to=target"), .image_member = "in"),
                   LIST("k.in.pgm", "no member \"target\"", "needs a slash"));
}

Test(pairs, and_masks_may_all_lie_among_the_images)
{
    const char *folder = write_files(
        "all", LIST("a.pgm", ("a_gt.pgm=" OTHER), "a_far.pgm", "a_mask.pgm", "lost_far.pgm"));
    char gt[500], far[500];
    snprintf(gt, sizeof gt, "gt=%s/*_gt", folder);
    snprintf(far, sizeof far, "far=%s/*_far", folder);
    pinfeed_source *source =
        open_with(folder, WITH(PAIRS(gt, far), .masks = folder, .mask_suffix = "_mask"));
    expect_field(source, "gt", "u8[3][1][1] 66 66 66");
    expect_field(source, "far", "u8[3][1][1] 65 65 65");
    cr_expect(strstr(pinfeed_source_warning(source, 0), "lost_far.pgm: left out as a pair"));
    cr_expect_null(pinfeed_source_warning(source, 1));
    pinfeed_source_close(source);
}
