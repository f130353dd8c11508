/* Every kind of source, with few descriptors and with little memory. */
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tests/lib/expect.h"
#include "tests/lib/loading.h"
#include "tests/support/array_files.h"
#include "tests/support/masks.h"
#include "tests/support/photos.h"
#include "tests/support/tar_files.h"

TestSuite(scarce, .timeout = 300);

enum { PARTS = 1100, NAMES = 3000, SMALL_BUDGET = 50000, AMPLE_BUDGET = 16 << 20 };

static pinfeed_error err;

static const char *save_tar(const char *name, int count, uint64_t seed)
{
    test_tar tar = {TEST_USTAR};
    test_blob photo = test_jpeg(8, 8, seed);
    for (int n = 0; n < count; n++) {
        char member[64];
        snprintf(member, sizeof member, "a_photo_with_a_long_name_%d.jpg", n);
        test_tar_add(&tar, '0', member, photo.data, photo.size);
    }
    free(photo.data);
    return test_tar_save(&tar, name);
}

/* ---- Descriptors ---- */

static uint64_t digest_joined(pinfeed_source *const *parts)
{
    pinfeed_source *whole = pinfeed_source_concat(parts, PARTS, &err);
    cr_assert(whole, "%s", err.message);
    uint64_t digest = digest_run(whole, CONFIG(.threads = 1), 1);
    pinfeed_source_close(whole);
    return digest;
}

/* Opened 1,100 times, it gives what one source gives 1,100 times over. */
static void join_many(const char *path, pinfeed_source_options options)
{
    static pinfeed_source *parts[PARTS], *repeats[PARTS];
    struct rlimit limit;
    cr_assert(getrlimit(RLIMIT_NOFILE, &limit) == 0 &&
              setrlimit(RLIMIT_NOFILE, &(struct rlimit){256, limit.rlim_max}) == 0 &&
              chdir(test_path(".")) == 0);
    options.size = sizeof options;
    for (int n = 0; n < PARTS; n++) {
        parts[n] = pinfeed_source_open(path, &options, &err);
        cr_assert(parts[n], "%d: %s", n, err.message);
        repeats[n] = parts[0];
    }
    cr_assert_eq(chdir("/"), 0);
    cr_expect_eq(digest_joined(parts), digest_joined(repeats));
    for (int n = 0; n < PARTS; n++)
        pinfeed_source_close(parts[n]);
}

Test(scarce, descriptors_for_indexed_folders)
{
    pinfeed_source *source = must_open_folder(test_folder("photos", 1, 1, 40, 40));
    cr_assert_eq(pinfeed_index_write(source, test_path("index"), NULL, NULL, &err), PINFEED_OK);
    pinfeed_source_close(source);
    join_many("photos", (pinfeed_source_options){.index_file = "index"});
}

Test(scarce, descriptors_for_masks)
{
    test_write_mask(test_path("images/a.pgm"), 8, 8, 256, 0);
    test_write_mask(test_path("masks/a.pgm"), 8, 8, 2, 0);
    join_many("images", (pinfeed_source_options){.masks = "masks"});
}

Test(scarce, descriptors_for_manifests)
{
    static const char rows[] = "path\nimages/a.pgm\n";
    test_write_mask(test_path("images/a.pgm"), 8, 8, 256, 0);
    test_write(test_path("list.csv"), rows, strlen(rows));
    join_many("list.csv", (pinfeed_source_options){0});
}

Test(scarce, descriptors_for_tars)
{
    save_tar("a.tar", 1, 0);
    join_many("a.tar", (pinfeed_source_options){0});
}

/* ---- Memory ---- */

static void refuse_then_admit(const char *path)
{
    pinfeed_source_options options = {sizeof options, .memory = SMALL_BUDGET};
    cr_assert_null(pinfeed_source_open(path, &options, &err), "%s", path);
    expect_error(&err, PINFEED_ERROR_MEMORY, "raise `memory`");
    expect_error(&err, PINFEED_ERROR_MEMORY, path);
    options.memory = AMPLE_BUDGET;
    pinfeed_source *source = pinfeed_source_open(path, &options, &err);
    cr_assert(source, "%s", err.message);
    cr_expect_eq(pinfeed_source_count(source), NAMES);
    pinfeed_source_close(source);
}

static const char *save_rows(const char *name, const char *row, bool gzipped)
{
    test_blob text = {0};
    for (int n = 0; n < NAMES; n++)
        test_append(&text, row, strlen(row));
    text = gzipped ? test_gzip(text) : text;
    const char *path = test_path("%s", name);
    test_write(path, text.data, text.size);
    free(text.data);
    return path;
}

Test(scarce, memory_for_a_gzipped_manifest)
{
    test_write(test_path("a_photo_with_a_long_name.jpg"), "", 0);
    refuse_then_admit(save_rows("list.csv.gz", "a_photo_with_a_long_name.jpg,1\n", true));
}

Test(scarce, memory_for_the_numbers_of_a_table_whose_text_fits)
{
    refuse_then_admit(save_rows("table.csv", "1.5,2,3,4,5\n", false));
}

Test(scarce, memory_for_a_folders_listing)
{
    for (int n = 0; n < NAMES; n++)
        test_write(test_path("photos/cat/a_photo_with_a_long_name_%d.jpg", n), "", 0);
    refuse_then_admit(test_path("photos"));
}

Test(scarce, memory_for_a_tars_listing)
{
    refuse_then_admit(save_tar("a.tar", NAMES, 0));
}

/* ---- What no policy may pass over ---- */

Test(scarce, a_tar_that_is_written_again_has_no_bad_samples)
{
    const char *path = save_tar("a.tar", 4, 0);
    cr_assert_eq(utimensat(AT_FDCWD, path, (struct timespec[]){{1}, {1}}, 0), 0);
    pinfeed_source *source = pinfeed_source_open(path, NULL, &err);
    cr_assert(source, "%s", err.message);
    save_tar("a.tar", 4, 1);
    pinfeed_loader *loader = must_open(
        source, CONFIG(.transform = "CenterCrop(4)", .on_error = PINFEED_SKIP, .max_bad_share = 1));
    pinfeed_batch *batch;
    cr_assert_eq(pinfeed_next(loader, NULL, &batch, &err), PINFEED_ERROR_IO);
    expect_error(&err, PINFEED_ERROR_IO, "has changed");
    cr_expect_eq(must_get_stats(loader).skipped, 0);
    pinfeed_close(loader);
    pinfeed_source_close(source);
}
