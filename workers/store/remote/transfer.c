#include "workers/store/remote/transfer.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "workers/base/clock.h"
#include "workers/base/url.h"
#include "workers/store/remote/s3/s3.h"

enum { MOST_REDIRECTS = 10, MOST_HEADERS = 8, BUFFER_BYTES = 64 << 10 };

static size_t on_header(char *line, size_t one, size_t length, void *user)
{
    pf_request *request = user;
    pf_reply_take_line(request, line, one * length);
    return length;
}

static size_t on_body(char *bytes, size_t one, size_t size, void *user)
{
    pf_request *request = user;
    request->last_heard = pf_now();
    return pf_reply_take_bytes(request, (const uint8_t *)bytes, one * size) ? size : 0;
}

static const char *url_of(const pf_request *request)
{
    return request->moved_to ? request->moved_to : request->address->url;
}

/* Credentials go only to the scheme, host and port that they were given for. */
static bool is_at_home(const pf_request *request)
{
    return !request->moved_to || pf_same_origin(request->moved_to, request->address->url);
}

/* Those that are not empty, as a list in one block. */
static struct curl_slist *make_list(const char *const lines[MOST_HEADERS])
{
    size_t size = MOST_HEADERS * sizeof(struct curl_slist);
    for (int i = 0; i < MOST_HEADERS; i++)
        size += lines[i] ? strlen(lines[i]) + 1 : 0;
    struct curl_slist *list = malloc(size), *node = list;
    if (!list)
        return NULL;
    char *text = (char *)(list + MOST_HEADERS);
    for (int i = 0; i < MOST_HEADERS; i++) {
        if (!lines[i] || !*lines[i])
            continue;
        *node = (struct curl_slist){text, node + 1};
        text = stpcpy(text, lines[i]) + 1;
        node++;
    }
    node[-1].next = NULL;
    return list;
}

static struct curl_slist *make_headers(const pf_request *request)
{
    const pf_account *account = &request->address->session->account;
    char range[64];
    snprintf(range, sizeof range, "Range: bytes=%" PRIu64 "-%" PRIu64,
             request->offset + request->done, request->offset + request->size - 1);
    const char *lines[MOST_HEADERS] = {"Accept-Encoding: identity", request->is_page ? NULL : range,
                                       request->condition};
    pf_s3_headers s3;
    if (request->address->is_in_s3 && *account->key_id && is_at_home(request)) {
        pf_s3_sign(account, url_of(request), time(NULL), &s3);
        const char *signature[] = {s3.host, s3.content, s3.date, s3.token, s3.authorization};
        memcpy(lines + MOST_HEADERS - PF_COUNT(signature), signature, sizeof signature);
    }
    return make_list(lines);
}

/* Unless it is given a file of certificates and no folder, libcurl parses that file again for each
 * connection, which takes tens of milliseconds and a megabyte. */
static bool trust(const pf_request *request)
{
    const pf_session *session = request->address->session;
    const pf_curl *curl = session->curl;
    const char *bundle = request->address->is_in_s3 && *session->account.ca_bundle
                             ? session->account.ca_bundle
                             : session->ca_bundle;
    if (!*bundle && (curl->easy_getinfo(request->transfer, CURLINFO_CAINFO, &bundle) || !bundle ||
                     access(bundle, R_OK) != 0))
        return true;
    curl->easy_setopt(request->transfer, CURLOPT_CAPATH, (char *)NULL);
    return curl->easy_setopt(request->transfer, CURLOPT_CAINFO, bundle) == CURLE_OK;
}

bool pf_transfer_open(pf_request *request)
{
    const pf_address *address = request->address;
    const pf_curl *curl = address->session->curl;
    CURL *transfer = request->transfer = curl->easy_init();
    request->headers = make_headers(request);
    if (!transfer || !request->headers)
        return false;
    curl->easy_setopt(transfer, CURLOPT_PRIVATE, request);
    curl->easy_setopt(transfer, CURLOPT_HEADERDATA, request);
    curl->easy_setopt(transfer, CURLOPT_HEADERFUNCTION, on_header);
    curl->easy_setopt(transfer, CURLOPT_WRITEDATA, request);
    curl->easy_setopt(transfer, CURLOPT_WRITEFUNCTION, on_body);
    curl->easy_setopt(transfer, CURLOPT_HTTPHEADER, request->headers);
    curl->easy_setopt(transfer, CURLOPT_BUFFERSIZE, (long)BUFFER_BYTES);
    curl->easy_setopt(transfer, CURLOPT_NOSIGNAL, 1L);
    curl->easy_setopt(transfer, CURLOPT_SUPPRESS_CONNECT_HEADERS, 1L);
    /* Under HTTP/2 all requests would share one connection's window, and its stalls. */
    curl->easy_setopt(transfer, CURLOPT_HTTP_VERSION, (long)CURL_HTTP_VERSION_1_1);
    /* Otherwise an abort waits for the look-up of a name. */
    curl->easy_setopt(transfer, CURLOPT_QUICK_EXIT, 1L);

    const char *url = url_of(request);
    return !curl->easy_setopt(transfer, CURLOPT_URL, url) &&
           !curl->easy_setopt(transfer, CURLOPT_USERAGENT, PACKAGE_NAME "/" PACKAGE_VERSION) &&
           (pf_scheme_of(url, sizeof "https://") != PF_HTTPS || trust(request)) &&
           (!*address->login || !is_at_home(request) ||
            !curl->easy_setopt(transfer, CURLOPT_USERPWD, address->login));
}

void pf_transfer_close(pf_request *request)
{
    request->address->session->curl->easy_cleanup(request->transfer);
    free(request->headers);
    request->transfer = NULL;
    request->headers = NULL;
}

/* libcurl would follow it too, but take S3's token along. */
pf_verdict pf_transfer_follow(pf_request *request)
{
    const char *target = NULL;
    request->address->session->curl->easy_getinfo(request->transfer, CURLINFO_REDIRECT_URL,
                                                  &target);
    pf_scheme scheme = target ? pf_scheme_of(target, strlen(target)) : PF_NO_SCHEME;
    const char *problem = !target ? "without saying where"
                          : scheme != PF_HTTP && scheme != PF_HTTPS
                              ? "to a scheme other than http or https"
                          : scheme < pf_url_split(url_of(request)).scheme ? "from https to http"
                          : ++request->redirects > MOST_REDIRECTS         ? "over and over"
                                                                          : NULL;
    if (problem)
        return pf_request_fail(request, PF_FAILED, EPROTO,
                               "the server redirects %s; give the address where the file is",
                               problem);
    free(request->moved_to);
    request->moved_to = strdup(target);
    if (!request->moved_to)
        return pf_request_fail(request, PF_FAILED, ENOMEM, "out of memory");
    request->is_folder = pf_url_split(target).query[-1] == '/';
    return PF_REDIRECTED;
}
