#include <criterion/criterion.h>
#include <glob.h>
#include <stdlib.h>
#include <string.h>

#include "tests/support/baseline.h"
#include "tests/support/photos.h"
#include "tests/support/progressive.h"
#include "workers/codec/progressive/progressive.h"
#include "workers/codec/progressive/script.h"

TestSuite(progressive, .timeout = 300);

static const test_script usual;

/* Returns whether our decoder took every visit. Frees `file`. */
static bool is_taken(test_blob file, int shrink, uint64_t seed, int regions)
{
    bool all_done;
    const char *broken = test_check_baseline(file, shrink, seed, regions, &all_done);
    cr_assert_null(broken, "seed %d, shrink %d: %s", (int)seed, shrink, broken);
    free(file.data);
    return all_done;
}

/* Bytes after the end of the image earn a file a denser table. Frees `file`. */
static test_blob with_filler(test_blob file, size_t filler)
{
    test_blob longer = {calloc(file.size + filler + PF_PADDING, 1), file.size + filler};
    cr_assert_not_null(longer.data);
    memcpy(longer.data, file.data, file.size);
    free(file.data);
    return longer;
}

Test(progressive, seeded_scans_equal_libjpeg)
{
    for (int seed = 0; seed < 400; seed++) {
        test_blob file = test_draw_progressive(seed, seed % 20 ? 100 : 400);
        file = with_filler(file, seed % 5 ? (size_t)1000 << seed % 9 : 0);
        cr_assert(is_taken(file, seed % 2 ? 1 : 1 << seed / 2 % 4, seed, 4), "seed %d", seed);
    }
}

/* At the lowest quality one symbol ends up to 32,767 blocks, across many seek points. */
Test(progressive, long_runs_and_long_sides_equal_libjpeg)
{
    const test_jpeg_kind kinds[] = {
        {1600, 1400, TEST_GREY, .quality = 1},
        {65500, 3, .sampling_x = 2, .quality = 20},
        {3, 65500, .sampling_x = 2, .sampling_y = 2, .quality = 20},
    };
    for (size_t i = 0; i < PF_COUNT(kinds); i++)
        cr_assert(is_taken(test_rescan(test_make_jpeg(kinds[i], i), &usual), 1, i, 3));
}

static test_blob grey_with(const test_script *script)
{
    return test_rescan(test_make_jpeg((test_jpeg_kind){40, 40, TEST_GREY}, 1), script);
}

Test(progressive, files_that_libjpeg_smooths_are_handed_over)
{
    cr_assert(is_taken(grey_with(&(test_script){2, {{1}, {1, 1, 9}}}), 1, 0, 1));
    cr_assert(!is_taken(grey_with(&(test_script){2, {{1}, {1, 1, 8}}}), 1, 0, 1));
    cr_assert(!is_taken(grey_with(&(test_script){2, {{1}, {1, 1, 63, 1}}}), 1, 0, 1));
    cr_assert(!is_taken(grey_with(&(test_script){1, {{1}}}), 1, 0, 1));
}

Test(progressive, too_many_scans_are_handed_over)
{
    test_script script = {PF_MOST_SCANS};
    for (int k = 0; k < 64; k++)
        script.scans[k] = (test_scan){1, k, k};
    cr_assert(is_taken(grey_with(&script), 1, 0, 1));
    script.count++;
    cr_assert(!is_taken(grey_with(&script), 1, 0, 1));
}

Test(progressive, every_truncation_is_handed_over)
{
    test_blob file = grey_with(&(test_script){.restart_rows = 2});
    for (size_t size = 0; size < file.size; size++) {
        test_blob cut = test_blob_copy(file.data, size);
        pf_visit visit = {{cut.data, cut.size}, 1, {0, 0, 1, 1}};
        cr_assert(!test_visit(&visit, pf_simd_best()), "it took %zu bytes", size);
        test_visit_release(&visit);
        free(cut.data);
    }
    free(file.data);
}

Test(progressive, altered_files_equal_libjpeg_or_are_handed_over)
{
    pf_random random = {1};
    int taken = 0;
    for (int seed = 0; seed < 1000; seed++) {
        test_blob file = test_draw_progressive(seed, 50);
        file.data[pf_random_below(&random, file.size)] ^= 1 << pf_random_below(&random, 8);
        taken += is_taken(with_filler(file, 8000), 1 << seed % 4, seed, 1);
    }
    cr_assert(taken > 100 && taken < 900, "both outcomes should be common: %d", taken);
}

Test(progressive, altered_tables_do_no_harm)
{
    for (int seed = 0; seed < 200; seed++) {
        test_blob file = with_filler(test_draw_progressive(seed, 100), (size_t)4000 << seed % 6);
        const char *broken = test_check_altered_table(file, seed);
        cr_assert_null(broken, "seed %d: %s", seed, broken);
        free(file.data);
    }
}

Test(progressive, scratch_does_not_grow_with_the_height)
{
    size_t sizes[2];
    for (int i = 0; i < 2; i++) {
        test_jpeg_kind kind = {400, i ? 1600 : 160, TEST_GREY, TEST_PROGRESSIVE, .quality = 5};
        test_blob file = test_make_jpeg(kind, 1);
        pf_visit visit = {{file.data, file.size}, 1, {0, 0, 99, 99}};
        sizes[i] = pf_progressive_decoder.scratch(&visit) - 3 * file.size;
        free(file.data);
    }
    cr_assert_leq(sizes[1], sizes[0]);
}

/* Index files hold tables, so this is written from the manual and not from the code. The file is
 * grey, of 8 by 8 blocks. Each takes 3 bits to raise DC by 1, and 8 bits end the AC of them all. */
Test(progressive, the_table_format_is_fixed)
{
    static const char scans[] = "\xff\xc2\0\x0b\x08\0\x40\0\x40\1\1\x11\0"
                                "\xff\xc4\0\x26"
                                "\x00\0\1\0\0\0\0\0\0\0\0\0\0\0\0\0\0\1"
                                "\x10\0\1\0\0\0\0\0\0\0\0\0\0\0\0\0\0\x60"
                                "\xff\xda\0\x08\1\1\0\0\0\0"
                                "\x24\x92\x49\x24\x92\x49\x24\x92\x49\x24\x92\x49"
                                "\x24\x92\x49\x24\x92\x49\x24\x92\x49\x24\x92\x49"
                                "\xff\xda\0\x08\1\1\0\1\x3f\0"
                                "\x00\xff\xd9";
    uint8_t bytes[2600] = {0xff, 0xd8, 0xff, 0xdb, 0, 67, 0};
    memset(bytes + 7, 1, 64);
    memcpy(bytes + 71, scans, sizeof scans - 1);
    test_blob file = test_blob_copy(bytes, sizeof bytes);

    /* The scans have 192 and 8 bits, so an MCU's points take 8 + 11 and 4 + 4. */
    uint8_t expected[16 + 27] = {[4] = 2, [8] = 2600 % 256, [9] = 2600 / 256, [12] = 8, [14] = 1};
    for (int row = 0; row < 8; row++) {
        int points = 24 * row | (1024 + 8 * row) << 8 | (row ? 8 << 19 | 8 << 23 : 0);
        for (int bit = 0, at = 27 * row; bit < 27; bit++, at++)
            expected[16 + at / 8] |= (points >> bit & 1) << at % 8;
    }
    test_baseline_reseal((test_blob){expected, sizeof expected}, file);

    test_blob table = test_baseline_table(file);
    cr_assert_eq(table.size, sizeof expected);
    cr_assert_arr_eq(table.data, expected, sizeof expected);
    free(table.data);
    cr_assert(is_taken(file, 1, 0, 6));
}

Test(progressive, imagenet_equals_libjpeg)
{
    const char *path = test_data("imagenet/*/*");
    glob_t found;
    if (!path || glob(path, 0, NULL, &found) != 0)
        cr_skip_test("PINFEED_TEST_DATA has no ImageNet photos");
    for (size_t i = 0; i < found.gl_pathc; i += 8) {
        test_blob file = test_rescan(test_read(found.gl_pathv[i]), &usual);
        cr_assert(is_taken(file, 1 << i / 8 % 4, i, 3), "%s", found.gl_pathv[i]);
    }
    globfree(&found);
}
