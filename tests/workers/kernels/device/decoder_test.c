/* The decoding kernels' source on the host, which needs no CUDA. */
#include <criterion/criterion.h>
#include <glob.h>

#include "tests/support/baseline.h"
#include "tests/support/photos.h"
#include "tests/support/wire.h"
#include "workers/codec/baseline/seek.h"

TestSuite(device_decoder, .timeout = 300);

#define TRAINING "RandomResizedCrop(224), RandomHorizontalFlip()"

static test_wire wire;

typedef struct outcome {
    int scans, used_tables, doubts;
    size_t bytes;
} outcome;

/* Checks the rows so far, forgets them, and adds to the total. */
static void run(outcome *total, size_t spare_scratch, uint64_t seed)
{
    int doubts;
    const char *broken = test_check_wire(&wire, wire.scratch_size + spare_scratch, seed, &doubts);
    cr_assert_null(broken, "seed %d: %s", (int)seed, broken);
    total->scans += wire.scans;
    total->used_tables += wire.used_tables;
    total->doubts += doubts;
    total->bytes += wire.payloads.size;
    test_wire_free(&wire);
}

static outcome run_one(test_wire_request request)
{
    outcome result = {0};
    test_wire_add(&wire, request);
    run(&result, 0, request.seed);
    return result;
}

static void add_visits(test_blob file, uint64_t seed, const char *recipe)
{
    test_blob table = test_baseline_table(file);
    test_wire_add(&wire, (test_wire_request){file, {0}, 2 * seed, recipe});
    test_wire_add(&wire, (test_wire_request){file, table, 2 * seed + 1, recipe});
    free(table.data);
}

static test_blob seeded_file(int seed, int most_side)
{
    pf_random random = {pf_mix(seed)};
    test_jpeg_kind kind = test_draw_ordinary(&random, most_side);
    kind.orientation = seed % 9;
    return test_make_jpeg(kind, seed);
}

Test(device_decoder, seeded_files_give_the_hosts_bytes)
{
    outcome total = {0};
    for (int seed = 0; seed < 1200; seed++) {
        test_blob file = seeded_file(seed, seed % 3 ? 40 : 320);
        add_visits(file, seed, NULL);
        run(&total, 0, seed);
        free(file.data);
    }
    cr_assert_eq(total.scans, 2400);
    cr_assert_gt(total.used_tables, 300);
    cr_assert_eq(total.doubts, 0);
}

Test(device_decoder, a_batch_leaves_the_hosts_rows_alone_in_chunks_of_any_size)
{
    static const size_t spares[] = {0, 20 * PF_KIB, 16 * PF_MIB};
    for (size_t i = 0; i < PF_COUNT(spares); i++) {
        for (int row = 0; row < PF_MOST_CHUNK_ROWS + 9; row++) {
            test_blob file = row % 7 == 0 ? test_png(9, 13, row) : seeded_file(row, 24);
            file.size = row % 50 == 1 ? 20 : file.size;
            test_wire_add(&wire, (test_wire_request){file, .seed = row});
            free(file.data);
        }
        outcome total = {0};
        wire.stride += i;
        run(&total, spares[i], i);
        cr_assert_gt(total.scans, 300);
        cr_assert_eq(total.doubts, 0);
    }
}

Test(device_decoder, large_files_shrink_on_load_as_the_host_does)
{
    for (int seed = 0; seed < 12; seed++) {
        int shrink = 2 << seed % 3;
        test_jpeg_kind kind = {80 * shrink + seed, 72 * shrink + seed, .sampling_x = 1 + seed % 2,
                               .sampling_y = 1 + seed / 6};
        test_blob file = test_make_jpeg(kind, seed);
        add_visits(file, seed, "RandomResizedCrop(16, scale=(0.9, 1)), RandomHorizontalFlip()");
        cr_assert_eq(wire.rows[0].frame.luma_side, 8 / shrink, "seed %d", seed);
        outcome total = {0};
        run(&total, 0, seed);
        cr_assert_eq(total.doubts, 0);
        free(file.data);
    }
}

Test(device_decoder, a_row_that_outgrows_its_memory_is_refused)
{
    test_blob file = test_jpeg(40, 30, 0);
    test_wire_add(&wire, (test_wire_request){file, .recipe = "Resize(8)"});
    int doubts;
    cr_assert_str_eq(test_check_wire(&wire, wire.scratch_size - 1, 0, &doubts),
                     "a row does not fit");
    wire.stride--;
    cr_assert_str_eq(test_check_wire(&wire, wire.scratch_size, 0, &doubts), "a row does not fit");
    test_wire_free(&wire);
    free(file.data);
}

Test(device_decoder, damage_gives_the_hosts_bytes_or_a_doubt)
{
    outcome total = {0};
    for (int seed = 0; seed < 1500; seed++) {
        test_blob file = seeded_file(seed, seed % 4 ? 40 : 200);
        test_damage_scan(file, seed);
        add_visits(file, seed, NULL);
        run(&total, 0, seed);
        free(file.data);
    }
    cr_assert_gt(total.doubts, total.scans / 10);
    cr_assert_lt(total.doubts, total.scans * 9 / 10);
}

Test(device_decoder, a_scan_that_is_cut_short_is_left_to_the_host_or_doubted)
{
    for (int seed = 0; seed < 60; seed++) {
        test_blob file = test_jpeg(120, 90, seed);
        file.size -= 100 + 10 * seed;
        test_wire_request request = {file, .seed = seed, .recipe = "Resize(30)"};
        cr_assert_eq(run_one(request).scans, 0);
        file.data[file.size - 2] = 0xff;
        file.data[file.size - 1] = 0xd9;
        cr_assert_eq(run_one(request).doubts, 1, "seed %d", seed);
        free(file.data);
    }
}

Test(device_decoder, other_kinds_of_jpeg_are_left_to_the_host)
{
    static const test_jpeg_kind kinds[] = {
        {.scans = TEST_PROGRESSIVE}, {.scans = TEST_SCAN_PER_COMPONENT},
        {.colours = TEST_CMYK},      {.colours = TEST_RGB},
        {.arithmetic = true},        {.sampling_x = 4, .sampling_y = 1},
    };
    for (size_t i = 0; i < PF_COUNT(kinds); i++) {
        test_jpeg_kind kind = kinds[i];
        kind.width = kind.height = 50;
        test_blob file = test_make_jpeg(kind, i);
        cr_assert_eq(run_one((test_wire_request){file, .seed = i}).scans, 0, "kind %zu", i);
        free(file.data);
    }
}

Test(device_decoder, only_the_crops_part_crosses_where_seek_points_are_known)
{
    test_blob plain = test_jpeg(800, 800, 0);
    test_blob restarts = test_make_jpeg((test_jpeg_kind){800, 800, .restart_interval = 5}, 0);
    test_blob table = test_baseline_table(plain);
    const char *crop = "CenterCrop(160)"; /* a 25th of the image */
    cr_assert_gt(run_one((test_wire_request){plain, .recipe = crop}).bytes, plain.size * 9 / 10);
    cr_assert_lt(run_one((test_wire_request){plain, table, .recipe = crop}).bytes, plain.size / 6);
    cr_assert_lt(run_one((test_wire_request){restarts, .recipe = crop}).bytes, restarts.size / 6);
    free(plain.data);
    free(restarts.data);
    free(table.data);
}

Test(device_decoder, a_wrong_table_is_ignored_and_a_forged_one_does_no_harm)
{
    test_blob file = test_jpeg(200, 150, 0);
    int noticed = 0;
    for (int seed = 0; seed < 100; seed++) {
        test_blob table = test_baseline_table(file);
        table.data[PF_SEAL_SIZE + pf_mix(seed) % (table.size - PF_SEAL_SIZE)] ^= 1 << seed % 8;
        test_wire_request request = {file, table, seed, "Resize(40)"};
        outcome ignored = run_one(request);
        cr_assert(ignored.scans == 1 && ignored.used_tables == 0 && ignored.doubts == 0);

        test_baseline_reseal(table, file);
        test_wire_add(&wire, request);
        int doubts;
        test_check_wire(&wire, wire.scratch_size, seed, &doubts); /* it may give any pixels */
        noticed += wire.scans == 0 || doubts > 0;
        test_wire_free(&wire);
        free(table.data);
    }
    cr_assert_gt(noticed, 0);
    free(file.data);
}

/* A grey file whose scan is all zeros, in blocks of 129 bits. No bit shows where a block starts, so
 * a thread that starts out of step stays so. */
static test_blob never_in_step(int width, int height)
{
    enum { HEADER = 2 + 69 + 13 + 22 + 22 + 10 };
    size_t scan = (size_t)(width / 8) * (height / 8) * 129 / 8;
    test_blob file = {calloc(HEADER + scan + 2 + PF_PADDING, 1), HEADER + scan + 2};
    uint8_t *at = mempcpy(file.data, "\xff\xd8\xff\xdb\0\x43\0", 7);
    at = (uint8_t *)memset(at, 1, 64) + 64;
    uint8_t frame[] = {0xff, 0xc0, 0, 11, 8, height >> 8, height, width >> 8, width, 1, 1, 0x11, 0};
    at = mempcpy(at, frame, sizeof frame);
    at = mempcpy(at, (uint8_t[22]){0xff, 0xc4, 0, 20, 0x00, 0, 0, 1}, 22);
    at = mempcpy(at, (uint8_t[22]){0xff, 0xc4, 0, 20, 0x10, 1, [21] = 1}, 22);
    memcpy(at, (uint8_t[]){0xff, 0xda, 0, 8, 1, 1, 0, 0, 63, 0}, 10);
    memcpy(file.data + file.size - 2, (uint8_t[]){0xff, 0xd9}, 2);
    return file;
}

Test(device_decoder, a_scan_that_never_falls_into_step_is_doubted_if_it_is_long)
{
    test_blob small = never_in_step(128, 128), large = never_in_step(1024, 1024);
    outcome settled = run_one((test_wire_request){small, .recipe = "CenterCrop(64)"});
    cr_assert(settled.scans == 1 && settled.doubts == 0);
    cr_assert_eq(run_one((test_wire_request){large, .recipe = "CenterCrop(64)"}).doubts, 1);
    free(small.data);
    free(large.data);
}

/* Visits each file twice with `recipe`, and twice with seeded ones. */
static outcome run_shared(const char *pattern, const char *recipe, int *visits)
{
    const char *path = test_data(pattern);
    glob_t found;
    if (!path || glob(path, 0, NULL, &found) != 0)
        cr_skip_test("PINFEED_TEST_DATA has no %s", pattern);
    outcome total = {0};
    for (size_t i = 0; i < found.gl_pathc; i++) {
        test_blob file = test_read(found.gl_pathv[i]);
        add_visits(file, i, i % 4 ? recipe : NULL);
        run(&total, 0, i);
        free(file.data);
    }
    *visits = 2 * (int)found.gl_pathc;
    globfree(&found);
    cr_log_info("%s: %d visits, %d scans, %d doubts", pattern, *visits, total.scans, total.doubts);
    return total;
}

static void check_photos(const char *pattern, const char *recipe)
{
    int visits;
    outcome total = run_shared(pattern, recipe, &visits);
    cr_assert_gt(total.scans, visits * 9 / 10);
    cr_assert_leq(total.doubts, visits / 500);
}

Test(device_decoder, imagenet_photos_give_the_hosts_bytes)
{
    check_photos("imagenet/*/*", TRAINING);
}

Test(device_decoder, flower_photos_give_the_hosts_bytes)
{
    check_photos("flowers/*/*.jpg", "Resize(72, interpolation=bicubic), CenterCrop(64)");
}

Test(device_decoder, format_files_give_the_hosts_bytes)
{
    int visits;
    cr_assert_gt(run_shared("formats/*/*.jpg", NULL, &visits).scans, 30);
    cr_assert_gt(run_shared("formats/jpegsuite/*/*.jpg", NULL, &visits).scans, 60);
}
