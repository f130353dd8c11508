#include <criterion/criterion.h>
#include <stdlib.h>
#include <string.h>

#include "tests/support/image_files.h"
#include "tests/workers/codec/expect.h"

enum { SOF0 = 0xc0, DHT = 0xc4, EOI = 0xd9, SOS = 0xda, DQT = 0xdb };

static const test_jpeg_kind photo = {.width = 75, .height = 90, .sampling_x = 2, .sampling_y = 2};

static size_t find_marker(test_blob file, int marker)
{
    const uint8_t *found = memmem(file.data, file.size, (uint8_t[]){0xff, marker}, 2);
    return found ? (size_t)(found - file.data) : 0;
}

static size_t segment_size(test_blob file, size_t at)
{
    return 2 + (file.data[at + 2] << 8 | file.data[at + 3]);
}

static void remove_segments(test_blob *file, int marker)
{
    for (size_t at; (at = find_marker(*file, marker));)
        splice_bytes(file, at, segment_size(*file, at), "", 0);
}

Test(jpeg, regions_of_every_kind_equal_libjpeg)
{
    pf_random random = {1};
    for (int seed = 0; seed < 500; seed++) {
        test_blob file = test_make_jpeg(test_draw_jpeg_kind(&random, seed % 4 ? 130 : 20), seed);
        cr_assert_eq(outcome_of(file, seed), SOUND, "seed %d", seed);
        free(file.data);
    }
}

Test(jpeg, a_table_serves_its_own_file_alone)
{
    test_blob files[2];
    for (int i = 0; i < 2; i++)
        files[i] = test_make_jpeg((test_jpeg_kind){300, 200, .orientation = 6}, i);
    pf_decode_job first = test_job(files[0], (pf_probe_options){0}, NULL);
    first.region = (pf_rect){0};
    first.record = true;
    test_decode(&first, pf_simd_best());
    cr_assert(first.header.seekable && first.ok && first.new_table.size > 0);

    for (int i = 0; i < 2; i++) {
        pf_decode_job later = test_job(files[i], (pf_probe_options){0}, NULL);
        later.table = first.new_table;
        later.record = true;
        test_decode(&later, pf_simd_best());
        cr_expect(later.ok);
        cr_expect_eq(later.used_table, i == 0);
        cr_expect_eq(later.new_table.size > 0, i == 1);
        test_release(&later);
        free(files[i].data);
    }
    test_release(&first);
}

Test(jpeg, damage_acts_alike_on_every_region)
{
    pf_random random = {2};
    int outcomes[OUTCOMES] = {0};
    for (int seed = 0; seed < 400; seed++) {
        test_blob file = test_make_jpeg(test_draw_jpeg_kind(&random, 80), seed);
        size_t scan = find_marker(file, SOS);
        size_t at = scan + pf_random_below(&random, file.size - scan);
        file.data[at] = seed % 3 ? (uint8_t)pf_random_bits(&random) : 0xff;
        outcomes[outcome_of(file, seed)]++;
        free(file.data);
    }
    cr_expect(outcomes[DAMAGED] > 20 && outcomes[REFUSED] > 20);
}

/* A decoder reads a few bytes ahead, so whether it misses the end marker alone is down to luck. */
Test(jpeg, truncation_fails_every_region)
{
    pf_random random = {3};
    for (int seed = 0; seed < 16; seed++) {
        test_jpeg_kind kind = test_draw_jpeg_kind(&random, 60);
        kind.scans = seed % 4;
        test_blob file = test_make_jpeg(kind, seed);
        for (size_t lost = 3; lost + 3 <= file.size; lost += 1 + lost / 8) {
            test_blob cut = test_blob_copy(file.data, file.size - lost);
            expect_refusal(cut, "truncated");
            free(cut.data);
        }
        free(file.data);
    }
}

Test(jpeg, an_end_marker_in_a_thumbnail_does_not_hide_truncation)
{
    test_blob file = test_make_jpeg(photo, 0);
    splice_bytes(&file, file.size / 2, file.size - file.size / 2, "", 0);
    splice_bytes(&file, 2, 0, "\xff\xe5\0\6\xff\xd8\xff\xd9", 8);
    expect_refusal(file, "truncated");
    free(file.data);
}

Test(jpeg, a_short_scan_before_the_end_marker_is_damage)
{
    test_blob file = test_make_jpeg(photo, 0);
    splice_bytes(&file, file.size - 40, 38, "", 0);
    cr_expect_eq(outcome_of(file, 0), DAMAGED);
    free(file.data);
}

Test(jpeg, a_lost_end_marker_is_damage_once_all_rows_are_there)
{
    test_blob file = test_make_jpeg(photo, 0);
    splice_bytes(&file, file.size - 2, 2, (char[32]){0}, 32);
    cr_expect_eq(outcome_of(file, 0), DAMAGED);
    free(file.data);
}

Test(jpeg, harmless_oddities_change_nothing)
{
    test_blob clean = test_make_jpeg(photo, 0);
    test_blob odd = test_make_jpeg(photo, 0);
    splice_bytes(&odd, odd.size, 0, "junk\xff\xd8\xff\xc4", 8);
    expect_same_image(odd, clean);
    splice_bytes(&odd, find_marker(odd, DQT), 0, "stray\xff\xff", 7);
    expect_same_image(odd, clean);
    splice_bytes(&odd, 2, 0, "\xff\xe1\0\20Exif\0\0MM\0*\xff\xff\xff\xf0", 18);
    expect_same_image(odd, clean);
    remove_segments(&odd, DHT); /* as in a frame of Motion JPEG */
    expect_same_image(odd, clean);
    free(clean.data);
    free(odd.data);
}

Test(jpeg, no_file_inherits_tables)
{
    test_blob file = test_make_jpeg(photo, 0);
    cr_expect_eq(outcome_of(file, 0), SOUND);
    remove_segments(&file, DQT);
    expect_refusal(file, "Quantization table");
    free(file.data);
}

Test(jpeg, other_kinds_are_named)
{
    static const struct {
        size_t at; /* in the frame header */
        uint8_t value;
        const char *cause;
    } edits[] = {
        {1, 0xc3, "lossless"},
        {1, 0xc5, "hierarchical"},
        {1, 0xf7, "JPEG-LS"},
        {4, 12, "12-bit"},
        {6, 0, "DNL"},
        {8, 0, "width is 0"},
        {9, 2, "2 components"},
        {11, 0x51, "sampling"},
        {1, EOI, "before its first scan"},
    };
    for (size_t i = 0; i < PF_COUNT(edits); i++) {
        test_blob file = test_make_jpeg(photo, 0);
        file.data[find_marker(file, SOF0) + edits[i].at] = edits[i].value;
        expect_refusal(file, edits[i].cause);
        free(file.data);
    }
}

Test(jpeg, limits_are_applied_by_the_probe)
{
    pinfeed_error err;
    test_blob file = test_make_jpeg(photo, 0);
    cr_expect(test_job(file, (pf_probe_options){.max_pixels = 75 * 90}, &err).ok);
    cr_expect_not(test_job(file, (pf_probe_options){.max_pixels = 75 * 90 - 1}, &err).ok);
    memcpy(file.data + find_marker(file, SOF0) + 5, (uint8_t[]){0xfd, 0xe8, 0xfd, 0xe8}, 4);
    expect_refusal(file, "65000 x 65000, over the limit of 268435456 pixels");
    free(file.data);

    file = test_make_jpeg((test_jpeg_kind){8, 8, .scans = TEST_PROGRESSIVE}, 0);
    cr_expect(test_job(file, (pf_probe_options){.max_scans = 10}, &err).ok);
    cr_expect_not(test_job(file, (pf_probe_options){.max_scans = 9}, &err).ok);
    for (int i = 0; i < PF_DEFAULT_MAX_SCANS; i++)
        splice_bytes(&file, file.size - 2, 0, "\xff\xda\0\10\1\1\0\1\77\0", 10);
    expect_refusal(file, "limit of 500 scans; raise max_scans");
    free(file.data);
}

Test(jpeg, a_huge_image_may_have_fewer_scans)
{
    pinfeed_error err;
    test_blob file = test_make_jpeg((test_jpeg_kind){8, 8, .scans = TEST_PROGRESSIVE}, 0);
    size_t size_at = find_marker(file, 0xc2) + 5;
    memcpy(file.data + size_at, (uint8_t[]){0x40, 0, 0x40, 0}, 4);
    cr_expect(test_job(file, (pf_probe_options){0}, &err).ok, "the usual ten always pass");
    for (int i = 0; i < 100; i++)
        splice_bytes(&file, file.size - 2, 0, "\xff\xda\0\10\1\1\0\1\77\0", 10);
    expect_refusal(file, "limit of 32 scans; raise max_scans");
    cr_expect(test_job(file, (pf_probe_options){.max_scans = 110}, &err).ok);
    memcpy(file.data + size_at, (uint8_t[]){0x20, 0, 0x20, 0}, 4);
    expect_refusal(file, "limit of 64 scans");
    free(file.data);
}
