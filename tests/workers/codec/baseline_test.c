#include <criterion/criterion.h>
#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <jpeglib.h>

#include "tests/support/baseline.h"
#include "tests/support/photos.h"

TestSuite(baseline, .timeout = 300);

static int below(pf_random *random, int bound)
{
    return (int)pf_random_below(random, bound);
}

/* Returns whether the fast path took every visit. */
static bool check(test_blob file, int shrink, uint64_t seed, int regions)
{
    bool all_done;
    const char *broken = test_check_baseline(file, shrink, seed, regions, &all_done);
    cr_assert_null(broken, "seed %d, shrink %d: %s", (int)seed, shrink, broken);
    return all_done;
}

static void check_taken(test_blob file, int shrink, uint64_t seed, int regions)
{
    cr_assert(check(file, shrink, seed, regions), "seed %d was handed over", (int)seed);
    free(file.data);
}

static void check_handed_over(test_blob file, const char *what)
{
    pf_visit job = {{file.data, file.size}, 1, {0, 0, 1, 1}, .record = true};
    cr_assert(!test_visit(&job, pf_simd_best()) && job.new_table.size == 0, "it took %s", what);
    test_visit_release(&job);
}

static uint8_t *find(test_blob file, const char *bytes)
{
    uint8_t *found = memmem(file.data, file.size, bytes, strlen(bytes));
    cr_assert_not_null(found);
    return found;
}

/* Frees `file`. */
static test_blob with_inserted(test_blob file, const uint8_t *at, const char *bytes, size_t size)
{
    size_t before = (size_t)(at - file.data);
    test_blob longer = test_blob_copy(file.data, file.size + size); /* takes some of the padding */
    memcpy(longer.data + before, bytes, size);
    memcpy(longer.data + before + size, at, file.size - before);
    free(file.data);
    return longer;
}

Test(baseline, generated_files_equal_libjpeg)
{
    pf_random random = {1};
    for (int seed = 0; seed < 600; seed++) {
        test_jpeg_kind kind = test_draw_ordinary(&random, seed % 10 ? 120 : 600);
        check_taken(test_make_jpeg(kind, seed), seed % 3 ? 1 << below(&random, 4) : 1, seed, 5);
    }
}

Test(baseline, every_tiny_size_equals_libjpeg)
{
    int seed = 0;
    for (int sampling = 0; sampling < 4; sampling++) {
        for (int side = 1; side <= 34; side++) {
            for (int shrink = 1; shrink <= 8; shrink *= 2, seed++) {
                test_jpeg_kind kind = {side, 1 + (side * 7 + shrink) % 34,
                                       .sampling_x = 1 + sampling % 2,
                                       .sampling_y = 1 + sampling / 2};
                check_taken(test_make_jpeg(kind, seed), shrink, seed, 2);
            }
        }
    }
}

Test(baseline, long_scans_and_long_sides_equal_libjpeg)
{
    const test_jpeg_kind kinds[] = {
        {1500, 1100, .quality = 60},
        {1500, 1100, .sampling_x = 2, .sampling_y = 2, .restart_interval = 94},
        {1200, 900, TEST_GREY, .restart_interval = 5000},
        {65500, 3, .sampling_x = 2},
        {3, 65500, .sampling_x = 2, .sampling_y = 2},
    };
    for (size_t i = 0; i < PF_COUNT(kinds); i++)
        check_taken(test_make_jpeg(kinds[i], i), 1, i, 3);
}

/* A 4:4:4 file whose lower quarter is a photo, and the rest flat. */
static test_blob make_sky(int side, bool one_set_of_codes, int quant_step)
{
    test_blob pixels = test_pixels(side, side, 1);
    memset(pixels.data, 200, pixels.size / 4 * 3);
    struct jpeg_error_mgr errors;
    struct jpeg_compress_struct jpeg = {.err = jpeg_std_error(&errors)};
    unsigned char *data = NULL;
    unsigned long size = 0;
    jpeg_create_compress(&jpeg);
    jpeg_mem_dest(&jpeg, &data, &size);
    jpeg.image_width = jpeg.image_height = side;
    jpeg.input_components = 3;
    jpeg.in_color_space = JCS_RGB;
    jpeg_set_defaults(&jpeg);
    jpeg_set_quality(&jpeg, 95, TRUE);
    jpeg.quant_tbl_ptrs[0]->quantval[63] = (UINT16)quant_step;
    jpeg.optimize_coding = TRUE;
    jpeg.comp_info[0].h_samp_factor = jpeg.comp_info[0].v_samp_factor = 1;
    for (int i = 0; i < 3; i++)
        jpeg.comp_info[i].dc_tbl_no = jpeg.comp_info[i].ac_tbl_no = one_set_of_codes ? 0 : i;
    for (int ac = 0; ac < 2; ac++) {
        JHUFF_TBL **tables = ac ? jpeg.ac_huff_tbl_ptrs : jpeg.dc_huff_tbl_ptrs;
        tables[2] = jpeg_alloc_huff_table((j_common_ptr)&jpeg);
        *tables[2] = *tables[1];
    }
    jpeg_start_compress(&jpeg, TRUE);
    for (int y = 0; y < side; y++)
        jpeg_write_scanlines(&jpeg, &(JSAMPROW){pixels.data + (size_t)y * side * 3}, 1);
    jpeg_finish_compress(&jpeg);
    jpeg_destroy_compress(&jpeg);
    test_blob file = test_blob_copy(data, size);
    free(data);
    free(pixels.data);
    return file;
}

/* Scouts run out of notes in a flat sky, and with one set of codes cannot tell components apart. */
Test(baseline, files_that_defeat_the_scouts_equal_libjpeg)
{
    check_taken(make_sky(1000, false, 9), 1, 0, 3);
    check_taken(make_sky(400, true, 9), 1, 1, 3);
}

/* A flat grey image whose only two codes are all zeros, and have 16 bits. */
static test_blob make_of_rare_symbols(int side)
{
    test_blob file = {.size = 140 + (size_t)(side / 8) * (side / 8) * 4};
    uint8_t *at = file.data = calloc(file.size + PF_PADDING, 1);
    at = mempcpy(at, (uint8_t[]){0xff, 0xd8, 0xff, 0xdb, 0, 67, 0}, 7);
    at = (uint8_t *)memset(at, 1, 64) + 64;
    at = mempcpy(
        at, (uint8_t[]){0xff, 0xc0, 0, 11, 8, side >> 8, side, side >> 8, side, 1, 1, 0x11, 0}, 13);
    for (int ac = 0; ac < 2; ac++)
        at = mempcpy(at, (uint8_t[22]){0xff, 0xc4, 0, 20, ac << 4, [20] = 1}, 22);
    memcpy(at, (uint8_t[]){0xff, 0xda, 0, 8, 1, 1, 0, 0, 63, 0}, 10);
    memcpy(file.data + file.size - 2, (uint8_t[]){0xff, 0xd9}, 2);
    return file;
}

Test(baseline, lanes_that_meet_only_rare_symbols_let_the_others_finish)
{
    for (int side = 8; side <= 1024; side *= 2)
        check_taken(make_of_rare_symbols(side), 1, side, 3);
}

Test(baseline, harmless_oddities_are_taken)
{
    check_taken(make_sky(64, false, 300), 1, 0, 3); /* 16-bit steps */

    test_blob file = test_make_jpeg((test_jpeg_kind){99, 99, .restart_interval = 7}, 1);
    file = with_inserted(file, find(file, "\xff\xc4"), "\xff\xff\xfe\0\4hi", 7);
    file = with_inserted(file, find(file, "\xff\xd3"), "\xff\xff", 2);
    file = with_inserted(file, file.data + file.size, "junk", 4);
    check_taken(file, 1, 1, 3);
}

Test(baseline, other_kinds_are_handed_over)
{
    const test_jpeg_kind kinds[] = {
        {40, 40, TEST_RGB},
        {40, 40, TEST_CMYK},
        {40, 40, TEST_YCCK},
        {40, 40, .scans = TEST_PROGRESSIVE, .arithmetic = true},
        {40, 40, .scans = TEST_SCAN_PER_COMPONENT},
        {40, 40, .arithmetic = true},
        {40, 40, .sampling_x = 4},
    };
    for (size_t i = 0; i < PF_COUNT(kinds); i++) {
        test_blob file = test_make_jpeg(kinds[i], i);
        cr_assert_eq(test_decoder_for((pf_bytes){file.data, file.size}, &(pf_frame){0}), NULL);
        check_handed_over(file, "another kind");
        free(file.data);
    }
}

Test(baseline, damage_far_from_the_region_is_handed_over)
{
    test_blob file = test_make_jpeg((test_jpeg_kind){120, 120, .restart_interval = 40}, 1);
    for (size_t size = 0; size < file.size; size += size + 50 < file.size ? 37 : 1) {
        test_blob cut = test_blob_copy(file.data, size);
        check_handed_over(cut, "a truncated file");
        if (size + 2 < file.size) {
            cut = with_inserted(cut, cut.data + size, "\xff\xd9", 2);
            check_handed_over(cut, "a truncated file with an end marker");
        }
        free(cut.data);
    }
    find(file, "\xff\xd3")[1] = 0xd4;
    check_handed_over(file, "a restart out of turn");
    free(file.data);

    file = test_jpeg(120, 120, 2);
    file = with_inserted(file, file.data + file.size - 2, "\x55", 1);
    check_handed_over(file, "a stray byte");
    free(file.data);
}

Test(baseline, altered_files_equal_libjpeg_or_are_handed_over)
{
    pf_random random = {2};
    int taken = 0;
    for (int seed = 0; seed < 1500; seed++) {
        test_blob file = test_make_jpeg(test_draw_ordinary(&random, 70), seed);
        file.data[pf_random_below(&random, file.size)] ^= 1 << below(&random, 8);
        taken += check(file, 1 << below(&random, 4), seed, 1);
        free(file.data);
    }
    cr_assert(taken > 150 && taken < 1350, "both outcomes should be common: %d", taken);
}

/* Larger steps than the encoder used take the IDCT through all of its ways to overflow. */
Test(baseline, huge_coefficients_equal_libjpeg_or_are_handed_over)
{
    pf_random random = {3};
    int taken = 0;
    for (int seed = 0; seed < 400; seed++) {
        test_blob file = test_make_jpeg((test_jpeg_kind){8, 8, TEST_GREY, .quality = 100}, seed);
        uint8_t *steps = find(file, "\xff\xdb") + 5;
        for (int i = 0; i < 64; i++)
            steps[i] = (uint8_t)(1 + below(&random, 2 << seed / 4 % 7));
        taken += check(file, 1 << seed % 4, seed, 3);
        free(file.data);
    }
    cr_assert(taken > 40 && taken < 360, "both outcomes should be common: %d", taken);
}

Test(baseline, a_stale_table_is_replaced)
{
    test_blob file = test_jpeg(300, 200, 1);
    test_blob stale = test_baseline_table(file);
    find(file, "\xff\xdb")[9]++; /* the same size, and other pixels */
    test_blob fresh = test_baseline_table(file);

    pf_visit job = {{file.data, file.size}, 1, {0}, {stale.data, stale.size}, true};
    cr_assert(test_visit(&job, pf_simd_best()) && !job.used_table &&
              job.new_table.size == fresh.size && fresh.size > 0);
    cr_assert_arr_eq(job.new_table.data, fresh.data, fresh.size);
    test_visit_release(&job);

    fresh.data[4]++; /* a later version */
    test_baseline_reseal(fresh, file);
    job.table = (pf_bytes){fresh.data, fresh.size};
    cr_assert(test_visit(&job, pf_simd_best()) && !job.used_table);
    test_visit_release(&job);
    free(file.data);
    free(stale.data);
    free(fresh.data);
}

Test(baseline, altered_tables_do_no_harm)
{
    pf_random random = {4};
    for (int seed = 0; seed < 300; seed++) {
        test_blob file = test_make_jpeg(test_draw_ordinary(&random, 200), seed);
        const char *broken = test_check_altered_table(file, seed);
        cr_assert_null(broken, "seed %d: %s", seed, broken);
        free(file.data);
    }
}

/* Index files hold tables, so this is written from the manual and not from the code. The file is
 * grey, and each of its 64 blocks is 5 bits that raise DC by 1. */
Test(baseline, the_table_format_is_fixed)
{
    static const char header[] = "\xff\xc0\0\x0b\x08\0\x40\0\x40\1\1\x11\0"
                                 "\xff\xc4\0\x26"
                                 "\x00\0\1\0\0\0\0\0\0\0\0\0\0\0\0\0\0\1"
                                 "\x10\0\1\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0"
                                 "\xff\xda\0\x08\1\1\0\0\x3f\0";
    uint8_t bytes[1900] = {0xff, 0xd8, 0xff, 0xdb, 0, 67, 0};
    memset(bytes + 7, 1, 64);
    memcpy(bytes + 71, header, sizeof header - 1);
    uint8_t *scan = bytes + 71 + sizeof header - 1;
    for (int bit = 2; bit < 64 * 5; bit += 5)
        scan[bit / 8] |= 0x80 >> bit % 8;
    scan[40] = 0xff;
    scan[41] = 0xd9;
    test_blob file = test_blob_copy(bytes, sizeof bytes);

    uint64_t point = 32 * 5 | (1024ULL + 32) << 31 | 1024ULL << 42 | 1024ULL << 53;
    uint8_t expected[24] = {[4] = 1, [8] = 1900 % 256, [9] = 1900 / 256, [12] = 32};
    for (int i = 0; i < 8; i++)
        expected[16 + i] = (uint8_t)(point >> 8 * i);
    test_baseline_reseal((test_blob){expected, sizeof expected}, file);

    test_blob table = test_baseline_table(file);
    cr_assert_eq(table.size, sizeof expected);
    cr_assert_arr_eq(table.data, expected, sizeof expected);
    free(table.data);
    check_taken(file, 1, 0, 6);
}

/* Returns the share of the files that the fast path took. */
static double check_shared(const char *pattern, int regions)
{
    const char *path = test_data(pattern);
    glob_t found;
    if (!path || glob(path, 0, NULL, &found) != 0)
        cr_skip_test("PINFEED_TEST_DATA has no %s", pattern);
    double taken = 0;
    for (size_t i = 0; i < found.gl_pathc; i++) {
        test_blob file = test_read(found.gl_pathv[i]);
        bool all_done = check(file, 1, i, regions);
        taken += check(file, 2 << i % 3, i, 1) && all_done;
        free(file.data);
    }
    taken /= (double)found.gl_pathc;
    globfree(&found);
    return taken;
}

Test(baseline, imagenet_equals_libjpeg)
{
    cr_assert_eq(check_shared("imagenet/*/*", 2), 1);
}

Test(baseline, flowers_equal_libjpeg)
{
    cr_assert_eq(check_shared("flowers/*/*", 2), 1);
}

Test(baseline, conformance_files_equal_libjpeg_or_are_handed_over)
{
    cr_assert_gt(check_shared("formats/*/*.jpg", 6), 0);
    cr_assert_gt(check_shared("formats/jpegsuite/*/*.jpg", 6), 0);
}
