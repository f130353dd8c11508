/* Servers that fail, stall, stay down or change their files. */
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tests/workers/store/remote/site.h"
#include "workers/base/clock.h"
#include "workers/base/size.h"

SITE_SUITE(remote_faults);

Test(remote_faults, a_tenth_of_the_replies_fail_and_no_sample_suffers)
{
    setenv("PINFEED_RETRY_SECONDS", "15", true);
    pinfeed_config *config = SHUFFLED(.on_error = PINFEED_SKIP);
    uint64_t expected = digest_of_folder(config);
    const char *names[] = {SHARDS, "list.csv", "photos.zip"};
    server->fault_every = 10;
    for (size_t i = 0; i < PF_COUNT(names); i++) {
        pinfeed_source *source = must_open_path(test_url(server, names[i]), NULL);
        pinfeed_loader *loader = must_open(source, config);
        cr_expect_eq(digest_epoch(loader), expected, "%s", names[i]);
        cr_expect_eq(must_get_stats(loader).skipped, 0);
        pinfeed_close(loader);
        pinfeed_source_close(source);
    }
    cr_expect_geq(server->faults, 12, "each kind of fault came twice");
}

Test(remote_faults, a_server_that_stays_down_is_no_bad_sample_and_costs_no_batch)
{
    setenv("PINFEED_RETRY_SECONDS", "1", true);
    pinfeed_source *source = must_open_path(test_url(server, SHARDS), NULL);
    pinfeed_source *folder = must_open_folder(test_path("site/photos"));
    const pinfeed_on_error policies[] = {PINFEED_FAIL, PINFEED_SKIP, PINFEED_REPLACE};
    for (size_t i = 0; i < PF_COUNT(policies); i++) {
        pinfeed_loader *loader = must_open(source, SHUFFLED(.on_error = policies[i]));
        pinfeed_loader *local = must_open(folder, SHUFFLED());
        server->status = 503;
        pinfeed_batch *batch;
        for (; pinfeed_next(loader, NULL, &batch, &failure) == PINFEED_OK;
             pinfeed_release(batch, NULL))
            pinfeed_release(must_get(local), NULL);
        server->status = 0;
        expect_error(&failure, PINFEED_ERROR_IO, "is down");
        expect_error(&failure, PINFEED_ERROR_IO, "HTTP 503");
        expect_error(&failure, PINFEED_ERROR_IO, "part-");
        cr_expect_eq(digest_epoch(loader), digest_epoch(local));
        pinfeed_close(loader);
        pinfeed_close(local);
    }
    pinfeed_source_close(folder);
    pinfeed_source_close(source);
}

Test(remote_faults, opening_tells_of_a_server_that_is_not_there)
{
    test_isolate_network(NULL);
    expect_failure("s3://bucket/photos", NULL, SHUFFLED(), "is down: 4 attempts failed");
    setenv("PINFEED_RETRY_SECONDS", "1", true);
    server->is_silent = true;
    expect_failure(test_url(server, "list.csv"), NULL, SHUFFLED(), "nothing came");
}

static bool give_up(void *user, int64_t done, int64_t total)
{
    (void)done, (void)total;
    return ++*(int *)user < 2;
}

/* With this patience, waiting would outlast the test's time-out. */
Test(remote_faults, closing_and_cancelling_do_not_wait_for_the_server)
{
    setenv("PINFEED_RETRY_SECONDS", "100000", true);
    const char *names[] = {SHARDS, "list.csv"};
    for (size_t i = 0; i < PF_COUNT(names); i++) {
        server->is_silent = false;
        pinfeed_source *source = must_open_path(test_url(server, names[i]), NULL);
        pinfeed_loader *loader = must_open(source, SHUFFLED());
        server->is_silent = true;
        pinfeed_set_timeout(loader, 50);
        cr_expect_eq(read_on(loader), PINFEED_TIMEOUT);
        pinfeed_close(loader);
        pinfeed_index_options options = {sizeof options, .progress = give_up, .user = &(int){0}};
        cr_expect_eq(pinfeed_index_write(source, test_path("index"), &options, NULL, &failure),
                     PINFEED_CANCELLED);
        pinfeed_source_close(source);
    }
}

Test(remote_faults, a_shard_that_changes_or_goes_is_an_error_under_any_policy)
{
    for (int goes = 0; goes < 2; goes++) {
        pinfeed_source *source = must_open_path(test_url(server, SHARDS), NULL);
        pinfeed_loader *loader = must_open(source, SHUFFLED(.on_error = PINFEED_SKIP));
        const char *shard = test_path("site/shards/part-1.tar");
        cr_assert_eq(
            goes ? unlink(shard) : utimensat(AT_FDCWD, shard, (struct timespec[]){{1}, {1}}, 0), 0);
        read_on(loader);
        expect_error(&failure, PINFEED_ERROR_IO, "part-1.tar");
        expect_error(&failure, PINFEED_ERROR_IO, "has changed since the dataset was opened");
        pinfeed_close(loader);
        pinfeed_source_close(source);
    }
}

Test(remote_faults, a_missing_file_is_a_bad_sample_and_a_refusal_is_not)
{
    pinfeed_source *source = must_open_path(test_url(server, "list.csv"), NULL);
    char path[256];
    pinfeed_source_sample_path(source, 5, path, sizeof path);
    cr_assert_eq(unlink(test_path("site/%s", path + strlen(server->url))), 0);
    pinfeed_loader *loader = must_open(source, SHUFFLED(.on_error = PINFEED_SKIP));
    digest_epoch(loader);
    cr_expect_eq(must_get_stats(loader).skipped, 1);

    server->status = 403;
    read_on(loader);
    expect_error(&failure, PINFEED_ERROR_IO, "refuses it (HTTP 403)");
    pinfeed_close(loader);
    pinfeed_source_close(source);
}

Test(remote_faults, parts_of_a_file_need_ranges)
{
    server->ignores_ranges = true;
    const char *names[] = {SHARDS, "photos.zip"};
    for (size_t i = 0; i < PF_COUNT(names); i++)
        expect_failure(test_url(server, names[i]), NULL, SHUFFLED(.on_error = PINFEED_SKIP),
                       "the server ignores range requests");
}

static const char *shift_ranges(test_server *self, const char *request)
{
    (void)self, (void)request;
    return "HTTP/1.1 206 Yes\r\nContent-Range: bytes 7-8/9\r\nContent-Length: 2\r\n\r\nab";
}

Test(remote_faults, another_range_is_never_taken_for_the_right_one)
{
    setenv("PINFEED_RETRY_SECONDS", "1", true);
    server->hook = shift_ranges;
    expect_failure(test_url(server, "list.csv"), NULL, SHUFFLED(), "another range");
}

static const char *ask_for_a_pause(test_server *self, const char *request)
{
    (void)request;
    return self->requests == 1 ? "HTTP/1.1 429 No\r\nRetry-After: 1\r\nContent-Length: 0\r\n\r\n"
                               : NULL;
}

Test(remote_faults, a_pause_that_is_asked_for_is_kept)
{
    server->hook = ask_for_a_pause;
    int64_t start = pf_now();
    pinfeed_source_close(must_open_path(test_url(server, "list.csv"), NULL));
    cr_expect_geq(pf_now() - start, PF_NS_PER_SECOND);
}
