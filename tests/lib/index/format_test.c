/* The file itself, with blobs of noise for tables. */
#include <fcntl.h>
#include <libdeflate.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "lib/index/catalogue.h"
#include "lib/index/reader.h"
#include "lib/index/writer.h"
#include "tests/lib/source/trees.h"
#include "workers/base/digest.h"
#include "workers/store/posix.h"

enum { LARGEST_BLOB = 600 << 10 };

/* The table for a file is noise that follows from its name, which starts with a digit. File 2 has
 * none, and file 9's is larger than the writer's buffer. */
static size_t make_blob(const char *name, uint8_t *blob)
{
    size_t size = name[0] == '2' ? 0 : name[0] == '9' ? LARGEST_BLOB : (size_t)name[0] - '0' + 8;
    pf_random random = {(uint64_t)name[0]};
    for (size_t i = 0; i < size; i++)
        blob[i] = (uint8_t)pf_random_bits(&random);
    return size;
}

static const char *save_listing(const pf_listing *listing)
{
    static uint8_t blob[LARGEST_BLOB];
    const char *path = test_path("index");
    pinfeed_error err;
    pinfeed_index_summary summary;
    pf_index_samples samples = {.count = listing->files.count, .listing = listing, .identity = 3};
    pf_index_writer *writer = pf_index_writer_open(path, &samples, &err);
    cr_assert(writer, "%s", err.message);
    for (size_t i = 0; i < listing->files.count; i++) {
        size_t size = make_blob(pf_names_at(&listing->files, i), blob);
        char name[PATH_MAX];
        snprintf(name, sizeof name, "%s/%s",
                 pf_listing_path(listing, pf_listing_folder_of(listing, i)),
                 pf_names_at(&listing->files, i));
        pf_index_entry entry = {1000, 64, 48, blob, size, pf_digest_text(0, name), 6};
        cr_assert(pf_index_writer_add(writer, &entry, &err));
    }
    cr_assert(pf_index_writer_commit(writer, &summary, &err), "%s", err.message);
    pf_index_writer_close(writer);
    return path;
}

static const char *save_tree(const char *const *names)
{
    const char *root = make_tree("set", names);
    let_times_settle();
    pinfeed_source *source = open_tree(root, NULL);
    const char *path = save_listing(source->listing);
    pinfeed_source_close(source);
    return path;
}

/* The first letters of the files that have a table, each of which must be its own; NULL if one
 * cannot be read. */
static const char *read_tables(const pinfeed_source *source, pinfeed_error *err)
{
    static uint8_t expected[LARGEST_BLOB], table[LARGEST_BLOB];
    static char owners[16];
    char *end = owners;
    for (int64_t i = 0; i < source->count; i++) {
        const char *name = pf_names_at(&source->listing->files, (size_t)i);
        size_t size = pf_index_table_size(source->index, (size_t)i);
        if (size == 0)
            continue;
        if (!pf_index_read_table(source->index, (size_t)i, table, err))
            return NULL;
        cr_assert_eq(size, make_blob(name, expected));
        cr_assert_arr_eq(table, expected, size);
        *end++ = name[0];
    }
    *end = '\0';
    return owners;
}

static void assert_opens(const char *root, const char *const *samples, const char *tables,
                         const char *warning)
{
    pinfeed_source *source = open_tree(test_path("%s", root), test_path("index"));
    assert_samples(source, samples);
    cr_assert_str_eq(read_tables(source, NULL), tables);
    if (warning)
        assert_mentions(pinfeed_source_warning(source, 0), warning);
    else
        cr_assert_null(pinfeed_source_warning(source, 0));
    pinfeed_source_close(source);
}

/* Opening the index, or else reading one of its tables, fails with this cause. */
static void assert_fails(const char *index, const char *cause)
{
    pinfeed_error err;
    pinfeed_source_options options = {sizeof options, .index_file = index};
    pinfeed_source *source = pinfeed_source_folder(test_path("set"), &options, &err);
    cr_assert(!source || !read_tables(source, &err));
    assert_mentions(err.message, index);
    assert_mentions(err.message, cause);
    assert_mentions(err.message, "`pinfeed index`");
    pinfeed_source_close(source);
}

static const char *const tree[] = {"a/1.jpg",     "a/2.jpg", "a/x/3.jpg", "a/x-y/4.jpg",
                                   "a/x/z/5.jpg", "b/6.jpg", NULL};

Test(index, tables_come_back_to_their_files)
{
    save_tree(NAMES("a/1.jpg", "a/2.jpg", "a/9.jpg", "empty/", "z/3.jpg"));
    assert_opens("set", NAMES("a/1.jpg", "a/2.jpg", "a/9.jpg", "z/3.jpg"), "193", NULL);
}

Test(index, the_layout_is_the_documented_one)
{
    static const char expected[] = "\x89PFINDEX\2\0\0\0CRC!"
                                   "\1\0\0\0\0\0\0\0\1\0\0\0\0\0\0\0\10\0\0\0\0\0\0\0"
                                   "\0\0\0\0\0\0\0\0\3\0\0\0\0\0\0\0"
                                   "\2\1\0\0\0\0\0\0\1\0\0\0\0\0\0\0"
                                   "c\0"
                                   "1.jpg\0"
                                   "THE KEY!"
                                   "\xe8\3\0\0\0\0\0\6\100\0\0\0\60\0\0\0\11\0\0\0CRC!";
    enum { END = sizeof expected - 1 };
    pf_listing listing = {0};
    cr_assert(pf_listing_add_folder(&listing, "c", 0x102, NULL));
    cr_assert(pf_listing_add_file(&listing, "1.jpg", NULL));
    test_blob file = test_read(save_listing(&listing));
    cr_assert_eq(file.size, END + 9);

    const uint32_t sums[] = {htole32(libdeflate_crc32(0, file.data + 16, END - 16)),
                             htole32(libdeflate_crc32(0, file.data + END, 9))};
    uint8_t bytes[END];
    memcpy(bytes, expected, END);
    const uint64_t key = htole64(pf_digest_text(0, "c/1.jpg"));
    memcpy(bytes + END - sizeof(pf_index_file), &key, sizeof key);
    memcpy(bytes + 12, &sums[0], sizeof sums[0]);
    memcpy(bytes + END - 4, &sums[1], sizeof sums[1]);
    cr_assert_arr_eq(file.data, bytes, END);
    free(file.data);
    pf_listing_free(&listing);
}

Test(index, survives_a_move_or_a_copy_of_the_root)
{
    save_tree(tree);
    assert_opens("set", tree, "13456", NULL);
    cr_assert_eq(rename(test_path("set"), test_path("far/moved")), 0);
    assert_opens("far/moved", tree, "13456", NULL);
    make_tree("copy", tree);
    assert_opens("copy", tree, "13456", NULL);
}

Test(index, a_folder_with_its_saved_stamp_is_not_read_again)
{
    const char *root = make_tree("set", NAMES("a/1.jpg"));
    let_times_settle();
    pinfeed_source *source = open_tree(root, NULL);
    uint64_t stamp = source->listing->folders[0].stamp;
    int fd = open(root, O_PATH);
    bool is_trusted = pf_posix_keeps_times(fd);
    close(fd);
    pinfeed_source_close(source);
    struct stat status;
    if (!is_trusted || stat(root, &status) != 0 || status.st_ctim.tv_nsec == 0)
        cr_skip_test("this file system's times are coarse, or not trusted");

    pf_listing invented = {0};
    cr_assert(pf_listing_add_folder(&invented, "a", stamp, NULL));
    cr_assert(pf_listing_add_file(&invented, "7.jpg", NULL));
    save_listing(&invented);
    pf_listing_free(&invented);
    assert_opens("set", NAMES("a/7.jpg"), "7", NULL);
}

Test(index, added_and_removed_files_and_classes_are_noticed)
{
    save_tree(tree);
    make_tree("set", NAMES("a/x/z/0.jpg", "a/x/z/new/8.jpg", "0/7.jpg"));
    cr_assert_eq(unlink(test_path("set/a/1.jpg")) | unlink(test_path("set/b/6.jpg")), 0);
    cr_assert_eq(rmdir(test_path("set/b")), 0);
    let_times_settle();
    assert_opens("set",
                 NAMES("0/7.jpg", "a/2.jpg", "a/x/3.jpg", "a/x-y/4.jpg", "a/x/z/0.jpg",
                       "a/x/z/5.jpg", "a/x/z/new/8.jpg"),
                 "345", "files: 3 added, 2 removed; classes: 1 added, 1 removed");
}

Test(index, a_new_empty_class_is_noticed)
{
    save_tree(tree);
    make_tree("set", NAMES("0/"));
    assert_opens("set", tree, "13456", "classes: 1 added");
}

Test(index, a_change_shows_though_the_modification_time_is_put_back)
{
    struct stat before;
    save_tree(NAMES("a/1.jpg"));
    cr_assert_eq(stat(test_path("set/a"), &before), 0);
    make_tree("set", NAMES("a/3.jpg"));
    const struct timespec times[] = {before.st_atim, before.st_mtim};
    cr_assert_eq(utimensat(AT_FDCWD, test_path("set/a"), times, 0), 0);
    let_times_settle();
    assert_opens("set", NAMES("a/1.jpg", "a/3.jpg"), "1", "1 added");
}

Test(index, a_link_whose_target_arrives_later_is_noticed)
{
    save_tree(NAMES("a/1.jpg", "a/more>../../later"));
    make_tree("later", NAMES("3.jpg"));
    assert_opens("set", NAMES("a/1.jpg", "a/more/3.jpg"), "1", "1 added");
}

Test(index, every_damaged_byte_and_every_wrong_length_is_an_error)
{
    const char *path = save_tree(tree);
    test_blob file = test_read(path);
    int fd = open(path, O_WRONLY);
    for (size_t at = 0; at < file.size; at++) {
        uint8_t wrong = file.data[at] ^ (uint8_t)(1U << at % 8);
        cr_assert_eq(pwrite(fd, &wrong, 1, (off_t)at), 1);
        assert_fails(path, at >= 8 && at < 12 ? "version" : "damaged");
        cr_assert_eq(pwrite(fd, &file.data[at], 1, (off_t)at), 1);
    }
    assert_opens("set", tree, "13456", NULL);
    for (size_t size = file.size + 2; size-- > 0;) {
        cr_assert_eq(ftruncate(fd, (off_t)size), 0);
        if (size != file.size)
            assert_fails(path, "damaged");
    }
    close(fd);
    free(file.data);
}

Test(index, a_file_that_shrinks_in_use_is_an_error)
{
    const char *path = save_tree(tree);
    pinfeed_source *source = open_tree(test_path("set"), path);
    pinfeed_error err;
    cr_assert_eq(truncate(path, 100), 0);
    cr_assert_null(read_tables(source, &err));
    assert_mentions(err.message, "shrank");
    pinfeed_source_close(source);
}

Test(index, a_newer_version_and_other_files_are_refused_as_such)
{
    const char *path = save_tree(tree);
    test_write(path, "\x89PFINDEX\3\0\0\0", 12);
    assert_fails(path, "version 3, newer");
    assert_fails(test_path("missing"), "no such index");
    assert_fails(test_path("set"), "not an index");
    cr_assert_eq(mkfifo(test_path("pipe"), 0600), 0);
    assert_fails(test_path("pipe"), "not an index");
}

Test(index, names_that_no_walk_gives_are_refused_despite_their_checksum)
{
    static const char *const listings[][4] = {
        {"..", "1.jpg", "b", "3.jpg"}, {"/a", "1.jpg", "b", "3.jpg"},
        {"a/", "1.jpg", "b", "3.jpg"}, {"a", "x/../1.jpg", "b", "3.jpg"},
        {"a", "1.txt", "b", "3.jpg"},  {"b", "1.jpg", "a", "3.jpg"},
        {"a", "1.jpg", "a", "3.jpg"},  {"a", "3.jpg", NULL, "1.jpg"},
        {"a", "1.jpg", NULL, "1.jpg"},
    };
    make_tree("set", tree);
    for (size_t i = 0; i < PF_COUNT(listings); i++) {
        pf_listing listing = {0};
        for (int j = 0; j < 4; j += 2) {
            cr_assert(!listings[i][j] || pf_listing_add_folder(&listing, listings[i][j], 0, NULL));
            cr_assert(pf_listing_add_file(&listing, listings[i][j + 1], NULL));
        }
        assert_fails(save_listing(&listing), "malformed");
        pf_listing_free(&listing);
    }
}
