#include <ftw.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/support/photos.h"
#include "tests/workers/store/remote/site.h"
#include "workers/base/size.h"

SITE_SUITE(disk_cache);

static int64_t held, entries;

static pinfeed_source *open_cached(const char *name, int64_t most)
{
    return must_open_path(test_url(server, name),
                          OPTIONS(.disk_cache = test_path("new/cache"), .disk_cache_size = most));
}

static int count_entry(const char *path, const struct stat *status, int type, struct FTW *place)
{
    (void)path;
    bool is_entry = type == FTW_F && place->level == 2;
    held += is_entry ? (int64_t)pf_align((size_t)status->st_size, 4096) : 0;
    entries += is_entry;
    return 0;
}

static int64_t measure(void)
{
    held = entries = 0;
    nftw(test_path("new/cache/pinfeed-1"), count_entry, 4, FTW_PHYS);
    return held;
}

Test(disk_cache, a_later_run_asks_for_no_data)
{
    uint64_t expected = digest_of_folder(SHUFFLED());
    const char *names[] = {SHARDS, "list.csv", "photos.zip"};
    for (size_t i = 0; i < PF_COUNT(names); i++) {
        cr_expect_eq(digest_of(open_cached(names[i], 0), SHUFFLED()), expected);
        test_server_settle(server);
        server->data_replies = 0;
        pinfeed_source *source = open_cached(names[i], 0);
        pinfeed_loader *loader = must_open(source, SHUFFLED());
        server->requests = 0;
        cr_expect_eq(digest_epoch(loader), expected);
        pinfeed_close(loader);
        pinfeed_source_close(source);
        cr_expect_eq(server->data_replies, 0, "%s", names[i]);
        cr_expect(server->requests == 0 || strstr(names[i], ".csv"), "an archive is asked once");
    }
}

Test(disk_cache, a_changed_object_is_fetched_anew)
{
    const char *local = save_text("site/one.csv", "path\none.png\n");
    for (int version = 0; version < 4; version++) {
        server->hides_version = version >= 2;
        /* Of one size, so that only the server's word tells them apart. */
        test_blob photo = test_png(20, 20, (uint64_t)version);
        uint8_t padded[4096] = {0};
        test_write(test_path("site/one.png"), memcpy(padded, photo.data, photo.size),
                   sizeof padded);
        free(photo.data);
        cr_expect_eq(digest_of(open_cached("one.csv", 0), SHUFFLED()),
                     digest_of(must_open_path(local, NULL), SHUFFLED()));
    }
    server->hides_version = false;
    digest_of(open_cached("shards/part-0.tar", 0), SHUFFLED());
    const char *first = test_path("site/shards/part-0.tar");
    cr_assert_eq(rename(test_path("site/shards/part-1.tar"), first), 0);
    cr_expect_eq(digest_of(open_cached("shards/part-0.tar", 0), SHUFFLED()),
                 digest_of(must_open_path(first, NULL), SHUFFLED()));
}

Test(disk_cache, the_cap_holds_and_older_runs_give_way)
{
    enum { CAP = 200 << 10 };
    uint64_t expected = digest_of_folder(SHUFFLED());
    const char *own = save_text("new/cache/pinfeed-1/00/notes.txt", "");
    digest_of(open_cached("list.csv", 0), SHUFFLED());
    cr_assert_gt(measure(), 2 * CAP);
    usleep(20000); /* the file system's clock has a tick */
    pinfeed_source *source = open_cached(SHARDS, CAP);
    cr_expect_leq(measure(), CAP);
    cr_expect_eq(digest_of(source, SHUFFLED()), expected);
    cr_expect(measure() <= CAP && held > CAP / 2);
    digest_of(open_cached("shards/part-0.tar", 2 * CAP), SHUFFLED());
    test_server_settle(server);
    server->data_replies = 0;
    digest_of(open_cached("shards/part-0.tar", 2 * CAP), SHUFFLED());
    cr_expect_eq(server->data_replies, 0);
    cr_expect_eq(access(own, F_OK), 0);
}

static int spoil(const char *path, const struct stat *status, int type, struct FTW *place)
{
    (void)place;
    if (type != FTW_F)
        return 0;
    test_blob bytes = test_read(path);
    int manner = (int)(entries++ % 3);
    bytes.data[bytes.size / 2] ^= 1;
    if (manner == 1)
        memset(bytes.data, 0, bytes.size);
    test_write(path, bytes.data, manner == 2 ? (size_t)status->st_size / 3 : bytes.size);
    free(bytes.data);
    return 0;
}

Test(disk_cache, a_damaged_entry_is_a_miss_and_is_mended)
{
    const char *names[] = {SHARDS, "list.csv"};
    for (size_t i = 0; i < PF_COUNT(names); i++) {
        digest_of(open_cached(names[i], 0), SHUFFLED());
        nftw(test_path("new/cache"), spoil, 4, FTW_PHYS);
        for (int run = 0; run < 2; run++) {
            test_server_settle(server);
            server->data_replies = 0;
            cr_expect_eq(digest_of(open_cached(names[i], 0), SHUFFLED()),
                         digest_of_folder(SHUFFLED()));
            cr_expect_eq(server->data_replies > 0, run == 0);
        }
    }
}

Test(disk_cache, ranks_share_it_and_may_be_killed)
{
    enum { CAP = 300 << 10, RANKS = 3 };
    uint64_t expected = digest_of_folder(SHUFFLED());
    for (int round = 1; round <= 4; round++) {
        pinfeed_source *source = open_cached(round % 2 ? SHARDS : "list.csv", CAP);
        pid_t ranks[RANKS];
        int goal = server->requests + 10 * round;
        for (int rank = 0; rank < RANKS; rank++) {
            if ((ranks[rank] = fork()) == 0)
                _exit(digest_run(source, SHUFFLED(.seed = (uint64_t)rank), INT_MAX) == 0);
        }
        for (int waited = 0; server->requests < goal && waited < 5000; waited++)
            usleep(1000);
        for (int rank = 0; rank < RANKS; rank++)
            cr_assert(kill(ranks[rank], SIGKILL) == 0 && waitpid(ranks[rank], NULL, 0) > 0);
        cr_expect_leq(measure(), CAP);
        cr_expect_eq(digest_of(source, SHUFFLED()), expected);
    }
    cr_expect(measure() <= CAP && held > CAP / 2);
}

Test(disk_cache, a_folder_that_will_not_do_is_named)
{
    const char *url = test_url(server, SHARDS);
    expect_failure(url, OPTIONS(.disk_cache = test_path("site/list.csv")), SHUFFLED(),
                   "a folder that you can write to");
    expect_failure(url, OPTIONS(.disk_cache = url), SHUFFLED(), "on this machine");
    expect_failure(url, OPTIONS(.disk_cache_size = 1), SHUFFLED(), "needs disk_cache");
}
