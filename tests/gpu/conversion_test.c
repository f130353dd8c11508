/* The GPU's conversion gives the host's bytes. */
#include "lib/cuda/device.h"
#include "tests/gpu/suite.h"
#include "workers/base/random.h"

GPU_SUITE(conversion);

static const pinfeed_dtype float_types[] = {PINFEED_F32, PINFEED_F16, PINFEED_BF16};

Test(conversion, of_each_type_and_layout_equals_the_hosts)
{
    static feed run;
    for (int i = 0; i < 12; i++) {
        bool gray = i / 6;
        pinfeed_config config = {
            .batch_size = 4,
            .device = "cuda",
            .dtype = float_types[i % 3],
            .layout = i / 3 % 2 ? PINFEED_NHWC : PINFEED_NCHW,
            .channels = gray ? 1 : 3,
            .transform = gray ? "RandomResizedCrop((19, 23)), Normalize([0.4], [0.3])"
                              : "RandomResizedCrop((19, 23)), Normalize(imagenet)",
        };
        cr_assert(feed_open(&run, photo_source(10), config, 3), "%s", run.err.message);
        cr_assert_eq(feed_epoch(&run), PINFEED_END, "%s", run.err.message);
        pinfeed_stats stats = {.size = sizeof stats};
        cr_assert_eq(pinfeed_get_stats(run.loader, &stats, NULL), PINFEED_OK);
        cr_assert(stats.device_converts, "%s", pinfeed_warning(run.loader, 0));
        cr_assert_eq(feed_close(&run), 10, "case %d", i);
    }
}

/* Scales from 2^-140 to 2^120 reach subnormal numbers and overflow in each type. */
Test(conversion, agrees_with_the_host_at_the_ends_of_each_range)
{
    pinfeed_error err;
    pf_device *device = pf_device_open(0, &err);
    cr_assert_not_null(device, "%s", err.message);
    pf_random random = {1};
    for (int exponent = -140; exponent <= 120; exponent += 5) {
        pf_conversion conversion = {.channels = 3};
        for (int c = 0; c < 3; c++) {
            conversion.map.scale[c] = ldexpf((float)pf_random_unit(&random), exponent + c);
            conversion.map.bias[c] = -100 * conversion.map.scale[c];
        }
        for (int type = 0; type < 3; type++) {
            conversion.dtype = float_types[type];
            cr_assert(pf_device_prepare_conversion(device, &conversion, &err), "2^%d: %s", exponent,
                      err.message);
        }
    }
    pf_device_close(device);
}

Test(conversion, covers_more_images_than_a_grid_has_rows)
{
    enum { IMAGES = 65535 + 100 };
    pinfeed_error err;
    pf_conversion conversion = {{{2}, {1}}, 1, 1, 1, PINFEED_F32, PINFEED_NCHW};
    pf_device *device = pf_device_open(0, &err);
    cr_assert(device && pf_device_prepare_conversion(device, &conversion, &err), "%s", err.message);
    uint8_t *input = trainer_buffer(IMAGES);
    float *output = trainer_buffer(IMAGES * sizeof(float));
    for (int i = 0; i < IMAGES; i++)
        input[i] = (uint8_t)(i % 251);

    float *to = pf_device_alloc(device, IMAGES * (sizeof(float) + 1), &err);
    cr_assert(to && pf_device_copy(device, to + IMAGES, input, IMAGES, &err) &&
                  pf_device_convert(device, &conversion, to, to + IMAGES, IMAGES, &err) &&
                  pf_stream_fetch(device, pf_device_stream(device), output, to,
                                  IMAGES * sizeof(float), &err) &&
                  pf_device_drain(device, &err),
              "%s", err.message);
    int wrong = 0;
    for (int i = 0; i < IMAGES; i++)
        wrong += output[i] != (float)(i % 251 * 2 + 1);
    cr_assert_eq(wrong, 0);
    pf_device_free(device, to);
    pf_device_close(device);
}
