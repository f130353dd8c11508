/* Batches whose shape varies arrive on a GPU as they do on the host. */
#include "tests/gpu/suite.h"
#include "tests/gpu/twins.h"

GPU_SUITE(buckets);

static twins_result compare(const char *recipe, const char *decode, file_mix mix)
{
    pinfeed_config config = {
        .batch_size = 3,
        .shuffle = true,
        .buckets = "16x16,10x28,30x9",
        .transform = recipe,
        .decode = decode,
        .on_error = PINFEED_SKIP,
    };
    return compare_twins(folder_source(seeded_folder(mix, 20, 64, 1)), config, 2);
}

Test(buckets, are_converted_erased_and_mixed_there)
{
    cr_expect_not(compare("Bucket()", NULL, ANY_FILES).stats.device_converts);
    cr_expect(
        compare("Bucket(lanczos), Normalize(imagenet)", NULL, ANY_FILES).stats.device_converts);
    twins_result mixed =
        compare("Bucket(), Normalize(imagenet), RandomErasing(), MixUp()", NULL, DAMAGED_FILES);
    cr_expect(mixed.stats.device_converts && !*mixed.warning, "%s", mixed.warning);
}

Test(buckets, are_decoded_there)
{
    twins_result result =
        compare("Bucket(bicubic, random_crop=True), RandomHorizontalFlip(), Normalize(imagenet)",
                "device", ORDINARY_FILES);
    cr_expect(result.stats.device_decoded > 0 && !*result.warning, "%s", result.warning);
}
