/* Deep images on their way to a GPU. */
#include <stdio.h>

#include "lib/cuda/device.h"
#include "tests/lib/cuda/suite.h"
#include "tests/support/files.h"

DOUBLE_SUITE(deep);

enum { FILES = 4, SIDE = 64, AREA = SIDE * SIDE };

/* The first `shallow` files have 8 bits. */
static pinfeed_source *scans(int shallow)
{
    for (int file = 0; file < FILES; file++) {
        uint8_t bytes[32 + 2 * AREA];
        int size = snprintf((char *)bytes, 32, "P5 %d %d %d\n", SIDE, SIDE,
                            file < shallow ? UINT8_MAX : UINT16_MAX);
        for (int at = 0; at < (file < shallow ? AREA : 2 * AREA); at++)
            bytes[size++] = (uint8_t)(at * 7 + file);
        test_write(test_path("scans/a/%d.pgm", file), bytes, size);
    }
    return folder_source(test_path("scans"));
}

static pinfeed_stats run_as_on_the_host(int shallow, pinfeed_config config)
{
    config.channels = 1;
    config.batch_size = FILES;
    open_run(scans(shallow), config, 1);
    pinfeed_batch *batch;
    cr_assert_eq(pinfeed_next(run.loader, run.streams[0], &batch, &run.err), PINFEED_OK, "%s",
                 run.err.message);
    feed_read(&run, 0, batch);
    pinfeed_stats stats = stats_of(run.loader); /* while a lone slot can have no next batch */
    pinfeed_release(batch, run.streams[0]);
    cr_expect_eq(feed_close(&run), FILES);
    return stats;
}

Test(deep, u16_crosses_the_bus_as_it_is)
{
    pinfeed_stats stats = run_as_on_the_host(
        0, (pinfeed_config){.device = "cuda", .dtype = PINFEED_U16, .slots = 1, .device_slots = 1});
    cr_expect_geq(stats.bytes_copied, FILES * AREA * 2);
    cr_expect_lt(stats.bytes_copied, FILES * AREA * 3);
}

Test(deep, floats_are_made_on_the_host)
{
    const char *recipe = "RandomResizedCrop(20), Normalize(0.5, 0.2), RandomErasing(1), MixUp()";
    pinfeed_config config = {.device = "cuda", .transform = recipe, .decode = "device"};
    cr_expect_not(run_as_on_the_host(0, config).device_converts);
}

Test(deep, a_later_file_is_never_narrowed_for_the_bus_unless_the_recipe_says_so)
{
    if (!pf_device_has_kernel())
        cr_skip_test("this build has no kernels");
    pinfeed_config config = {.device = "cuda", .transform = "ToTensor()", .on_error = PINFEED_SKIP};
    open_run(scans(1), config, 1);
    cr_expect_eq(feed_step(&run), PINFEED_ERROR_USAGE);
    assert_mentions(run.err.message, ".pgm: it is deeper than 8 bits");
    feed_close(&run);

    config.host_convert = true;
    run_as_on_the_host(1, config);
    config.host_convert = false;
    config.transform = "ToDtype(torch.uint8, scale=True), ToTensor()";
    cr_expect(run_as_on_the_host(1, config).device_converts);
}
