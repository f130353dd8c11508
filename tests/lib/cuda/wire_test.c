/* Who decodes an image, what that costs, and what is said when the GPU may not. */
#include <cuda.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "tests/gpu/twins.h"
#include "tests/lib/cuda/suite.h"
#include "tests/support/image_files.h"
#include "workers/base/size.h"

DOUBLE_SUITE(wire);

static pinfeed_source *ordinary_photos(void)
{
    return folder_source(seeded_folder(ORDINARY_FILES, 12, 60, 1));
}

static pinfeed_config decoding(const char *where)
{
    return (pinfeed_config){
        sizeof(pinfeed_config), .batch_size = 4, .transform = TRAINING,       .threads = 2,
        .device = "cuda",       .decode = where, .device_memory = 24 * PF_MIB};
}

Test(wire, three_gpus_each_decode_their_part_and_have_their_doubts_settled)
{
    const char *folder = seeded_folder(DAMAGED_FILES, 40, 80, 2);
    for (int i = 0; i < 6; i++) {
        start_double((double_settings){.devices = 3, .schedule = i % 3, .seed = i});
        pinfeed_config config = decoding(i < 3 ? "device" : "auto");
        config.device = "cuda:2,0,1";
        config.on_error = (pinfeed_on_error)(i % 3);
        config.batch_size = i % 3 ? 13 : 2;
        config.transform = TRAINING ", RandomErasing()";
        twins_result result = compare_twins(folder_source(folder), config, 2);
        cr_expect_str_empty(result.warning, "%s", result.warning);
        cr_expect(i >= 3 || result.stats.device_decoded > 10);
        assert_clean();
    }
}

static pinfeed_stats stats_of_one_batch(pinfeed_source *source, pinfeed_config config)
{
    config.batch_size = pinfeed_source_count(source);
    config.slots = 1;
    open_run(source, config, 1);
    pinfeed_batch *batch;
    cr_assert_eq(pinfeed_next(run.loader, run.streams[0], &batch, NULL), PINFEED_OK);
    pinfeed_stats stats = stats_of(run.loader);
    feed_read(&run, 0, batch);
    pinfeed_release(batch, run.streams[0]);
    cr_assert_eq(feed_close(&run), config.batch_size);
    return stats;
}

Test(wire, a_doubted_row_counts_once_and_as_the_hosts)
{
    pinfeed_config config = decoding("device");
    config.transform = "Resize((8, 8)), ToTensor()";
    pinfeed_stats stats = stats_of_one_batch(doubtful_source(24), config);
    cr_expect_eq(stats.images_decoded, 24);
    cr_expect(stats.device_decoded >= 16 && stats.device_decoded < 24);
}

Test(wire, only_what_is_used_crosses_the_bus)
{
    enum { FILES = 10, PNGS = FILES / 5, PIXELS = 224 * 224 * 3, TABLES = 16 << 10 };
    pinfeed_config config = decoding("device");
    config.transform = "Resize((224, 224)), ToTensor()";
    config.device_memory = 0;
    pinfeed_stats stats = stats_of_one_batch(photo_source(FILES), config);
    cr_expect_eq(stats.device_decoded, FILES - PNGS);
    cr_expect_gt(stats.bytes_copied, PNGS * PIXELS);
    cr_expect_lt(stats.bytes_copied, PNGS * PIXELS + (FILES - PNGS) * TABLES);
}

/* The files that are measured at open are the first 32, which are tiny. */
Test(wire, scans_that_find_their_room_full_go_through_the_host)
{
    enum { FILES = 44, SMALL = 32 };
    for (int i = 0; i < FILES; i++) {
        int side = i < SMALL ? 8 : 400;
        test_blob photo = test_make_jpeg((test_jpeg_kind){side, side, .quality = 100}, i);
        test_write(test_path("uneven/a/%02d.jpg", i), photo.data, photo.size);
        free(photo.data);
    }
    pinfeed_config config = decoding("device");
    config.transform = "Resize((8, 8)), ToTensor()";
    config.threads = 1; /* so that the small ones come first */
    pinfeed_stats stats = stats_of_one_batch(folder_source(test_path("uneven")), config);
    cr_expect(stats.device_decoded > SMALL && stats.device_decoded < FILES, "%d",
              (int)stats.device_decoded);
}

Test(wire, an_image_too_large_for_the_scratch_goes_through_the_host)
{
    for (int i = 0; i < 2; i++) {
        test_blob photo = test_make_jpeg((test_jpeg_kind){i ? 2400 : 24, 2400, .quality = 10}, i);
        test_write(test_path("large/a/%d.jpg", i), photo.data, photo.size);
        free(photo.data);
    }
    pinfeed_config config = decoding("device");
    config.transform = "Resize((8, 8)), ToTensor()";
    config.exact = true;
    cr_expect_eq(stats_of_one_batch(folder_source(test_path("large")), config).device_decoded, 1);
}

Test(wire, a_doubted_file_that_is_gone_fails_its_batch_and_no_other)
{
    enum { FILES = 24 };
    pinfeed_config config = decoding("device");
    config.transform = "Resize((8, 8)), ToTensor()";
    config.batch_size = FILES;
    config.slots = 2;
    config.device_slots = 1;
    open_run(doubtful_source(FILES), config, 1);
    pinfeed_batch *held;
    cr_assert_eq(pinfeed_next(run.loader, NULL, &held, NULL), PINFEED_OK);
    while (stats_of(run.loader).slots_ready == 0)
        usleep(200);

    /* The second batch has been read, and waits for the device slot. */
    const char *folder = test_path("doubtful-%d/a", FILES), *hidden = test_path("hidden");
    cr_assert_eq(rename(folder, hidden), 0);
    pinfeed_release(held, NULL);
    cr_assert_eq(feed_step(&run), PINFEED_END);
    cr_expect_eq(feed_step(&run), PINFEED_ERROR_IO);
    assert_mentions(run.err.message, ".jpg");

    cr_assert_eq(rename(hidden, folder), 0);
    pinfeed_set_epoch(run.loader, 9, NULL);
    cr_expect_eq(feed_step(&run), PINFEED_OK, "%s", run.err.message);
    cr_expect_eq(feed_close(&run), FILES);
}

static void await_full_ring(void)
{
    for (pinfeed_stats stats; stats = stats_of(run.loader), stats.slots_ready < stats.slots;)
        usleep(200);
}

Test(wire, auto_leaves_the_gpu_alone_until_the_trainer_waits)
{
    pinfeed_config config = decoding("auto");
    config.slots = 4;
    open_run(ordinary_photos(), config, 200);
    for (int step = 0; step < 8; step++) {
        await_full_ring();
        cr_assert_geq(feed_step(&run), PINFEED_OK);
    }
    await_full_ring();
    cr_expect_eq(stats_of(run.loader).device_decoded, 0);

    /* A jump drops what was prefetched. Only a race that the trainer always lost would fail. */
    for (int jump = 1; jump < 100 && stats_of(run.loader).device_decoded == 0; jump++) {
        pinfeed_set_epoch(run.loader, 10 * jump, NULL);
        cr_assert_eq(feed_step(&run), PINFEED_OK);
    }
    cr_expect_gt(stats_of(run.loader).device_decoded, 0);
    cr_expect_gt(feed_close(&run), 0);
}

static twins_result expect_host_decodes(pinfeed_config config, const char *warning)
{
    twins_result result = compare_twins(ordinary_photos(), config, 1);
    cr_expect_eq(result.stats.device_decoded, 0, "%s", result.warning);
    cr_expect(warning
                  ? strstr(result.warning, "decoded on the host") && strstr(result.warning, warning)
                  : !*result.warning,
              "%s", result.warning);
    assert_clean();
    return result;
}

Test(wire, a_gpu_that_fails_the_comparison_at_open_still_converts)
{
    for (int i = 0; i < 2; i++) {
        start_double((double_settings){.wrong_decoder = true});
        pinfeed_stats stats = expect_host_decodes(decoding(i ? "auto" : "device"), "differ").stats;
        cr_expect(stats.device_converts && stats.device_bytes < PF_MIB);
    }
}

Test(wire, a_gpu_that_runs_no_kernel_only_copies)
{
    start_double((double_settings){.newest_ptx = 10});
    pinfeed_config config = decoding("device");
    config.transform = TRAINING ", RandomErasing(), MixUp()";
    cr_expect_not(expect_host_decodes(config, "PTX").stats.device_converts);
}

Test(wire, device_says_why_it_cannot_where_auto_just_stays_on_the_host)
{
    for (int i = 0; i < 2; i++) {
        const pinfeed_config usual = decoding(i ? "auto" : "device");
        pinfeed_config config = usual;
        config.manual_copy = true;
        expect_host_decodes(config, i ? NULL : "manual_copy");
        config = usual;
        config.host_convert = true;
        expect_host_decodes(config, i ? NULL : "host_convert");
        config = usual;
        config.device = "cpu";
        expect_host_decodes(config, i ? NULL : "do not go to a GPU");
        config = usual;
        config.outputs = (pinfeed_output[]){{sizeof(pinfeed_output), "one", "image"},
                                            {sizeof(pinfeed_output), "two", "image"}};
        config.output_count = 2;
        config.transform = TRAINING ", RandomErasing()";
        cr_expect(expect_host_decodes(config, i ? NULL : "views").stats.device_converts);
    }
    pinfeed_config u8 = decoding("auto");
    u8.transform = "Resize((8, 8))";
    cr_expect_not(expect_host_decodes(u8, NULL).stats.device_converts);
}

static bool brighten(void *user, const pinfeed_canvas *canvas)
{
    (void)user;
    canvas->pixels[0] = 255;
    return true;
}

Test(wire, a_step_that_the_gpu_lacks_is_named)
{
    pinfeed_config config = decoding("device");
    config.custom_transforms =
        &(pinfeed_custom_transform){sizeof(pinfeed_custom_transform), "Brighten", brighten};
    config.custom_transform_count = 1;
    config.transform = "Resize((8, 8)), Brighten(), ToTensor()";
    expect_host_decodes(config, "Brighten");
    config.transform = "CenterCrop(8), Normalize(imagenet), RandomCrop(10, padding=2)";
    expect_host_decodes(config, "RandomCrop");

    start_double((double_settings){.devices = 2});
    config.device = "cuda:0,1";
    config.transform = TRAINING ", CutMix()";
    cr_expect(expect_host_decodes(config, "mixed").stats.device_converts);
}

static uint64_t planned_scratch(pinfeed_config config, pinfeed_memory_plan *plan)
{
    pinfeed_source *source = ordinary_photos();
    *plan = (pinfeed_memory_plan){.size = sizeof *plan};
    pinfeed_plan(source, &config, plan, &run.err);
    pinfeed_source_close(source);
    for (int i = 0; i < plan->item_count; i++) {
        if (strcmp(plan->items[i].name, "device scratch") == 0)
            return plan->items[i].bytes;
    }
    return 0;
}

static int64_t least_named(const char *message)
{
    const char *words = "the least that works is ", *at = strstr(message, words);
    cr_assert_not_null(at, "%s", message);
    return strtoll(at + strlen(words), NULL, 10);
}

Test(wire, the_scratch_is_fixed_and_gives_way_to_device_memory)
{
    pinfeed_memory_plan plan;
    pinfeed_config config = decoding("device");
    config.device_memory = 0;
    for (config.batch_size = 1; config.batch_size < 20; config.batch_size *= 4)
        cr_expect_eq(planned_scratch(config, &plan), 128 * PF_MIB);
    config.device_memory = 40 * PF_MIB;
    cr_expect_lt(planned_scratch(config, &plan), 40 * PF_MIB);
    cr_expect_eq(plan.device_bytes, 40 * PF_MIB);

    config.device_memory = 4 * PF_MIB;
    cr_expect_eq(planned_scratch(config, &plan), 0);
    cr_assert_eq(run.err.status, PINFEED_ERROR_MEMORY);
    int64_t least = least_named(run.err.message);
    config.decode = "auto";
    cr_expect(planned_scratch(config, &plan) == 0 && plan.device_bytes > 0);
    cr_expect_eq(expect_host_decodes(config, "device_memory").stats.device_bytes,
                 plan.device_bytes);

    config.decode = "device";
    config.device_memory = least;
    pinfeed_stats stats = compare_twins(ordinary_photos(), config, 1).stats;
    cr_expect(stats.device_decoded >= 12 && stats.device_bytes == (uint64_t)least);
}

Test(wire, the_host_erases_if_only_that_fits_device_memory)
{
    pinfeed_memory_plan plan;
    pinfeed_config config = decoding("host");
    config.transform = TRAINING ", RandomErasing()";
    config.outputs = (pinfeed_output[]){{sizeof(pinfeed_output), "one", "image"},
                                        {sizeof(pinfeed_output), "two", "image"}};
    config.output_count = 2;
    config.device_memory = 1;
    planned_scratch(config, &plan);
    config.device_memory = least_named(run.err.message) - 1;
    planned_scratch(config, &plan);
    cr_expect_eq(plan.device_bytes, 0, "less than the least works too");

    config.device_memory++;
    twins_result result = compare_twins(ordinary_photos(), config, 1);
    cr_expect_not(result.stats.device_converts);
    assert_mentions(result.warning, "device_memory");
    config.host_convert = true;
    planned_scratch(config, &plan);
    cr_expect_eq(plan.device_bytes, result.stats.device_bytes);

    config.host_convert = false;
    config.device_memory = least_named(result.warning);
    cr_expect(compare_twins(ordinary_photos(), config, 1).stats.device_converts);
}

Test(wire, a_gpu_that_cannot_mix_says_so_and_still_converts)
{
    start_double((double_settings){.fault = {1, "cuModuleLoadData", CUDA_ERROR_INVALID_PTX}});
    pinfeed_config config = decoding("host");
    config.transform = TRAINING ", CutMix()";
    twins_result result = compare_twins(ordinary_photos(), config, 1);
    assert_mentions(result.warning, "mixed on the host");
    cr_expect(result.stats.device_converts);
}

Test(wire, the_checks_at_open_stay_within_their_allowance)
{
    for (int i = 0; i < 2; i++) {
        start_double_plainly();
        pinfeed_config config = decoding(i ? "device" : "host");
        config.transform = "Resize((2, 2)), RandomEqualize(), ToTensor(), RandomErasing()";
        config.slots = config.batch_size = 1;
        pinfeed_stats stats = compare_twins(ordinary_photos(), config, 0).stats;
        uint64_t allowance = i ? PF_MIB : 128 * PF_KIB;
        cr_expect(stats.device_converts);
        cr_expect_leq(double_count().peak_pinned_bytes, allowance, "%zu",
                      (size_t)double_count().peak_pinned_bytes);
        cr_expect_leq(double_count().device[0].peak_bytes, PF_MAX(stats.device_bytes, allowance));
    }
}

Test(wire, on_a_pool_the_scratch_gives_way_to_larger_slots)
{
    for (int i = 0; i < 2; i++) {
        pinfeed_config small = decoding(i ? "auto" : "device"), large = decoding("host");
        small.pool = large.pool = pinfeed_pool_create(NULL);
        large.transform = "Resize((300, 300)), ToTensor()"; /* 11 MB of device slots */
        open_run(ordinary_photos(), small, 6);
        cr_assert_eq(feed_epoch(&run), PINFEED_END);

        pinfeed_source *source = ordinary_photos();
        pinfeed_error err;
        pinfeed_loader *other = pinfeed_open(source, &large, &err);
        cr_assert_eq(other != NULL, i, "only auto can do without its scratch");
        large.device_memory = other ? large.device_memory : least_named(err.message);
        other = other ? other : pinfeed_open(source, &large, &err);
        cr_assert_not_null(other, "%s", err.message);
        cr_expect_eq(double_count().device[0].bytes, (uint64_t)large.device_memory);
        cr_expect_eq(stats_of(other).device_bytes, (uint64_t)large.device_memory);
        if (i)
            assert_mentions(compare_twins(ordinary_photos(), small, 1).warning, "device_memory");

        int64_t before = stats_of(run.loader).device_decoded;
        cr_assert_eq(feed_epoch(&run), PINFEED_END);
        cr_expect_eq(stats_of(run.loader).device_decoded > before, !i);
        pinfeed_close(other);
        pinfeed_source_close(source);
        pinfeed_pool_close(small.pool);
        cr_expect_eq(feed_close(&run), 24);
        assert_clean();
    }
}

Test(wire, decode_and_fetch_refuse_what_they_do_not_know)
{
    cr_assert_not(feed_open(&run, ordinary_photos(), decoding("gpu"), 0));
    assert_mentions(run.err.message, "decode: \"gpu\" is not host, device or auto");
    feed_close(&run);

    open_run(ordinary_photos(), decoding("device"), 1);
    pinfeed_batch *batch;
    cr_assert_eq(pinfeed_next(run.loader, NULL, &batch, NULL), PINFEED_OK);
    cr_expect_eq(pinfeed_fetch(batch, 9, &(char){0}, NULL), PINFEED_ERROR_USAGE);
    pinfeed_release(batch, NULL);
    feed_close(&run);
}
