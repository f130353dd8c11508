/* Whatever the GPU does of an image's way, the batches are the host's. */
#include <stdlib.h>

#include "tests/gpu/suite.h"
#include "tests/gpu/twins.h"
#include "tests/support/image_files.h"
#include "tests/support/photos.h"
#include "tests/support/wire.h"
#include "workers/base/size.h"

GPU_SUITE(wire);

static const char resnet50[] =
    "RandomResizedCrop(24), RandomHorizontalFlip(), TrivialAugmentWide(), Normalize(imagenet), "
    "RandomErasing(0.5), RandomChoice([MixUp(num_classes=1000), CutMix(num_classes=1000)])";

static const char timm[] =
    "RandomResizedCrop(24), RandAugment('rand-m9-mstd0.5-inc1', interpolation=bicubic), "
    "Normalize(imagenet), Mixup(mixup_alpha=0.8, cutmix_alpha=1.0, mode='elem', num_classes=9)";

static const char *const recipes[] = {
    TRAINING,
    resnet50,
    "Resize(30), CenterCrop(24)",
    "RandomCrop(32, padding=4, pad_if_needed=True), RandomVerticalFlip(), ToTensor()",
    "Resize((9, 31), interpolation=bicubic), ColorJitter(0.4, 0.4, 0.4, 0.1), CutMix()",
    "CenterCrop(20), RandomRotation(30), ToTensor(), RandomErasing(1, value='random')",
    timm,
};

static pinfeed_config on_device(const char *recipe)
{
    return (pinfeed_config){.batch_size = 7,
                            .shuffle = true,
                            .transform = recipe,
                            .decode = "device",
                            .device_memory = 24 * PF_MIB};
}

Test(wire, the_gpu_decodes_every_ordinary_file)
{
    const char *folder = seeded_folder(ORDINARY_FILES, 30, 150, 1);
    for (size_t i = 0; i < PF_COUNT(recipes); i++) {
        pinfeed_config config = on_device(recipes[i]);
        config.layout = i % 2 ? PINFEED_NHWC : PINFEED_NCHW;
        config.dtype = i == 1 ? PINFEED_BF16 : PINFEED_DTYPE_DEFAULT;
        config.channels = i == 2 ? 1 : 3;
        config.exact = i == 4;
        twins_result result = compare_twins(folder_source(folder), config, 1);
        cr_expect_str_empty(result.warning, "%s", result.warning);
        cr_expect_geq(result.stats.device_decoded, 27, "%s: %d", recipes[i],
                      (int)result.stats.device_decoded);
    }
}

Test(wire, a_batch_mixes_the_gpus_rows_with_the_hosts)
{
    const char *folder = seeded_folder(ANY_FILES, 32, 90, 2);
    for (size_t i = 0; i < 2 * PF_COUNT(recipes); i++) {
        pinfeed_config config = on_device(recipes[i / 2]);
        config.decode = i % 2 ? "auto" : "device";
        config.on_error = PINFEED_REPLACE;
        pinfeed_stats stats = compare_twins(folder_source(folder), config, 1).stats;
        cr_expect(i % 2 || stats.device_decoded >= 14);
        cr_expect_geq(stats.images_decoded - stats.device_decoded, 8);
    }
}

Test(wire, damaged_and_truncated_files_fare_as_on_the_host_under_each_policy)
{
    const char *folder = seeded_folder(DAMAGED_FILES, 48, 120, 3);
    for (int i = 0; i < 9; i++) {
        pinfeed_config config = on_device(i / 3 == 1 ? resnet50 : TRAINING);
        config.decode = i / 3 == 2 ? "auto" : "device";
        config.on_error = (pinfeed_on_error)(i % 3);
        config.batch_size = config.on_error == PINFEED_FAIL ? 2 : 9;
        pinfeed_stats stats = compare_twins(folder_source(folder), config, 2).stats;
        cr_expect_gt(stats.failed + stats.skipped + stats.replaced, 0);
        cr_expect_gt(stats.samples, 20);
    }
}

Test(wire, the_gpu_erases_and_mixes_what_the_host_decodes)
{
    pinfeed_config config = on_device(resnet50);
    config.decode = "host";
    config.on_error = PINFEED_SKIP;
    twins_result result =
        compare_twins(folder_source(seeded_folder(DAMAGED_FILES, 40, 60, 4)), config, 2);
    cr_expect(result.stats.device_converts, "%s", result.warning);
    cr_expect_eq(result.stats.device_decoded, 0);
}

Test(wire, an_index_files_tables_serve_the_gpu)
{
    const char *folder = test_folder("large", 4, 2, 700, 900);
    pinfeed_source *source = folder_source(folder);
    pinfeed_source_options options = {sizeof options, .index_file = test_path("index")};
    cr_assert_eq(pinfeed_index_write(source, options.index_file, NULL, NULL, NULL), PINFEED_OK);
    pinfeed_config config = on_device("RandomResizedCrop(24, scale=(0.05, 0.1))");
    pinfeed_stats plain = compare_twins(source, config, 1).stats;
    pinfeed_stats indexed =
        compare_twins(pinfeed_source_folder(folder, &options, NULL), config, 1).stats;
    cr_expect_eq(plain.seek_hits, 0);
    cr_expect(indexed.seek_hits >= 4 && indexed.device_decoded == indexed.images_decoded);
}

Test(wire, the_decoded_cache_is_filled_first)
{
    pinfeed_config config = on_device(TRAINING);
    config.cache = 200 * PF_KIB;
    config.exact = true;
    pinfeed_stats stats =
        compare_twins(folder_source(seeded_folder(ORDINARY_FILES, 40, 150, 5)), config, 3).stats;
    cr_expect(stats.cache_hits > 0 && stats.device_decoded > 0);
}

Test(wire, masks_follow_the_images_that_the_gpu_decodes)
{
    for (int i = 0; i < 12; i++) {
        test_blob photo = test_jpeg(50 + i, 40, i);
        test_blob mask = test_make_png((test_png_kind){50 + i, 40, 0, 8}, i, NULL);
        if (i % 2)
            test_damage_scan(photo, i);
        test_write(test_path("images/a/%d.jpg", i), photo.data, photo.size);
        test_write(test_path("masks/a/%d.png", i), mask.data, i == 4 ? 60 : mask.size);
        free(photo.data);
        free(mask.data);
    }
    pinfeed_source_options options = {sizeof options, .masks = test_path("masks")};
    for (pinfeed_on_error policy = PINFEED_SKIP; policy <= PINFEED_REPLACE; policy++) {
        pinfeed_config config = on_device("RandomResizedCrop(24), RandomRotation(20), ToTensor()");
        config.on_error = policy;
        config.mask_fill = &(int64_t){-1};
        pinfeed_error err;
        pinfeed_source *source = pinfeed_source_folder(test_path("images"), &options, &err);
        cr_assert_not_null(source, "%s", err.message);
        pinfeed_stats stats = compare_twins(source, config, 2).stats;
        cr_expect(stats.device_decoded >= 10 && stats.skipped + stats.replaced == 2);
    }
}

Test(wire, the_shared_photos_and_formats_are_the_hosts)
{
    static const char *const folders[] = {"formats", "imagenet", "flowers"};
    if (!test_data(""))
        cr_skip_test("PINFEED_TEST_DATA is not set");
    /* The double is slow, so it takes a share of the photos unless it is asked for all. */
    pinfeed_split_options share = {sizeof share, .end = getenv("PINFEED_TEST_ALL") ? 1 : 0.02};
    for (size_t i = 0; i < PF_COUNT(folders); i++) {
        pinfeed_config config = on_device("RandomResizedCrop(224), RandomHorizontalFlip()");
        config.on_error = PINFEED_SKIP;
        config.device_memory = 0;
        pinfeed_source *all = folder_source(test_data(folders[i]));
        pinfeed_stats stats =
            compare_twins(i ? pinfeed_source_split(all, &share, NULL) : all, config, 1).stats;
        cr_expect_gt(stats.device_decoded, i ? stats.samples * 3 / 4 : 20, "%s", folders[i]);
        if (i)
            pinfeed_source_close(all);
    }
}
