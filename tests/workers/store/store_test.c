#include "workers/store/store.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tests/lib/expect.h"
#include "tests/support/files.h"
#include "workers/base/size.h"
#include "workers/store/posix.h"

TestSuite(store, .timeout = 300);

static pinfeed_error err;

static void write_text(const char *name, const char *text)
{
    test_write(test_path("%s", name), text, strlen(text));
}

static void expect_text(const pf_file *file, const char *expected)
{
    char text[32] = "";
    cr_assert(pf_file_read(file, 0, text, file->stat.size, &err), "%s", err.message);
    cr_expect_str_eq(text, expected);
}

static int count_descriptors(void)
{
    int count = 0;
    DIR *listing = opendir("/proc/self/fd");
    cr_assert(listing);
    while (readdir(listing))
        count++;
    closedir(listing);
    return count;
}

static void limit_descriptors(rlim_t most)
{
    struct rlimit limit;
    cr_assert_eq(getrlimit(RLIMIT_NOFILE, &limit), 0);
    limit.rlim_cur = most;
    cr_assert_eq(setrlimit(RLIMIT_NOFILE, &limit), 0);
}

Test(store, a_listing_tells_what_stat_tells)
{
    const pf_entry expected[] = {
        {"file", PF_FILE_REGULAR},
        {"folder", PF_FILE_FOLDER},
        {"pipe", PF_FILE_FIFO},
        {"link", PF_FILE_FOLDER, 0, true},
        {"broken", PF_FILE_MISSING, ENOENT, true},
        {"loop", PF_FILE_MISSING, ELOOP, true},
    };
    write_text("set/file", "12345");
    write_text("set/folder/inner", "");
    cr_assert(chdir(test_path("set")) == 0 && mkfifo("pipe", 0600) == 0 &&
              symlink("folder", "link") == 0 && symlink("nothing", "broken") == 0 &&
              symlink("loop", "loop") == 0);
    pf_store *store = pf_store_open("", &err);
    pf_file folder;
    cr_assert(store && pf_file_open_folder(&folder, store, ".", &err));
    size_t seen = 0, matched = 0;
    for (pf_entry entry; pf_file_next_entry(&folder, &entry, &err) == PINFEED_OK; seen++) {
        pf_stat stat = pf_store_stat(store, entry.name);
        cr_expect(stat.type == entry.type && stat.cause == entry.cause, "%s", entry.name);
        for (const pf_entry *it = expected; it < expected + PF_COUNT(expected); it++)
            matched += strcmp(it->name, entry.name) == 0 && it->type == entry.type &&
                       it->cause == entry.cause && it->is_link == entry.is_link;
    }
    cr_expect(seen == PF_COUNT(expected) && matched == seen);
    pf_file_close(&folder);

    pf_stat real = pf_store_stat(store, "folder"), linked = pf_store_stat(NULL, "link"),
            file = pf_store_stat(store, "file");
    cr_expect(pf_same_file(&real, &linked) && !pf_same_file(&real, &file) && file.size == 5);
    cr_expect(!pf_file_open_folder(&folder, store, "file", &err) && pf_store_lacks(&err));
    cr_expect_not(pf_file_open(&folder, store, "pipe", &err));
    expect_error(&err, PINFEED_ERROR_IO, "not a regular file");
    cr_expect_not(pf_store_blames_system(&err));
    pf_store_close(store);
}

Test(store, any_number_stay_open_wherever_the_program_goes)
{
    enum { COUNT = 1100, LIMIT = 128 };
    static pf_store *stores[COUNT];
    static pf_file kept[COUNT];
    write_text("here/set/name", "right");
    write_text("there/set/name", "wrong");
    write_text("absolute", "outside");
    cr_assert_eq(chdir(test_path("here")), 0);
    limit_descriptors(LIMIT);
    int before = count_descriptors();
    for (int n = 0; n < COUNT; n++)
        cr_assert((stores[n] = pf_store_open("set", &err)) &&
                      pf_file_open(&kept[n], NULL, "set/name", &err) &&
                      pf_file_keep(&kept[n], "set/name", &err),
                  "%d: %s", n, err.message);
    cr_expect_leq(count_descriptors() - before, LIMIT / 4);

    cr_assert_eq(chdir(test_path("there")), 0);
    const char *absolute = test_path("absolute");
    for (int n = 0; n < COUNT; n++) {
        pf_file file;
        cr_assert(pf_file_open(&file, stores[n], "name", &err), "%s", err.message);
        expect_text(&file, "right");
        pf_file_close(&file);
        cr_expect_eq(pf_store_stat(stores[n], absolute).size, strlen("outside"));
        expect_text(&kept[n], "right");
        pf_file_close(&kept[n]);
        pf_store_close(stores[n]);
    }
    cr_expect_eq(count_descriptors(), before);
}

static void notice_a_change(bool has_descriptor)
{
    const char *path = test_path("name");
    write_text("name", "old");
    cr_assert_eq(utimensat(AT_FDCWD, path, (struct timespec[]){{1}, {1}}, 0), 0);
    pf_file file;
    cr_assert(pf_file_open(&file, NULL, path, &err));
    limit_descriptors(has_descriptor ? 256 : (rlim_t)file.fd + 2);
    cr_assert(pf_file_keep(&file, path, &err) && (file.fd >= 0) == has_descriptor);
    limit_descriptors(256);

    cr_assert(chmod(path, 0640) == 0 && link(path, test_path("second name")) == 0);
    cr_expect(pf_file_check(&file, &err), "its bytes are the same");
    write_text("name", "new");
    cr_expect_not(pf_file_check(&file, &err));
    expect_error(&err, PINFEED_ERROR_IO, "has changed");
    cr_expect(pf_store_blames_system(&err));
    pf_file_close(&file);
}

Test(store, a_change_to_a_held_file_is_noticed)
{
    notice_a_change(true);
}

Test(store, a_change_to_a_file_that_is_kept_by_name_is_noticed)
{
    notice_a_change(false);
}

Test(store, a_want_of_descriptors_is_the_systems_fault_and_a_missing_file_is_not)
{
    pf_file file;
    write_text("name", "");
    cr_assert_not(pf_file_open(&file, NULL, test_path("other"), &err));
    cr_expect(pf_store_lacks(&err) && !pf_store_blames_system(&err));
    const char *path = test_path("name");
    limit_descriptors(0);
    bool is_open = pf_file_open(&file, NULL, path, &err);
    limit_descriptors(256);
    cr_expect(!is_open && !pf_store_lacks(&err) && pf_store_blames_system(&err));
}

Test(store, a_stamp_waits_out_the_clocks_grain)
{
    const uint64_t as_in_released_indexes = 0xc46ac6562e3f46e5;
    struct stat fine = {.st_ctim = {1000, 990000000}, .st_mtim = {5, 6}};
    struct stat coarse = {.st_ctim = {1000, 0}};
    cr_expect_eq(pf_posix_stamp_times(7, &fine, (struct timespec){1001, 0}), 0);
    cr_expect_eq(pf_posix_stamp_times(7, &fine, (struct timespec){900, 0}), 0);
    cr_expect_eq(pf_posix_stamp_times(7, &fine, (struct timespec){1002, 0}),
                 as_in_released_indexes);
    cr_expect_eq(pf_posix_stamp_times(7, &coarse, (struct timespec){1002, 0}), 0);
    cr_expect_neq(pf_posix_stamp_times(7, &coarse, (struct timespec){1004, 0}), 0);
}
