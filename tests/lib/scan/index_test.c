/* pinfeed_index_write, on real images. */
#include <dirent.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "lib/index/catalogue.h"
#include "tests/lib/source/trees.h"
#include "tests/support/photos.h"

enum { PHOTOS = 60 };

static pinfeed_source *source;
static const char *out;

static void open_photos(void)
{
    source = open_tree(test_folder("set", PHOTOS, 3, 100, 200), NULL);
    out = test_path("out/index");
}

static void close_photos(void)
{
    pinfeed_source_close(source);
}

TestSuite(index_write, .init = open_photos, .fini = close_photos);

static int entries_in(const char *path)
{
    int count = 0;
    DIR *folder = opendir(path);
    cr_assert(folder);
    while (readdir(folder))
        count++;
    closedir(folder);
    return count - 2;
}

static void assert_holds(const char *path, const void *data, size_t size)
{
    test_blob file = test_read(path);
    cr_assert_eq(file.size, size);
    cr_assert_arr_eq(file.data, data, size);
    free(file.data);
}

static pinfeed_index_summary write_index(int threads)
{
    pinfeed_error err;
    pinfeed_index_options options = {sizeof options, .threads = threads};
    pinfeed_index_summary summary = {sizeof summary};
    cr_assert_eq(pinfeed_index_write(source, out, &options, &summary, &err), PINFEED_OK, "%s",
                 err.message);
    return summary;
}

static pf_index_file record_of(test_blob index, size_t number)
{
    pf_index_file record;
    pf_catalogue catalogue = pf_catalogue_at((const pf_index_header *)index.data, index.data);
    memcpy(&record, catalogue.files + number * sizeof record, sizeof record);
    return record;
}

Test(index_write, the_file_does_not_depend_on_the_threads)
{
    pinfeed_index_summary summary = write_index(1);
    test_blob first = test_read(out);
    cr_assert_eq(summary.files, PHOTOS);
    cr_assert_eq(summary.index_bytes, first.size);
    for (int threads = 0; threads <= 7; threads++) {
        write_index(threads);
        assert_holds(out, first.data, first.size);
    }
    cr_assert_eq(entries_in(test_path("out")), 1);
    free(first.data);
}

Test(index_write, bad_files_get_no_table_and_stop_nothing)
{
    test_blob photo = test_jpeg(320, 240, 1);
    const char *root = make_tree("bad", NAMES("c/0-empty.jpg", "c/1-gone.jpg", "c/2-pipe.jpg"));
    test_write(test_path("bad/c/3-page.jpg"), "<html>", 6);
    test_write(test_path("bad/c/4-cut.jpg"), photo.data, photo.size / 2);
    test_write(test_path("bad/c/5-good.jpg"), photo.data, photo.size);
    pinfeed_source_close(source);
    source = open_tree(root, NULL);
    cr_assert_eq(unlink(test_path("bad/c/1-gone.jpg")) | unlink(test_path("bad/c/2-pipe.jpg")), 0);
    cr_assert_eq(mkfifo(test_path("bad/c/2-pipe.jpg"), 0600), 0);

    pinfeed_index_summary summary = write_index(2);
    cr_assert_eq(summary.files, 6);
    cr_assert_eq(summary.file_bytes, 6 + photo.size / 2 + photo.size);
    test_blob index = test_read(out);
    for (size_t i = 0; i < 5; i++)
        cr_assert_eq(record_of(index, i).table_bytes, 0);
    pf_index_file good = record_of(index, 5);
    cr_assert_arr_eq(good.bytes, &(uint64_t){htole64(photo.size)}, sizeof good.bytes);
    cr_assert(good.width == 320 && good.height == 240 && good.orientation == 1);
    cr_assert_eq(good.table_bytes, summary.table_bytes);
    free(index.data);
    free(photo.data);
}

Test(index_write, replaces_only_an_index_or_an_empty_file)
{
    make_tree("out", NAMES("index", "folder/", "dangling>nothing", "link>index"));
    test_write(test_path("out/notes"), "precious", 8);
    for (const char *const *name = NAMES("notes", "folder", "folder/", "dangling"); *name; name++) {
        pinfeed_error err;
        const char *path = test_path("out/%s", *name);
        cr_assert_eq(pinfeed_index_write(source, path, NULL, NULL, &err), PINFEED_ERROR_USAGE);
        assert_mentions(err.message, path);
        assert_mentions(err.message, "not an index");
    }
    assert_holds(test_path("out/notes"), "precious", 8);

    struct stat status;
    cr_assert_eq(pinfeed_index_write(source, test_path("out/link"), NULL, NULL, NULL), PINFEED_OK);
    cr_assert(lstat(test_path("out/link"), &status) == 0 && S_ISLNK(status.st_mode));
    pinfeed_source_close(open_tree(test_path("set"), out));
    cr_assert_eq(entries_in(test_path("out")), 5);
}

Test(index_write, a_failed_write_leaves_the_old_index_and_nothing_else)
{
    write_index(2);
    test_blob old = test_read(out);
    struct rlimit limit;
    getrlimit(RLIMIT_FSIZE, &limit);
    signal(SIGXFSZ, SIG_IGN);
    for (size_t room = 0; room < old.size; room += old.size / 4 + 1) {
        pinfeed_error err;
        setrlimit(RLIMIT_FSIZE, &(struct rlimit){room, limit.rlim_max});
        pinfeed_status status = pinfeed_index_write(source, out, NULL, NULL, &err);
        setrlimit(RLIMIT_FSIZE, &limit);
        cr_assert_eq(status, PINFEED_ERROR_IO);
        assert_mentions(err.message, out);
        assert_holds(out, old.data, old.size);
        cr_assert_eq(entries_in(test_path("out")), 1);
    }
    free(old.data);
}

Test(index_write, too_few_descriptors_is_an_error_and_not_a_poorer_index)
{
    write_index(1);
    test_blob whole = test_read(out);
    struct rlimit limit;
    getrlimit(RLIMIT_NOFILE, &limit);
    pinfeed_status status = PINFEED_ERROR_IO;
    for (rlim_t most = 3; status != PINFEED_OK; most++) {
        pinfeed_index_options options = {sizeof options, .threads = 1};
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){most, limit.rlim_max});
        status = pinfeed_index_write(source, out, &options, NULL, NULL);
        setrlimit(RLIMIT_NOFILE, &limit);
        cr_assert(status == PINFEED_ERROR_IO || (status == PINFEED_OK && most > 3));
        assert_holds(out, whole.data, whole.size);
        cr_assert_eq(entries_in(test_path("out")), 1);
    }
    free(whole.data);
}

typedef struct watcher {
    pid_t thread;
    int64_t done, stop_at;
    bool is_orderly;
} watcher;

static bool watch(void *user, int64_t done, int64_t total)
{
    watcher *self = user;
    self->is_orderly &= gettid() == self->thread && done >= self->done && total == PHOTOS;
    self->done = done;
    return done < self->stop_at;
}

Test(index_write, reports_progress_and_can_be_cancelled)
{
    static const int64_t stops[] = {0, 1, PHOTOS, PHOTOS + 1};
    for (size_t i = 0; i < PF_COUNT(stops); i++) {
        watcher self = {gettid(), .stop_at = stops[i], .is_orderly = true};
        pinfeed_index_options options = {sizeof options, .progress = watch, .user = &self};
        bool finishes = stops[i] > PHOTOS;
        cr_assert_eq(pinfeed_index_write(source, out, &options, NULL, NULL),
                     finishes ? PINFEED_OK : PINFEED_CANCELLED);
        cr_assert(self.is_orderly && self.done >= PF_MIN(stops[i], PHOTOS));
        cr_assert_eq(entries_in(test_path("out")), finishes);
    }
}

Test(index_write, bad_arguments_are_refused_before_any_work)
{
    pinfeed_index_options options = {sizeof options, .threads = -1};
    pinfeed_index_summary unsized = {0};
    cr_assert_eq(pinfeed_index_write(source, out, &options, NULL, NULL), PINFEED_ERROR_USAGE);
    cr_assert_eq(pinfeed_index_write(source, out, NULL, &unsized, NULL), PINFEED_ERROR_USAGE);
    cr_assert_eq(pinfeed_index_write(source, "", NULL, NULL, NULL), PINFEED_ERROR_USAGE);
    cr_assert_eq(pinfeed_index_write(NULL, out, NULL, NULL, NULL), PINFEED_ERROR_USAGE);
    cr_assert_eq(entries_in(test_path("out")), 0);

    const char *lost = test_path("gone/index");
    cr_assert_eq(rmdir(test_path("gone")), 0);
    cr_assert_eq(pinfeed_index_write(source, lost, NULL, NULL, NULL), PINFEED_ERROR_IO);
}
