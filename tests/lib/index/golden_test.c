/* Index files that version 1 wrote, which every later release must open. Never write them again.
 * Their files are made here: test_jpeg(SIDE, SIDE, n) is sample n. */
#include <stdio.h>
#include <stdlib.h>

#include "lib/index/reader.h"
#include "tests/lib/source/trees.h"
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

static void make_folder_and_tar(void)
{
    test_tar tar = {TEST_USTAR};
    test_tar_add_all(&tar, NAMES("cat/", "dog/"));
    for (int i = 0; names[i]; i++) {
        test_blob photo = test_jpeg(SIDE, SIDE, (uint64_t)i);
        test_write(test_path("set/%s", names[i]), photo.data, photo.size);
        test_tar_add(&tar, '0', names[i], photo.data, photo.size);
        free(photo.data);
    }
    test_tar_save(&tar, "set.tar");
}

static void assert_serves(const char *index, const char *dataset)
{
    pinfeed_error err;
    pinfeed_source_options options = {sizeof options, .index_file = golden(index)};
    pinfeed_source *source = pinfeed_source_open(test_path("%s", dataset), &options, &err);
    cr_assert(source, "%s", err.message);
    cr_assert_null(pinfeed_source_warning(source, 0));
    assert_samples(source, names);
    for (int64_t i = 0; i < source->count; i++) {
        uint8_t table[4096];
        size_t size = pf_index_table_size(source->index, (size_t)i);
        cr_assert(size > 0 && size <= sizeof table);
        cr_assert(pf_index_read_table(source->index, (size_t)i, table, &err), "%s", err.message);
    }
    pinfeed_source_close(source);
}

Test(golden_index, the_tables_of_either_serve_both, .init = make_folder_and_tar)
{
    assert_serves("folder-v1.index", "set");
    assert_serves("folder-v1.index", "set.tar");
    assert_serves("tar-v1.index", "set");
    assert_serves("tar-v1.index", "set.tar");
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
