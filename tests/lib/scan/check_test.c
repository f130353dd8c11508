#include <libdeflate.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "lib/scan/channel_sums.h"
#include "tests/lib/source/trees.h"
#include "tests/support/decoding.h"
#include "tests/support/image_files.h"
#include "tests/support/masks.h"
#include "tests/support/photos.h"

enum { MOST_FILES = 300 };

typedef struct record {
    pid_t thread;
    int64_t count, stop_after;
    pinfeed_file_report reports[MOST_FILES];
    char causes[MOST_FILES][200];
} record;

static record seen;

static bool keep(void *user, const pinfeed_file_report *report)
{
    record *self = user;
    cr_assert(gettid() == self->thread && report->index == self->count);
    snprintf(self->causes[self->count], sizeof *self->causes, "%s",
             report->cause ? report->cause : "");
    self->reports[self->count++] = *report;
    return self->count != self->stop_after;
}

static pinfeed_status check(const pinfeed_source *source, pinfeed_check_options options,
                            int64_t stop_after)
{
    seen = (record){gettid(), .stop_after = stop_after};
    options.size = sizeof options;
    options.on_file = keep;
    options.user = &seen;
    return pinfeed_check(source, &options, NULL);
}

static void save(const char *name, test_blob file)
{
    test_write(test_path("set/%s", name), file.data, file.size);
    free(file.data);
}

static void assert_sums(const uint64_t *sums, const uint64_t *squares, test_blob pixels,
                        size_t channels)
{
    for (size_t channel = 0; channel < 3; channel++) {
        uint64_t sum = 0;
        uint64_t square = 0;
        for (size_t at = channel % channels; at < pixels.size; at += channels) {
            sum += pixels.data[at];
            square += (uint64_t)pixels.data[at] * pixels.data[at];
        }
        cr_assert(sums[channel] == sum && squares[channel] == square);
    }
}

Test(check, reports_come_in_order_on_any_number_of_threads)
{
    pinfeed_source *source = open_tree(test_folder("set", MOST_FILES, 3, 8, 40), NULL);
    for (int threads = 1; threads <= 7; threads += 3) {
        cr_assert_eq(check(source, (pinfeed_check_options){.threads = threads}, 0), PINFEED_OK);
        cr_assert_eq(seen.count, MOST_FILES);
        for (int64_t i = 0; i < MOST_FILES; i++) {
            const pinfeed_file_report *report = &seen.reports[i];
            char path[512];
            pinfeed_source_sample_path(source, i, path, sizeof path);
            test_blob file = test_read(path);
            cr_assert_eq(report->checksum, libdeflate_crc32(0, file.data, file.size));
            cr_assert(report->bytes == file.size && report->label == i / 100);
            cr_assert(!report->status && !report->cause && !report->damaged && !report->misnamed);
            free(file.data);
        }
    }
    pinfeed_source_close(source);
}

Test(check, an_image_is_bad_if_its_mask_is)
{
    for (int i = 0; i < 5; i++) {
        char name[] = {(char)('0' + i), '.', 'j', 'p', 'g', '\0'};
        save(name, test_make_jpeg((test_jpeg_kind){50, 30, TEST_GREY, .orientation = 6}, i));
    }
    test_write_mask(test_path("masks/0.pgm"), 50, 30, 2, 1);
    test_write_mask(test_path("masks/1.pgm"), 30, 50, 2, 1);
    test_write_mask(test_path("masks/2.pgm"), 50, 30, 9, 1);
    test_write(test_path("masks/3.pgm"), "P5 50 30 255 ", 13);
    test_write(test_path("masks/4.pgm"), "", 0);
    pinfeed_source_options options = {sizeof options, .masks = test_path("masks"),
                                      .mask_map = "0=0, 1=1"};
    pinfeed_source *source = pinfeed_source_folder(test_path("set"), &options, NULL);
    cr_assert(source);
    unlink(test_path("masks/4.pgm"));

    cr_assert_eq(check(source, (pinfeed_check_options){0}, 0), PINFEED_OK);
    cr_assert(seen.reports[0].status == PINFEED_OK && seen.reports[1].status == PINFEED_OK);
    cr_assert_eq(check(source, (pinfeed_check_options){.stored_masks = true}, 0), PINFEED_OK);
    cr_assert(seen.reports[0].status == PINFEED_OK && seen.reports[0].width == 30);
    const char *causes[] = {"1.pgm: is 30 x 50", "not in mask_map", "3.pgm: ", "4.pgm: "};
    for (int i = 1; i < 5; i++) {
        const pinfeed_file_report *report = &seen.reports[i];
        cr_assert_eq(report->status, i == 4 ? PINFEED_ERROR_IO : PINFEED_ERROR_DATA);
        cr_assert(report->bytes > 0 && !report->format && report->sums[0] == 0);
        assert_mentions(seen.causes[i], "its mask ");
        assert_mentions(seen.causes[i], causes[i - 1]);
    }

    cr_assert_eq(check(source, (pinfeed_check_options){.upright_masks = true}, 0), PINFEED_OK);
    cr_assert(seen.reports[0].status != PINFEED_OK && seen.reports[1].status == PINFEED_OK);
    cr_assert_eq(check(source, (pinfeed_check_options){.checksums_only = true}, 0), PINFEED_OK);
    cr_assert_eq(seen.reports[4].status, PINFEED_OK);
    pinfeed_source_close(source);
}

Test(check, a_report_describes_the_content)
{
    test_blob pixels[2];
    save("0.JPEG", test_make_png((test_png_kind){37, 21, 6, 8}, 1, &pixels[0]));
    test_blob grey = test_make_jpeg((test_jpeg_kind){50, 30, TEST_GREY, .orientation = 6}, 2);
    pixels[1] = test_plain_libjpeg(grey, 1);
    save("1.JPG", grey);
    save("2.jpg", test_make_jpeg((test_jpeg_kind){16, 16, TEST_CMYK}, 3));
    test_blob holed = test_jpeg(200, 200, 4);
    memcpy(holed.data + holed.size / 2, "\xff\xd3", 2); /* a marker where none belongs */
    save("3.jpg", holed);

    pinfeed_source *source = open_tree(test_path("set"), NULL);
    cr_assert_eq(check(source, (pinfeed_check_options){0}, 0), PINFEED_OK);
    const pinfeed_file_report *reports = seen.reports;
    cr_assert_str_eq(reports[0].format, "PNG");
    cr_assert_str_eq(reports[0].color_type, "rgba");
    cr_assert(reports[0].misnamed && reports[0].label == -1 && reports[0].depth == 8);
    cr_assert_str_eq(reports[1].color_type, "grey");
    cr_assert(!reports[1].misnamed && reports[1].orientation == 6);
    cr_assert(reports[1].width == 30 && reports[1].height == 50);
    cr_assert_str_eq(reports[2].color_type, "cmyk");
    cr_assert(reports[3].status == PINFEED_OK && reports[3].damaged);
    for (int i = 0; i < 2; i++) {
        assert_sums(reports[i].sums, reports[i].sums_of_squares, pixels[i], 3);
        free(pixels[i].data);
    }
    pinfeed_source_close(source);
}

Test(check, a_file_is_bad_for_the_reason_that_a_loader_gives)
{
    make_tree("set", NAMES("1-empty.jpg", "2-gone.jpg"));
    save("0.jpg", test_jpeg(8, 8, 0));
    test_blob cut = test_jpeg(40, 40, 1);
    cut.size -= 40;
    save("3-cut.jpg", cut);
    save("4-wide.png", test_png(2001, 1, 2));
    save("5-scans.jpg", test_make_jpeg((test_jpeg_kind){8, 8, .scans = TEST_PROGRESSIVE}, 3));
    save("6-long.png", test_png(200, 200, 4));
    pinfeed_source *source = open_tree(test_path("set"), NULL);
    cr_assert_eq(unlink(test_path("set/2-gone.jpg")), 0);

    pinfeed_check_options limits = {.max_pixels = 2000, .max_scans = 2, .max_file_bytes = 9000};
    cr_assert_eq(check(source, limits, 0), PINFEED_OK);
    pinfeed_config config = {sizeof config,      .batch_size = 1, .transform = "CenterCrop(2)",
                             .max_pixels = 2000, .max_scans = 2,  .max_file_bytes = 9000};
    pinfeed_loader *loader = pinfeed_open(source, &config, NULL);
    pinfeed_batch *batch;
    cr_assert_eq(pinfeed_next(loader, NULL, &batch, NULL), PINFEED_OK);
    pinfeed_release(batch, NULL);
    for (int i = 1; i < seen.count; i++) {
        pinfeed_error err;
        cr_assert(seen.reports[i].status < 0 && *seen.causes[i] && !seen.reports[i].format);
        cr_assert_eq(pinfeed_next(loader, NULL, &batch, &err), seen.reports[i].status);
        assert_mentions(err.message, seen.causes[i]);
    }
    pinfeed_close(loader);

    cr_assert_eq(check(source, (pinfeed_check_options){.checksums_only = true}, 0), PINFEED_OK);
    for (int i = 0; i < seen.count; i++)
        cr_assert(!seen.reports[i].format && (seen.reports[i].status < 0) == (i == 2));
    pinfeed_source_close(source);
}

Test(check, it_can_be_stopped_and_refuses_bad_arguments)
{
    pinfeed_source *source = open_tree(test_folder("set", 200, 2, 8, 8), NULL);
    for (int64_t stop = 1; stop <= 200; stop += 199) {
        cr_assert_eq(check(source, (pinfeed_check_options){.threads = 3}, stop), PINFEED_CANCELLED);
        cr_assert_eq(seen.count, stop);
    }
    cr_assert_eq(check(source, (pinfeed_check_options){.threads = -1}, 0), PINFEED_ERROR_USAGE);
    cr_assert_eq(check(source, (pinfeed_check_options){.max_scans = -1}, 0), PINFEED_ERROR_USAGE);
    cr_assert_eq(check(NULL, (pinfeed_check_options){0}, 0), PINFEED_ERROR_USAGE);
    cr_assert_eq(pinfeed_check(source, NULL, NULL), PINFEED_ERROR_USAGE);
    pinfeed_source_close(source);
}

Test(check, sums_do_not_overflow_in_a_long_row)
{
    test_blob white = {.size = 3 * 2200001};
    white.data = memset(malloc(white.size), 255, white.size);
    for (int channels = 1; channels <= 3; channels += 2) {
        pf_channel_sums each[3];
        pf_sum_channels(pf_image_packed(white.data, (int)white.size / channels, 1, channels, 0),
                        255, each);
        uint64_t sums[3], squares[3];
        for (int c = 0; c < 3; c++) {
            sums[c] = each[c % channels].level_sum;
            squares[c] = each[c % channels].level_sum_of_squares;
        }
        assert_sums(sums, squares, white, (size_t)channels);
    }
    free(white.data);
}
