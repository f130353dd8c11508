/* Sources on a server that behaves. */
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "lib/source/array/array.h"
#include "lib/source/source.h"
#include "tests/support/array_files.h"
#include "tests/support/photos.h"
#include "tests/workers/store/remote/site.h"
#include "workers/store/remote/remote.h"

SITE_SUITE(remote);

Test(remote, every_form_gives_the_folders_batches_and_resumes)
{
    uint64_t expected = digest_of_folder(SHUFFLED());
    const char *paths[] = {
        test_url(server, SHARDS),
        test_url(server, "photos.zip"),
        test_url(server, "photos.zip/photos"),
        test_url(server, "list.csv"),
        save_manifest("urls.csv", test_url(server, ""), "?size=large"),
        save_manifest("in_zip.csv", test_url(server, "photos.zip/"), ""),
    };
    for (size_t i = 0; i < PF_COUNT(paths); i++) {
        cr_expect_eq(digest_of(must_open_path(paths[i], NULL), SHUFFLED()), expected, "%s",
                     paths[i]);

        pinfeed_source *before = must_open_path(paths[i], NULL),
                       *after = must_open_path(paths[i], NULL);
        pinfeed_loader *first = must_open(before, SHUFFLED()),
                       *second = must_open(after, SHUFFLED());
        pinfeed_release(must_get(first), NULL);
        pinfeed_state state;
        pinfeed_get_state(first, &state);
        cr_expect_eq(pinfeed_set_state(second, &state, &failure), PINFEED_OK, "%s",
                     failure.message);
        cr_expect_eq(digest_epoch(first), digest_epoch(second));
        pinfeed_close(first);
        pinfeed_close(second);
        pinfeed_source_close(before);
        pinfeed_source_close(after);
    }
}

/* In an epoch. The loader also reads into one more. */
static int requests_for(const char *path, pinfeed_config *config)
{
    pinfeed_source *source = must_open_path(path, NULL);
    server->requests = server->connections = server->most_in_flight = 0;
    config->threads = 1;
    config->slots = 0;
    pinfeed_loader *loader = must_open(source, config);
    for (int epoch = 0; epoch < 5; epoch++)
        digest_epoch(loader);
    pinfeed_close(loader);
    pinfeed_source_close(source);
    return server->requests / 5;
}

Test(remote, many_requests_share_few_connections_and_neighbours_share_requests)
{
    server->delay_ms = 20;
    int scattered = requests_for(test_url(server, "list.csv"), SHUFFLED());
    cr_expect(scattered >= PHOTOS && scattered < PHOTOS * 3 / 2, "%d requests", scattered);
    cr_expect_gt(server->most_in_flight, 16);
    cr_expect_lt(server->connections, server->requests / 3);
    int joined = requests_for(test_url(server, SHARDS), SHUFFLED(.shuffle_block = 20));
    cr_expect_lt(joined, PHOTOS / 4, "%d requests", joined);
}

Test(remote, a_budget_limits_the_requests_in_flight)
{
    pinfeed_source *source = must_open_path(test_url(server, "list.csv"), NULL);
    pinfeed_config *config = SHUFFLED(.memory = 32 << 20);
    config->slots = 0;
    pinfeed_memory_plan plan = {.size = sizeof plan};
    cr_assert_eq(pinfeed_plan(source, config, &plan, &failure), PINFEED_OK, "%s", failure.message);
    uint64_t planned = 0;
    for (int i = 0; i < plan.item_count; i++)
        planned += strcmp(plan.items[i].name, "network") == 0 ? plan.items[i].bytes : 0;
    server->delay_ms = 5;
    cr_expect_eq(digest_of(source, config), digest_of_folder(SHUFFLED()));
    cr_expect(plan.host_bytes <= 32 << 20 &&
              2 * pf_remote_bytes(server->most_in_flight / 2) <= planned);
}

Test(remote, an_index_spares_the_scan)
{
    pinfeed_source *source = must_open_path(test_url(server, SHARDS), NULL);
    cr_assert_eq(pinfeed_index_write(source, test_path("site/all.index"), NULL, NULL, &failure),
                 PINFEED_OK, "%s", failure.message);
    pinfeed_source_close(source);
    server->data_replies = 0;
    source = must_open_path(test_url(server, SHARDS),
                            OPTIONS(.index_file = test_url(server, "all.index")));
    cr_expect_eq(server->data_replies, 1, "only the index is fetched");
    cr_expect_null(pinfeed_source_warning(source, 0));
    cr_expect_eq(digest_of(source, SHUFFLED()), digest_of_folder(SHUFFLED()));
}

Test(remote, a_location_can_be_opened_by_its_path)
{
    const char *names[] = {SHARDS, "list.csv", "photos.zip"};
    for (size_t i = 0; i < PF_COUNT(names); i++) {
        pinfeed_source *source = must_open_path(test_url(server, names[i]), NULL);
        pf_location at;
        pf_file file;
        cr_assert(pf_source_locate(source, 0, &at));
        cr_expect(pf_file_open(&file, at.store, at.path, &failure), "%s", failure.message);
        pf_file_close(&file);
        pinfeed_source_close(source);
    }
}

Test(remote, a_name_is_a_name_and_a_url_is_a_url)
{
    test_blob photo = test_jpeg(20, 20, 1);
    const char *names[] = {"a b+c.jpg", "caf\xc3\xa9.jpg", "50%25.jpg", "what?#.jpg"};
    for (size_t i = 0; i < PF_COUNT(names); i++)
        test_write(test_path("site/my files/%s", names[i]), photo.data, photo.size);
    free(photo.data);
    save_text("site/my files/names.csv",
              "path\na b+c.jpg\ncaf\xc3\xa9.jpg\n50%25.jpg\nwhat?#.jpg\n");
    char urls[1024];
    const char *base = test_url(server, "my%20files");
    snprintf(urls, sizeof urls,
             "url\n%s/a b+c.jpg\n%s/caf%%C3%%A9.jpg\n%s/50%%2525.jpg\n%s/what%%3F%%23.jpg#x\n",
             base, base, base, base);
    uint64_t expected =
        digest_of(must_open_path(test_path("site/my files/names.csv"), NULL), SHUFFLED());
    const char *paths[] = {test_url(server, "my files/names.csv"),
                           test_url(server, "my%20files/names.csv"), save_text("urls.csv", urls)};
    for (size_t i = 0; i < PF_COUNT(paths); i++)
        cr_expect_eq(digest_of(must_open_path(paths[i], NULL), SHUFFLED()), expected);

    cr_assert_eq(rename(test_path("site/shards/part-1.tar"), test_path("site/a b.tar")), 0);
    pinfeed_source_close(must_open_path(test_url(server, "a%20b.tar"), NULL));
    pinfeed_source_close(must_open_path(test_url(server, "a%20{b,b}.tar"), NULL));
}

/* As Python's http.server, and as a service that makes its images on demand. */
Test(remote, whole_files_need_neither_ranges_nor_lengths)
{
    test_blob large = test_png(400, 400, 1);
    cr_assert_gt(large.size, PF_HEAD_BYTES);
    test_write(test_path("site/large.png"), large.data, large.size);
    free(large.data);
    const char *local = save_text("site/large.csv", "path\nlarge.png\n");
    uint64_t expected = digest_of(must_open_path(local, NULL), SHUFFLED());
    for (int manner = 0; manner < 4; manner++) {
        server->ignores_ranges = manner > 0;
        server->hides_length = manner > 1;
        server->hides_version = manner > 2;
        cr_expect_eq(digest_of(must_open_path(test_url(server, "large.csv"), NULL), SHUFFLED()),
                     expected);
    }
}

static const char *save_array(void)
{
    enum { SIZE = 10 << 20 };
    uint32_t *values = malloc(SIZE);
    for (uint32_t i = 0; i < SIZE / sizeof *values; i++)
        values[i] = i;
    test_blob npy = test_npy(1, "{'descr': '<i4', 'fortran_order': False, 'shape': (160, 16384)}",
                             values, SIZE);
    test_write(test_path("site/x.npy"), npy.data, npy.size);
    free(values);
    free(npy.data);
    return test_path("site/x.npy");
}

Test(remote, an_array_is_loaded_or_read_in_place)
{
    pinfeed_config *config = CONFIG(.batch_size = 32, .shuffle = true, .threads = 1);
    uint64_t expected = digest_of(must_open_path(save_array(), NULL), config);
    cr_expect_eq(digest_of(must_open_path(test_url(server, "x.npy"), NULL), config), expected);

    pinfeed_source *in_place =
        must_open_path(test_url(server, "x.npy"), OPTIONS(.memory = 8 << 20));
    cr_expect_lt(pinfeed_source_memory(in_place), 1 << 20);
    server->delay_ms = 20;
    cr_expect_eq(digest_of(in_place, config), expected);
    cr_expect_gt(server->most_in_flight, 8);
}

Test(remote, a_forked_child_makes_connections_of_its_own)
{
    pinfeed_source *source = must_open_path(test_url(server, SHARDS), NULL);
    char bytes[16384];
    cr_assert_eq(pinfeed_source_read_file(source, 0, bytes, &(size_t){sizeof bytes}, &failure),
                 PINFEED_OK);
    int before = server->connections, status;
    pid_t child = fork();
    if (child == 0)
        _exit(pinfeed_source_read_file(source, 1, bytes, &(size_t){sizeof bytes}, &failure) !=
              PINFEED_OK);
    cr_expect(waitpid(child, &status, 0) == child && status == 0);
    cr_expect_eq(pinfeed_source_read_file(source, 2, bytes, &(size_t){sizeof bytes}, &failure),
                 PINFEED_OK);
    cr_expect_eq(server->connections, before + 1);
    pinfeed_source_close(source);
}

Test(remote, a_port_is_no_member_and_a_bucket_is_no_split)
{
    char file[64];
    pf_stat found;
    snprintf(file, sizeof file, "%.60s", test_url(server, "lost.npy"));
    cr_expect(!pf_array_cut_member(file, &found) && found.cause);
    cr_assert_eq(rename(test_path("site/photos.zip"), test_path("site/test/photos.zip")), 0);
    pinfeed_source_close(must_open_path("s3://test/photos.zip", NULL));
}

Test(remote, slips_get_a_remedy)
{
    expect_failure(test_url(server, "shards/part-{0..3}.tar"), NULL, SHUFFLED(),
                   "part-3.tar: this shard is missing");
    expect_failure(test_url(server, "lost.csv"), NULL, SHUFFLED(),
                   "lost.csv: cannot open: No such");
    expect_failure(test_url(server, "photos/"), NULL, SHUFFLED(), "give a manifest");
    expect_failure(test_url(server, "shards/*.tar"), NULL, SHUFFLED(), "a pattern of shards");
    expect_failure("gs://bucket/photos", NULL, SHUFFLED(), "gs:// cannot be read");
    expect_failure("s3://a b/photos", NULL, SHUFFLED(), "no bucket's name");
    pinfeed_source *local = must_open_path(test_path("site/photos"), NULL);
    cr_expect_neq(pinfeed_index_write(local, test_url(server, "index"), NULL, NULL, &failure),
                  PINFEED_OK);
    cr_expect(strstr(failure.message, "give a path, and upload"), "%s", failure.message);
    pinfeed_source_close(local);
    setenv("PINFEED_RETRY_SECONDS", "soon", true);
    expect_failure(test_url(server, SHARDS), NULL, SHUFFLED(), "PINFEED_RETRY_SECONDS is \"soon\"");
}

static const char *refuse_training(test_server *self, const char *request)
{
    (void)self;
    return strcasestr(request, "train") ? "HTTP/1.1 403 No\r\nContent-Length: 0\r\n\r\n" : NULL;
}

static int64_t first_label(const char *name, const pinfeed_source_options *options)
{
    pinfeed_source *source = must_open_path(test_url(server, name), options);
    int64_t label = pinfeed_source_sample_label(source, 0);
    pinfeed_source_close(source);
    return label;
}

static void save_zip(const char *name, const test_zip_member *members)
{
    test_blob zip = test_zip(members, false, false);
    test_write(test_path("site/%s", name), zip.data, zip.size);
    free(zip.data);
}

Test(remote, a_folder_in_a_zip_follows_the_top_of_the_training_zip)
{
    save_zip("val.zip", (test_zip_member[]){{"val/dog/1.jpg"}, {0}});
    save_zip("train.zip", (test_zip_member[]){{"cat/1.jpg"}, {"dog/1.jpg"}, {"sizes.csv"}, {0}});
    cr_expect_eq(first_label("val.zip/val", NULL), 1);
}

Test(remote, a_validation_split_finds_the_training_split_without_a_listing)
{
    const char *const pairs[][2] = {{"val.csv", "train.csv"},
                                    {"v/valid/a.csv", "v/training/a.csv"},
                                    {"w/test.csv", "w/trainval.csv"}};
    for (size_t i = 0; i < PF_COUNT(pairs); i++) {
        char name[64], rows[256];
        snprintf(name, sizeof name, "site/%s", pairs[i][0]);
        snprintf(rows, sizeof rows, "path,label\n%s,dog\n", test_url(server, "a.jpg"));
        save_text("site/a.jpg", "never decoded");
        save_text(name, rows);
        cr_expect_eq(first_label(pairs[i][0], NULL), 0);
        snprintf(name, sizeof name, "site/%s", pairs[i][1]);
        save_text(name, "path,label\na.jpg,cat\nb.jpg,dog\n");
        cr_expect_eq(first_label(pairs[i][0], NULL), 1);
    }
    server->hook = refuse_training;
    expect_failure(test_url(server, "val.csv"), NULL, SHUFFLED(), "does not tell whether there is");
    cr_expect_eq(first_label("val.csv", OPTIONS(.classes = "own")), 0);
}
