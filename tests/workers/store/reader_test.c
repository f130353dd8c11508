#include "workers/store/reader.h"

#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include "tests/lib/expect.h"
#include "tests/support/files.h"
#include "workers/store/posix.h"
#include "workers/store/uring.h"

static pf_reader reader_with(pf_io io)
{
    pf_reader reader;
    if (!pf_reader_init(&reader, io, NULL))
        cr_skip_test("io_uring is not available");
    return reader;
}

static void expect_contents(pf_reader *reader, const pf_store *store, const char *path,
                            const char *expected)
{
    pf_location location;
    pf_read read;
    char text[32] = "";
    pinfeed_error err;
    cr_assert(pf_store_locate(store, NULL, path, &location));
    pf_reader_open(reader, &read, &location);
    pf_reader_finish(reader, &read);
    cr_assert(pf_read_check(&read, &err), "%s", err.message);
    pf_reader_read(reader, &read, (uint8_t *)text);
    pf_reader_finish(reader, &read);
    cr_assert(pf_read_check(&read, &err), "%s", err.message);
    cr_expect_str_eq(text, expected);
    pf_read_close(&read);
}

static void read_many_and_one_that_shrinks(pf_io io)
{
    pf_reader reader = reader_with(io);
    static uint8_t buffers[PF_MAX_READS][PF_MAX_READS];
    static const char text[PF_MAX_READS + 1] = "Files of every length up to this";
    static pf_location locations[PF_MAX_READS];
    pf_read reads[PF_MAX_READS];
    for (int i = 0; i < PF_MAX_READS; i++) {
        test_write(test_path("%d", i), text, (size_t)i);
        cr_assert(pf_store_locate(NULL, NULL, test_path("%d", i), &locations[i]));
        pf_reader_open(&reader, &reads[i], &locations[i]);
    }
    for (int i = 0; i < PF_MAX_READS; i++)
        pf_reader_finish(&reader, &reads[i]);
    cr_assert_eq(truncate(test_path("20"), 5), 0);
    for (int i = 0; i < PF_MAX_READS; i++)
        pf_reader_read(&reader, &reads[i], buffers[i]);

    pinfeed_error err = {0};
    for (int i = PF_MAX_READS - 1; i >= 0; i--) {
        pf_reader_finish(&reader, &reads[i]);
        if (i == 20)
            cr_expect_not(pf_read_check(&reads[i], &err));
        else
            cr_expect(reads[i].state == PF_READ_DONE && reads[i].size == (size_t)i &&
                      memcmp(buffers[i], text, (size_t)i) == 0);
        pf_read_close(&reads[i]);
    }
    expect_error(&err, PINFEED_ERROR_IO, "shrank from 20 to 5 bytes");
    cr_expect_not(pf_store_blames_system(&err));
    pf_reader_destroy(&reader);
}

Test(reader, with_pread, .timeout = 300)
{
    read_many_and_one_that_shrinks(PF_IO_PREAD);
}

Test(reader, with_io_uring, .timeout = 300)
{
    read_many_and_one_that_shrinks(PF_IO_URING);
}

Test(reader, a_cancelled_open_leaves_no_descriptor, .timeout = 300)
{
    pf_reader reader = reader_with(PF_IO_URING);
    pf_location location;
    pf_read read;
    test_write(test_path("file"), "text", 4);
    cr_assert(pf_store_locate(NULL, NULL, test_path("file"), &location));
    int lowest_free = dup(0);
    close(lowest_free);
    pf_reader_open(&reader, &read, &location);
    cr_assert(pf_read_busy(&read));
    pf_reader_cancel(&reader, &read);
    pf_reader_poll(&reader);
    cr_expect(read.state == PF_READ_IDLE && fcntl(lowest_free, F_GETFD) < 0);
    pf_reader_destroy(&reader);
}

Test(reader, an_archive_that_is_gone_is_no_fault_of_its_samples, .timeout = 300)
{
    pf_reader reader = {0};
    pf_location location;
    pf_read read;
    pinfeed_error err;
    cr_assert(pf_store_locate(NULL, NULL, test_path("gone.tar"), &location));
    location.extent = (pf_file_extent){512, 10, .edition = 1};
    pf_reader_open(&reader, &read, &location);
    cr_assert_not(pf_read_check(&read, &err));
    expect_error(&err, PINFEED_ERROR_IO, "its archive has changed");
    cr_expect(pf_store_blames_system(&err));
}

/* ---- The system's passing failures, for real ---- */

/* As a file server does, it lets go a little after someone else has asked for the file. */
static void *give_up_lease(void *holder)
{
    int fd = *(int *)holder;
    while (fcntl(fd, F_GETLEASE) == F_WRLCK)
        usleep(1000);
    usleep(300000); /* longer than all of the store's pauses together */
    fcntl(fd, F_SETLEASE, F_UNLCK);
    return NULL;
}

static void read_a_leased_file(pf_io io)
{
    pf_reader reader = reader_with(io);
    const char *path = test_path("leased");
    test_write(path, "photo", 5);
    signal(SIGIO, SIG_IGN);
    int holder = open(path, O_RDWR | O_CLOEXEC);
    if (fcntl(holder, F_SETLEASE, F_WRLCK) != 0)
        cr_skip_test("this file system has no leases");
    cr_assert(open(path, PF_OPEN_FLAGS) < 0 && errno == EAGAIN);
    pthread_t server;
    cr_assert_eq(pthread_create(&server, NULL, give_up_lease, &holder), 0);
    expect_contents(&reader, NULL, path, "photo");
    pthread_join(server, NULL);
    pf_reader_destroy(&reader);
}

Test(reader, waits_for_a_lease_with_pread, .timeout = 300)
{
    read_a_leased_file(PF_IO_PREAD);
}

Test(reader, waits_for_a_lease_with_io_uring, .timeout = 300)
{
    read_a_leased_file(PF_IO_URING);
}

static int result_of_bare_read(int fd)
{
    pf_uring *uring = pf_uring_create(1, NULL);
    char byte;
    int result;
    cr_assert(uring && pf_uring_read(uring, &byte, fd, &byte, 1, 0));
    while (!pf_uring_reap(uring, &result))
        pf_uring_submit(uring, true);
    pf_uring_destroy(uring);
    return result;
}

/* io_uring reads a file in memory on a thread of its own, which the limit forbids. */
Test(reader, goes_on_at_the_limit_on_processes, .timeout = 300)
{
    enum { NOBODY = 65534 }; /* root has no such limit */
    pf_reader reader = reader_with(PF_IO_URING);
    int fd = memfd_create("photo", MFD_CLOEXEC);
    cr_assert_eq(write(fd, "photo", 5), 5);
    char path[32];
    snprintf(path, sizeof path, "/proc/self/fd/%d", fd);
    struct rlimit usual;
    bool is_root = getuid() == 0;
    if (getrlimit(RLIMIT_NPROC, &usual) != 0 || (is_root && setresuid(NOBODY, NOBODY, 0) != 0) ||
        setrlimit(RLIMIT_NPROC, &(struct rlimit){0, usual.rlim_max}) != 0)
        cr_skip_test("the limit cannot be set");

    int bare = result_of_bare_read(fd);
    expect_contents(&reader, NULL, path, "photo");
    expect_contents(&reader, NULL, path, "photo");
    pf_reader_destroy(&reader);
    cr_assert(setrlimit(RLIMIT_NPROC, &usual) == 0 && (!is_root || setresuid(0, 0, 0) == 0));
    if (bare != -ECANCELED)
        cr_skip_test("this kernel did not cancel the read");
}
