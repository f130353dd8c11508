/* A mixed batch is the same on several GPUs as it is whole on the host. */
#include <string.h>

#include "lib/cuda/device.h"
#include "tests/lib/cuda/suite.h"

DOUBLE_SUITE(mix);

enum { PARTS = 3 };

static void expect_same_field(const pinfeed_tensor *whole, pinfeed_batch *const parts[PARTS],
                              const pinfeed_stream streams[PARTS])
{
    uint8_t *seen = trainer_buffer(whole->bytes);
    size_t at = 0;
    for (int i = 0; i < PARTS; i++) {
        const pinfeed_tensor *part = pinfeed_field(parts[i], whole->name);
        if (part->bytes)
            trainer_step(i, streams[i], seen + at, part, 0);
        at += part->bytes;
    }
    trainer_finish();
    cr_expect(at == whole->bytes && memcmp(seen, whole->data, at) == 0, "%s", whole->name);
}

/* The last batch has 2 samples, and so an empty part. */
static void compare(const char *recipe, bool device_converts)
{
    start_double((double_settings){.devices = PARTS});
    pinfeed_source *source = photo_source(16);
    pinfeed_config config = {.size = sizeof config, .batch_size = 7, .transform = recipe};
    pinfeed_error err;
    pinfeed_loader *host = pinfeed_open(source, &config, &err);
    config.device = "cuda:0,1,2";
    pinfeed_loader *gpus = host ? pinfeed_open(source, &config, &err) : NULL;
    cr_assert_not_null(gpus, "%s", err.message);
    pinfeed_stream streams[PARTS] = {trainer_stream(0), trainer_stream(1), trainer_stream(2)};
    pinfeed_batch *whole, *parts[PARTS];
    for (int batch = 0; batch < 3; batch++) {
        cr_assert_eq(pinfeed_next(host, NULL, &whole, &err), PINFEED_OK);
        cr_assert_eq(pinfeed_next_parts(gpus, streams, parts, &err), PINFEED_OK);
        for (int i = 0; pinfeed_field_at(whole, i); i++)
            expect_same_field(pinfeed_field_at(whole, i), parts, streams);
        pinfeed_release(whole, NULL);
        for (int i = 0; i < PARTS; i++)
            pinfeed_release(parts[i], streams[i]);
    }
    pinfeed_stats stats = {.size = sizeof stats};
    cr_assert_eq(pinfeed_get_stats(gpus, &stats, NULL), PINFEED_OK);
    cr_expect_eq(stats.device_converts, device_converts && pf_device_has_kernel());
    pinfeed_close(gpus);
    pinfeed_close(host);
    pinfeed_source_close(source);
}

Test(mix, blends_across_the_parts)
{
    compare("RandomResizedCrop(20), Normalize(imagenet), MixUp(num_classes=9)", false);
}

Test(mix, cuts_the_bytes_that_the_gpus_convert)
{
    compare("RandomResizedCrop(20), Normalize(imagenet), CutMix()", true);
}
