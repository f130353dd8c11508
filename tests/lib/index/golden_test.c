/* Index files of each version, which every later release must open. Never write them again. Their
 * files are made here. */
#include <stdio.h>
#include <stdlib.h>

#include "lib/index/reader.h"
#include "tests/lib/loading.h"
#include "tests/lib/source/trees.h"
#include "tests/support/image_files.h"
#include "tests/support/photos.h"
#include "tests/support/tar_files.h"

enum { SIDE = 96 };

static const char *const names[] = {"cat/0.jpg", "cat/more/1.jpg", "dog/2.jpg", NULL};

static const char *golden(const char *name)
{
    static char path[PATH_MAX];
    const char *sources = getenv("srcdir");
    snprintf(path, sizeof path, "%s/tests/lib/index/%s", sources ? sources : ".", name);
    return path;
}

static test_blob photo_of_version_1(int number)
{
    return test_jpeg(SIDE, SIDE, (uint64_t)number);
}

/* All are wide as stored. The second is tall when upright, and the third is progressive. */
static test_blob photo_of_version_2(int number)
{
    test_jpeg_kind kind = {2 * SIDE, SIDE, .scans = number == 2 ? TEST_PROGRESSIVE : TEST_ONE_SCAN,
                           .orientation = number == 1 ? 6 : 0};
    return test_make_jpeg(kind, (uint64_t)number);
}

static void make_folder_and_tar(test_blob (*make_photo)(int number))
{
    test_tar tar = {TEST_USTAR};
    test_tar_add_all(&tar, NAMES("cat/", "dog/"));
    for (int i = 0; names[i]; i++) {
        test_blob photo = make_photo(i);
        test_write(test_path("set/%s", names[i]), photo.data, photo.size);
        test_tar_add(&tar, '0', names[i], photo.data, photo.size);
        free(photo.data);
    }
    test_tar_save(&tar, "set.tar");
}

static pinfeed_source *open_with(const char *index, const char *dataset)
{
    pinfeed_error err;
    pinfeed_source_options options = {sizeof options, .index_file = golden(index)};
    pinfeed_source *source = pinfeed_source_open(test_path("%s", dataset), &options, &err);
    cr_assert(source, "%s", err.message);
    return source;
}

static void assert_serves(const char *index, const char *dataset)
{
    pinfeed_error err;
    pinfeed_source *source = open_with(index, dataset);
    cr_assert_null(pinfeed_source_warning(source, 0));
    assert_samples(source, names);
    for (int64_t i = 0; i < source->count; i++) {
        uint8_t table[4096];
        size_t size = pf_index_table_size(source->index, (size_t)i);
        cr_assert(size > 0 && size <= sizeof table);
        cr_assert(pf_index_read_table(source->index, (size_t)i, table, &err), "%s", err.message);
    }
    pinfeed_loader *loader = must_open(
        source, CONFIG(.transform = "CenterCrop(8)", .slots = 1, .seek_cache = PINFEED_OFF));
    pinfeed_batch *batch = must_get(loader);
    cr_assert_eq(must_get_stats(loader).seek_hits, source->count);
    pinfeed_release(batch, NULL);
    pinfeed_close(loader);
    pinfeed_source_close(source);
}

Test(golden_index, the_tables_of_either_serve_both)
{
    make_folder_and_tar(photo_of_version_1);
    assert_serves("folder-v1.index", "set");
    assert_serves("folder-v1.index", "set.tar");
    assert_serves("tar-v1.index", "set");
    assert_serves("tar-v1.index", "set.tar");
}

Test(golden_index, so_do_those_of_version_2)
{
    make_folder_and_tar(photo_of_version_2);
    assert_serves("folder-v2.index", "set.tar");
    assert_serves("tar-v2.index", "set");
}

/* The files on the disk are now all very wide, so any other shape is the index's word. */
static int64_t samples_in(const char *buckets, const char *index, bool ignore_exif)
{
    pinfeed_source *source = open_with(index, "set");
    pinfeed_loader *loader =
        must_open(source, CONFIG(.buckets = buckets, .ignore_exif = ignore_exif));
    int64_t samples = pinfeed_describe_bucket(loader, 0)->samples;
    pinfeed_close(loader);
    pinfeed_source_close(source);
    return samples;
}

Test(golden_index, buckets_take_their_sizes)
{
    test_blob wide = test_jpeg(64, 8, 0);
    for (int i = 0; names[i]; i++)
        test_write(test_path("set/%s", names[i]), wide.data, wide.size);
    free(wide.data);
    cr_expect_eq(samples_in("8x8,8x64", "folder-v1.index", false), 3);
    cr_expect_eq(samples_in("8x8,8x64", "folder-v1.index", true), 0); /* it has no orientations */
    cr_expect_eq(samples_in("8x16,16x8,8x64", "folder-v2.index", false), 2);
    cr_expect_eq(samples_in("8x16,16x8,8x64", "folder-v2.index", true), 3);
}

Test(golden_index, the_listings_are_read)
{
    pf_listing folders = {0};
    pf_index_close(pf_index_open(golden("folder-v1.index"), &folders, NULL, NULL));
    cr_assert(folders.paths.count == 3 && folders.files.count == 3 && folders.class_count == 2);
    cr_assert_str_eq(pf_names_at(&folders.paths, 1), "cat/more");
    cr_assert_str_eq(pf_names_at(&folders.files, 2), "2.jpg");
    pf_listing_free(&folders);

    pf_shards set = {0};
    pf_index_close(pf_index_open(golden("tar-v1.index"), NULL, &set, NULL));
    cr_assert_eq(set.names.count, 1);
    cr_assert_str_eq(pf_names_at(&set.names, 0), "set.tar");
    const pf_shard *shard = set.shards;
    cr_assert(shard->images.count == 3 && shard->folders.count == 2 && !shard->has_links);
    cr_assert_str_eq(pf_names_at(&shard->images, 1), names[1]);
    cr_assert_str_eq(pf_names_at(&shard->folders, 1), "dog");
    cr_assert(shard->members[0].offset == 1536 && shard->members[0].label == PF_NO_LABEL_FILE);
    pf_shards_free(&set);
}
