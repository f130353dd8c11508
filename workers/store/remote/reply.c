#include <errno.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "workers/base/digest.h"
#include "workers/store/kind.h"
#include "workers/store/remote/refusal.h"

/* A body that does not tell its length is counted up to here. */
#define LONGEST_UNMEASURED PF_GIB
#define LONGEST_REFUSAL (64 * PF_KIB)

/* A date tells two editions apart only if the second cannot come within the same tick. */
enum { SETTLED_SECONDS = 2 };

pf_verdict pf_request_fail(pf_request *request, pf_verdict verdict, int cause, const char *format,
                           ...)
{
    char message[sizeof request->error.message];
    va_list args;
    va_start(args, format);
    vsnprintf(message, sizeof message, format, args);
    va_end(args);
    pf_error_set(&request->error, cause == ENOMEM ? PINFEED_ERROR_MEMORY : PINFEED_ERROR_IO, "%s",
                 message);
    request->error.system_error = cause;
    return verdict;
}

/* ---- The header ---- */

void pf_reply_expect(pf_request *request)
{
    request->reply =
        (pf_reply){.length = -1, .first = -1, .last = -1, .total = -1, .retry_after = -1};
}

/* Reads digits and passes over `then`, or gives -1. */
static int64_t take_number(const char **at, char then)
{
    char *end;
    long long number = strtoll(*at, &end, 10);
    if (**at < '0' || **at > '9' || *end != then || number == LLONG_MAX)
        return -1;
    *at = end + (then != '\0');
    return number;
}

static void take_range(pf_reply *reply, const char *value)
{
    value += strcspn(value, "0123456789");
    reply->first = take_number(&value, '-');
    reply->last = take_number(&value, '/');
    reply->total = take_number(&value, '\0');
}

static void take_field(pf_reply *reply, const char *name, const char *value)
{
    if (strcasecmp(name, "content-length") == 0)
        reply->length = take_number(&value, '\0');
    else if (strcasecmp(name, "content-range") == 0)
        take_range(reply, value);
    else if (strcasecmp(name, "retry-after") == 0)
        reply->retry_after = take_number(&value, '\0');
    else if (strcasecmp(name, "etag") == 0)
        snprintf(reply->etag, sizeof reply->etag, "%.127s", value);
    else if (strcasecmp(name, "last-modified") == 0)
        snprintf(reply->modified, sizeof reply->modified, "%.39s", value);
    else if (strcasecmp(name, "date") == 0)
        snprintf(reply->date, sizeof reply->date, "%.39s", value);
    else if (strcasecmp(name, "x-amz-bucket-region") == 0)
        snprintf(reply->region, sizeof reply->region, "%.31s", value);
}

void pf_reply_take_line(pf_request *request, const char *line, size_t length)
{
    if (request->reply.has_begun) /* a trailer */
        return;
    char text[256];
    length = PF_MIN(length, sizeof text - 1);
    *(char *)mempcpy(text, line, length) = '\0';
    for (length = strcspn(text, "\r\n"); length > 0 && strchr(" \t", text[length - 1]);)
        length--;
    text[length] = '\0';

    char *colon = strchr(text, ':');
    if (strncmp(text, "HTTP/", 5) == 0) {
        pf_reply_expect(request); /* what came before was provisional */
        long status = strtol(strchrnul(text, ' '), NULL, 10);
        request->reply.status = (int)PF_CLAMP(status, 0, 999);
    } else if (colon) {
        *colon = '\0';
        take_field(&request->reply, text, colon + 1 + strspn(colon + 1, " \t"));
    }
}

/* ---- Which object it is ---- */

static bool is_settled(const pf_request *request)
{
    const pf_reply *reply = &request->reply;
    const pf_curl *curl = request->address->session->curl;
    time_t modified = curl->getdate(reply->modified, NULL);
    return modified > 0 && curl->getdate(reply->date, NULL) - modified >= SETTLED_SECONDS;
}

static pf_version version_of(const pf_request *request)
{
    const pf_reply *reply = &request->reply;
    pf_version version = {(uint64_t)reply->total, .takes_ranges = reply->status == 206};
    const char *tag = reply->etag + (strncmp(reply->etag, "W/", 2) == 0 ? 2 : 0);
    uint64_t digest =
        pf_digest_text(pf_digest_number(0, version.size), *tag ? tag : reply->modified);
    version.edition = (digest | 1) & ~PF_LASTING_EDITION;
    if (*tag || is_settled(request)) {
        version.edition |= PF_LASTING_EDITION;
        snprintf(version.condition, sizeof version.condition, "%s: %s",
                 *tag ? "If-None-Match" : "If-Modified-Since",
                 *tag ? reply->etag : reply->modified);
    }
    return version;
}

static pf_verdict fail_as_changed(pf_request *request)
{
    pf_fail_changed("the file", &request->error);
    return PF_FAILED;
}

/* As soon as its size is known. */
static pf_verdict check_version(pf_request *request)
{
    request->version = version_of(request);
    if (request->pieces && ((request->version.edition ^ request->edition) & ~PF_LASTING_EDITION))
        return fail_as_changed(request);
    if (request->is_page && request->version.size > request->size)
        return pf_request_fail(request, PF_FAILED, EPROTO,
                               "the server's listing has over %" PRIu64
                               " bytes; check that AWS_ENDPOINT_URL is an S3 server's",
                               request->size);
    return PF_UNDECIDED;
}

/* ---- The body ---- */

static uint64_t end_of_wanted(const pf_request *request)
{
    uint64_t end = request->offset + request->size;
    return request->reply.total < 0 ? end : PF_MIN(end, (uint64_t)request->reply.total);
}

static pf_verdict make_room(pf_request *request)
{
    free(request->body);
    request->body = malloc(end_of_wanted(request) + 1);
    request->body_size = 0;
    return request->body ? PF_UNDECIDED
                         : pf_request_fail(request, PF_FAILED, ENOMEM, "out of memory");
}

/* A server that ignores ranges sends everything, which will do for what lies near the start. */
static pf_verdict begin_data(pf_request *request)
{
    pf_reply *reply = &request->reply;
    if (reply->status == 200) {
        if (request->offset > (request->needs_range ? 0 : PF_HEAD_BYTES))
            return pf_request_fail(request, PF_FAILED, ESPIPE,
                                   "the server ignores range requests, which reading a part of a "
                                   "file needs; serve it with one that takes them, such as nginx, "
                                   "or download it");
        reply->total = reply->length;
        request->done = 0;
    } else if (reply->first != (int64_t)(request->offset + request->done) ||
               reply->last < reply->first || reply->total <= reply->last) {
        return pf_request_fail(request, PF_MAY_PASS, EPROTO,
                               "the server sent another range than was asked for");
    } else {
        reply->position = (uint64_t)reply->first;
    }
    reply->has_data = true;
    pf_verdict verdict = reply->total < 0 ? PF_UNDECIDED : check_version(request);
    return verdict || request->pieces ? verdict : make_room(request);
}

static void begin_body(pf_request *request)
{
    pf_reply *reply = &request->reply;
    reply->has_begun = true;
    if (reply->status == 200 && reply->first >= 0) /* as rclone's S3 server answers */
        reply->status = 206;
    if (reply->status == 200 || reply->status == 206)
        reply->verdict = begin_data(request);
}

static void fill_piece(const pf_piece *piece, uint64_t offset, const uint8_t *bytes, size_t size)
{
    uint64_t start = PF_MAX(offset, piece->offset);
    uint64_t end = PF_MIN(offset + size, piece->offset + piece->size);
    if (piece->out && start < end)
        memcpy(piece->out + (start - piece->offset), bytes + (start - offset), end - start);
}

static pf_verdict take_data(pf_request *request, const uint8_t *bytes, size_t size)
{
    pf_reply *reply = &request->reply;
    uint64_t end = end_of_wanted(request);
    for (size_t i = 0; i < request->piece_count; i++)
        fill_piece(&request->pieces[i], reply->position, bytes, size);
    fill_piece(&(pf_piece){0, end, request->body}, reply->position, bytes, size);
    reply->position += size;
    if (!request->pieces)
        request->body_size = PF_MIN(reply->position, end);
    else if (reply->status == 206)
        request->done = PF_MIN(reply->position, end) - request->offset;

    if (reply->total >= 0) /* stopping early costs the connection, so only what is unwanted does */
        return reply->position > end ? PF_ANSWERED : PF_UNDECIDED;
    if (reply->position <= LONGEST_UNMEASURED)
        return PF_UNDECIDED;
    return pf_request_fail(request, PF_FAILED, EPROTO,
                           "the server sends over 1 GiB without telling how much; serve the file "
                           "with one that takes range requests, or download it");
}

bool pf_reply_take_bytes(pf_request *request, const uint8_t *bytes, size_t size)
{
    pf_reply *reply = &request->reply;
    if (!reply->has_begun)
        begin_body(request);
    if (reply->verdict)
        return false;
    if (reply->has_data)
        return (reply->verdict = take_data(request, bytes, size)) == PF_UNDECIDED;
    size_t kept = PF_MIN(size, sizeof reply->text - 1 - reply->text_size);
    memcpy(reply->text + reply->text_size, bytes, kept);
    reply->text_size += kept;
    return (reply->position += size) < LONGEST_REFUSAL;
}

/* ---- The end ---- */

static pf_verdict finish_data(pf_request *request, CURLcode code)
{
    pf_reply *reply = &request->reply;
    if (reply->total < 0 && code == CURLE_OK) {
        reply->total = (int64_t)reply->position;
        if (check_version(request))
            return PF_FAILED;
    }
    /* A server may limit its ranges, and then the start of an object is just shorter. */
    bool is_shorter =
        !request->pieces && reply->last >= 0 && reply->position > (uint64_t)reply->last;
    if (reply->total < 0 || (reply->position < end_of_wanted(request) && !is_shorter))
        return pf_request_fail(request, PF_MAY_PASS, EPIPE, "the reply was cut short");
    return request->pieces && end_of_wanted(request) < request->offset + request->size
               ? fail_as_changed(request)
               : PF_ANSWERED;
}

/* No range of an empty object can be given. */
static pf_verdict finish_as_empty(pf_request *request)
{
    request->reply.total = 0;
    request->version = version_of(request);
    return make_room(request) ? PF_FAILED : PF_ANSWERED;
}

pf_verdict pf_reply_finish(pf_request *request, CURLcode code)
{
    pf_reply *reply = &request->reply;
    if (!reply->has_begun && code == CURLE_OK)
        begin_body(request);
    if (reply->verdict)
        return reply->verdict;
    if (reply->has_data)
        return finish_data(request, code);
    if (code != CURLE_OK && code != CURLE_WRITE_ERROR)
        return pf_explain_silence(request, code);
    if (reply->status == 304 && request->condition) {
        request->is_unchanged = true;
        return PF_ANSWERED;
    }
    if (reply->status == 416)
        return request->pieces ? fail_as_changed(request) : finish_as_empty(request);
    return pf_explain_status(request);
}
