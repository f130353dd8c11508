/* Where credentials go, what is shown of them, and what a manifest may reach. */
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

#include "tests/support/photos.h"
#include "tests/workers/store/remote/site.h"
#include "workers/base/size.h"
#include "workers/base/url.h"

#define REFUSAL(status) "HTTP/1.1 " #status " No\r\nContent-Length: 0\r\n\r\n"

SITE_SUITE(remote_secrets);

static char target[64]; /* of redirects */
static atomic_int with_credentials;

static const char *with_login(const char *login, const char *path)
{
    static char url[256];
    snprintf(url, sizeof url, "http://%s@%s", login, test_url(server, path) + strlen("http://"));
    return url;
}

static void expect_no_secret(const void *bytes, size_t size)
{
    cr_expect_null(memmem(bytes, size, "s3cr3t", 6), "%.*s", (int)size, (const char *)bytes);
}

Test(remote_secrets, a_sentence_loses_them_and_nothing_else)
{
    static const char *const cases[][2] = {
        {"https://h/a.tar?sig=s3cr3t: cannot open", "https://h/a.tar: cannot open"},
        {"\"http://me:s3cr3t@h:80/a@2x.jpg?x#y\" is", "\"http://h:80/a@2x.jpg\" is"},
        {"http://me:s3/cr3t@h/a and HTTP://g?s3cr3t", "http://h/a and HTTP://g"},
        {"https://h/my file.jpg?s3cr3t: gone", "https://h/my file.jpg: gone"},
        {"s3://b/what?.jpg, s3://key:s3cr3t@b/", "s3://b/what?.jpg, s3://b/"},
        {"start with http:// or https://; why?", "start with http:// or https://; why?"},
    };
    for (size_t i = 0; i < PF_COUNT(cases); i++) {
        char text[128];
        snprintf(text, sizeof text, "%s", cases[i][0]);
        pf_urls_strip(text);
        cr_expect_str_eq(text, cases[i][1]);
    }
}

static const char *want_signature(test_server *self, const char *request)
{
    (void)self;
    return strstr(request, "?sig=s3cr3t") ? NULL : REFUSAL(403);
}

Test(remote_secrets, a_signed_url_works_and_its_query_is_kept_nowhere)
{
    server->hook = want_signature;
    const char *paths[][2] = {
        {test_url(server, SHARDS "?sig=s3cr3t1"), test_url(server, SHARDS "?sig=s3cr3t2")},
        {test_url(server, "photos.zip/photos?sig=s3cr3t1"),
         test_url(server, "photos.zip/photos?sig=s3cr3t2")},
        {save_manifest("one.csv", test_url(server, ""), "?sig=s3cr3t1"),
         save_manifest("two.csv", test_url(server, ""), "?sig=s3cr3t2")},
    };
    for (size_t i = 0; i < PF_COUNT(paths); i++) {
        pinfeed_source *source = must_open_path(paths[i][0], NULL);
        char path[PATH_MAX];
        expect_no_secret(path, pinfeed_source_sample_path(source, 0, path, sizeof path));
        cr_assert_eq(pinfeed_index_write(source, test_path("index"), NULL, NULL, &failure),
                     PINFEED_OK);
        test_blob index = test_read(test_path("index"));
        expect_no_secret(index.data, index.size);
        free(index.data);

        pinfeed_state state;
        pinfeed_loader *loader = must_open(source, SHUFFLED());
        pinfeed_get_state(loader, &state);
        pinfeed_close(loader);
        pinfeed_source_close(source);
        source = must_open_path(paths[i][1], OPTIONS(.index_file = test_path("index")));
        loader = must_open(source, SHUFFLED());
        cr_expect_eq(pinfeed_set_state(loader, &state, &failure), PINFEED_OK, "signed anew: %s",
                     failure.message);
        pinfeed_close(loader);
        cr_expect_null(pinfeed_source_warning(source, 0));
        cr_expect_eq(digest_of(source, SHUFFLED()), digest_of_folder(SHUFFLED()));
    }
    server->hook = NULL;
    server->status = 403;
    for (size_t i = 0; i < PF_COUNT(paths); i++) {
        expect_failure(paths[i][0], NULL, SHUFFLED(), "sign it again");
        expect_no_secret(failure.message, strlen(failure.message));
    }
}

static const char *be_down(test_server *self, const char *request)
{
    (void)self, (void)request;
    return REFUSAL(503);
}

Test(remote_secrets, the_folder_of_pairs_may_be_a_signed_url)
{
    server->hook = want_signature;
    char local[PATH_MAX], remote[PATH_MAX];
    snprintf(local, sizeof local, "twin=%s", test_path("site/photos.zip"));
    snprintf(remote, sizeof remote, "twin=%s", with_login("me:s3cr3t", "photos.zip?sig=s3cr3t"));
    const char *pairs[] = {local, remote};
    uint64_t digests[2];
    for (int i = 0; i < 2; i++) {
        const pinfeed_source_options *options = OPTIONS(.pairs = pairs + i, .pair_count = 1);
        digests[i] = digest_of(must_open_path(test_path("site/photos"), options), SHUFFLED());
    }
    cr_expect_eq(digests[0], digests[1]);
}

Test(remote_secrets, a_list_of_images_tells_why_its_zip_cannot_be_reached)
{
    setenv("PINFEED_RETRY_SECONDS", "1", true);
    server->hook = be_down;
    const char *paths[] = {with_login("me:s3cr3t", "photos.zip/a.jpg")};
    cr_assert_null(pinfeed_source_images(
        &(pinfeed_image_list){sizeof(pinfeed_image_list), .count = 1, .paths = paths}, &failure));
    cr_expect(strstr(failure.message, "is down"), "%s", failure.message);
    expect_no_secret(failure.message, strlen(failure.message));
}

Test(remote_secrets, a_list_of_images_may_have_urls)
{
    server->hook = want_signature;
    test_blob photo = test_jpeg(30, 30, 1);
    const char *local = test_path("site/a.jpg"), *url = test_url(server, "a.jpg?sig=s3cr3t");
    test_write(local, photo.data, photo.size);
    free(photo.data);
    pinfeed_source *sources[] = {
        pinfeed_source_images(&(pinfeed_image_list){sizeof(pinfeed_image_list), 1, &url}, &failure),
        pinfeed_source_images(&(pinfeed_image_list){sizeof(pinfeed_image_list), 1, &local},
                              &failure),
    };
    char path[PATH_MAX];
    pinfeed_source_sample_path(sources[0], 0, path, sizeof path);
    cr_expect_str_eq(path, test_url(server, "a.jpg"));
    cr_expect_eq(digest_of(sources[0], SHUFFLED()), digest_of(sources[1], SHUFFLED()));
}

static const char *want_login(test_server *self, const char *request)
{
    (void)self;
    return strstr(request, "Basic bWU6czNjcjN0QA==") ? NULL : REFUSAL(401); /* me:s3cr3t@ */
}

Test(remote_secrets, a_password_is_sent_and_never_shown)
{
    server->hook = want_login;
    const char *names[] = {SHARDS, "list.csv", "photos.zip"};
    for (size_t i = 0; i < PF_COUNT(names); i++) {
        expect_failure(test_url(server, names[i]), NULL, SHUFFLED(), "put USER:PASSWORD@ before");
        expect_failure(with_login("me:s3cr3t", names[i]), NULL, SHUFFLED(),
                       "the password is wrong");
        expect_no_secret(failure.message, strlen(failure.message));
        cr_expect_eq(
            digest_of(must_open_path(with_login("me:s3cr3t%40", names[i]), NULL), SHUFFLED()),
            digest_of_folder(SHUFFLED()));
    }
}

static const char *count_credentials(test_server *self, const char *request)
{
    (void)self;
    with_credentials += strcasestr(request, "authorization") || strcasestr(request, "x-amz") ||
                        strstr(request, "s3cr3t");
    return NULL;
}

/* To the same path at `target`. */
static const char *redirect(test_server *self, const char *request)
{
    (void)self;
    static _Thread_local char reply[512];
    const char *path = request + strlen("GET ");
    snprintf(reply, sizeof reply,
             "HTTP/1.1 307 There\r\nLocation: %s%.*s\r\nContent-Length: 0\r\n\r\n", target,
             (int)strcspn(path, " ?"), path);
    return reply;
}

static const char *redirect_those_with_credentials(test_server *self, const char *request)
{
    return strcasestr(request, "authorization") ? redirect(self, request) : REFUSAL(401);
}

Test(remote_secrets, credentials_do_not_follow_a_redirect_elsewhere)
{
    test_server *other = test_server_start(test_path("site"));
    other->hook = count_credentials;
    server->hook = redirect_those_with_credentials;
    strcpy(target, other->url);
    setenv("AWS_ACCESS_KEY_ID", "key", true);
    setenv("AWS_SECRET_ACCESS_KEY", "s3cr3t", true);
    setenv("AWS_SESSION_TOKEN", "s3cr3t", true);
    const char *paths[] = {with_login("me:s3cr3t", SHARDS "?s3cr3t"),
                           save_manifest("s3.csv", "s3://", "")};
    for (size_t i = 0; i < PF_COUNT(paths); i++)
        cr_expect_eq(digest_of(must_open_path(paths[i], NULL), SHUFFLED()),
                     digest_of_folder(SHUFFLED()));
    cr_expect(other->requests > PHOTOS && with_credentials == 0);
    test_server_stop(other);
}

static atomic_int valid_from; /* the target takes no signature below this */

static const char *sign_and_redirect(test_server *self, const char *request)
{
    static _Thread_local char reply[512];
    const char *path = request + strlen("GET ");
    snprintf(reply, sizeof reply,
             "HTTP/1.1 302 There\r\nLocation: %s%.*s?n=%d\r\nContent-Length: 0\r\n\r\n", target,
             (int)strcspn(path, " "), path, self->requests);
    return reply;
}

static const char *check_expiry(test_server *self, const char *request)
{
    (void)self;
    return strtol(strstr(request, "?n=") + 3, NULL, 10) < valid_from ? REFUSAL(403) : NULL;
}

/* As the Hugging Face Hub does, which also limits how often it may be asked. */
Test(remote_secrets, a_shards_redirect_is_kept_until_it_expires)
{
    test_server *other = test_server_start(test_path("site"));
    other->hook = check_expiry;
    server->hook = sign_and_redirect;
    strcpy(target, other->url);
    pinfeed_source *source = must_open_path(test_url(server, SHARDS), NULL);
    pinfeed_source *folder = must_open_folder(test_path("site/photos"));
    pinfeed_loader *ours = must_open(source, SHUFFLED());
    pinfeed_loader *local = must_open(folder, SHUFFLED());
    for (int epoch = 0; epoch < 4; epoch++) {
        valid_from = epoch == 2 ? server->requests + 1 : valid_from;
        cr_expect_eq(digest_epoch(ours), digest_epoch(local));
    }
    pinfeed_close(ours);
    pinfeed_close(local);
    cr_expect_lt(server->requests, other->requests / 2);
    pinfeed_source_close(source);
    pinfeed_source_close(folder);
    test_server_stop(other);
}

Test(remote_secrets, a_redirect_stays_on_the_web_and_ends)
{
    server->hook = redirect;
    snprintf(target, sizeof target, "file://%.50s", test_path("site"));
    expect_failure(test_url(server, "list.csv"), NULL, SHUFFLED(), "a scheme other than");
    strcpy(target, server->url);
    expect_failure(test_url(server, "list.csv"), NULL, SHUFFLED(), "redirects over and over");
}

Test(remote_secrets, a_manifest_reaches_no_further_than_its_place_allows)
{
    char here[PATH_MAX], as_url[PATH_MAX + 8];
    snprintf(here, sizeof here, "%s/", test_path("site"));
    snprintf(as_url, sizeof as_url, "file://%s", here);
    expect_failure(save_manifest("file.csv", as_url, ""), NULL, SHUFFLED(), "not one of http");

    const char *url = test_url(server, "other.csv");
    const char *absolute = save_manifest("site/other.csv", here, "");
    expect_failure(url, NULL, SHUFFLED(), "there is no file");
    expect_failure(url, OPTIONS(.root = test_path("site/shards")), SHUFFLED(), "outside its root");
    pinfeed_source_close(must_open_path(absolute, NULL));
    save_manifest("site/other.csv", "../", "");
    expect_failure(url, OPTIONS(.root = test_path("site/shards")), SHUFFLED(), "outside its root");
    save_manifest("site/other.csv", "s3://", "");
    expect_failure(url, NULL, SHUFFLED(), "with your keys");

    /* A row among good ones is not looked at until it is loaded. */
    char rows[2 * PATH_MAX];
    pinfeed_source *folder = must_open_folder(test_path("site/photos"));
    pinfeed_source_sample_path(folder, 0, as_url, sizeof as_url);
    pinfeed_source_close(folder);
    snprintf(rows, sizeof rows, "path\n%.99s\n%s\n", as_url + strlen(here), as_url);
    save_text("site/other.csv", rows);
    expect_failure(url, NULL, SHUFFLED(), "cannot name a file on this machine");

    pinfeed_source *in_root = must_open_path(test_url(server, "list.csv"), OPTIONS(.root = here));
    cr_expect_eq(digest_of(in_root, SHUFFLED()), digest_of_folder(SHUFFLED()));
}
