/* An index in a loader: it saves work, and never changes a byte. */
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "tests/lib/source/trees.h"
#include "tests/support/photos.h"

enum { PHOTOS = 20, JPEGS = 16, SIDE = 400 };

typedef struct outcome {
    pinfeed_status status;
    pinfeed_error err;
    uint64_t digest; /* of the images and the labels */
    int64_t hits;
} outcome;

/* One epoch with no seek cache, so that any table is the index's. One batch is the whole epoch and
 * the whole ring, so nothing is decoded ahead. */
static outcome run_epoch(const char *root, const char *index)
{
    outcome result = {0};
    pinfeed_source *source = open_tree(root, index);
    pinfeed_config config = {
        .size = sizeof config,
        .batch_size = pinfeed_source_count(source),
        .shuffle = true,
        .transform = "RandomResizedCrop(64), RandomHorizontalFlip()",
        .threads = 2,
        .slots = 1,
        .seek_cache = PINFEED_OFF,
    };
    pinfeed_loader *loader = pinfeed_open(source, &config, &result.err);
    cr_assert(loader, "%s", result.err.message);
    pinfeed_source_close(source);

    pinfeed_batch *batch;
    result.status = pinfeed_next(loader, NULL, &batch, &result.err);
    if (result.status == PINFEED_OK) {
        for (int field = 0; field < 2; field++) {
            const pinfeed_tensor *tensor = pinfeed_field_at(batch, field);
            for (size_t i = 0; i < tensor->bytes; i++)
                result.digest = pf_mix(result.digest + ((const uint8_t *)tensor->data)[i]);
        }
        pinfeed_stats stats = {sizeof stats};
        cr_assert_eq(pinfeed_get_stats(loader, &stats, NULL), PINFEED_OK);
        result.hits = stats.seek_hits;
        pinfeed_release(batch, NULL);
    }
    pinfeed_close(loader);
    return result;
}

static void assert_same_bytes(const char *root, int64_t hits)
{
    outcome plain = run_epoch(root, NULL);
    outcome indexed = run_epoch(root, test_path("index"));
    cr_assert(plain.status == PINFEED_OK && indexed.status == PINFEED_OK, "%s",
              indexed.err.message);
    cr_assert_eq(plain.hits, 0);
    cr_assert_eq(indexed.hits, hits, "%d hits", (int)indexed.hits);
    cr_assert_eq(indexed.digest, plain.digest);
}

static const char *index_photos(void)
{
    const char *root = test_folder("set", PHOTOS, 3, SIDE, SIDE);
    pinfeed_source *source = open_tree(root, NULL);
    pinfeed_index_summary summary = {sizeof summary};
    cr_assert_eq(pinfeed_index_write(source, test_path("index"), NULL, &summary, NULL), PINFEED_OK);
    cr_assert_eq(summary.tables, JPEGS);
    cr_assert_leq(summary.table_bytes, summary.file_bytes * 3 / 100);
    pinfeed_source_close(source);
    return root;
}

Test(index_loading, the_first_epoch_has_every_table_wherever_the_root_is)
{
    const char *root = index_photos();
    assert_same_bytes(root, JPEGS);
    cr_assert_eq(rename(root, test_path("moved")), 0);
    assert_same_bytes(test_path("moved"), JPEGS);
}

Test(index_loading, a_changed_file_s_table_is_not_used)
{
    const char *root = index_photos();
    pinfeed_source *source = open_tree(root, NULL);
    char paths[2][PATH_MAX];
    for (int i = 0; i < 2; i++)
        pinfeed_source_sample_path(source, i, paths[i], PATH_MAX);
    pinfeed_source_close(source);

    /* Another photo, which bytes after its end bring to the very same size. */
    test_blob photos[] = {test_read(paths[0]), test_read(paths[1])};
    int larger = photos[1].size > photos[0].size;
    test_write(paths[larger], photos[!larger].data, photos[!larger].size);
    cr_assert_eq(truncate(paths[larger], (off_t)photos[larger].size), 0);
    assert_same_bytes(root, JPEGS - 1);

    test_write(test_path("set/0-new-class/a.jpg"), photos[0].data, photos[0].size);
    assert_same_bytes(root, JPEGS - 1);
    free(photos[0].data);
    free(photos[1].data);
}

Test(index_loading, a_damaged_table_takes_its_batch_s_place)
{
    const char *root = index_photos();
    const char *index = test_path("index");
    test_blob file = test_read(index);
    file.data[file.size - 1] ^= 1;
    test_write(index, file.data, file.size);
    free(file.data);

    outcome result = run_epoch(root, index);
    cr_assert_eq(result.status, PINFEED_ERROR_DATA);
    assert_mentions(result.err.message, index);
    assert_mentions(result.err.message, "delete it");
}
