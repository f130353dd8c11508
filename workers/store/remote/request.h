/* One GET, however many attempts it takes, and the making sense of its replies. */
#pragma once

#include "workers/store/remote/curl.h"
#include "workers/store/remote/session.h"

typedef struct pf_address {
    pf_session *session;
    const char *url;   /* http or https, encoded, and without a login */
    const char *login; /* "user:password", or empty */
    bool is_in_s3;
} pf_address;

/* Set in an edition that rests on more than a size, so that it may be trusted in a later run. */
#define PF_LASTING_EDITION UINT64_C(2)

/* What a server has said of an object. The disk cache holds it as it is. */
typedef struct pf_version {
    uint64_t size, edition;
    bool takes_ranges;
    char condition[175]; /* the header line that asks whether it is still so; may be empty */
} pf_version;

/* Where some of the bytes go. If `out` is NULL, nobody wants them any more. */
typedef struct pf_piece {
    uint64_t offset;
    size_t size;
    uint8_t *out;
} pf_piece;

typedef enum pf_verdict {
    PF_UNDECIDED,
    PF_ANSWERED,
    PF_REDIRECTED,
    PF_MAY_PASS, /* `error` says what went wrong, */
    PF_FAILED,   /* and here too */
} pf_verdict;

/* One attempt's. A number that it does not give is -1. */
typedef struct pf_reply {
    pf_verdict verdict;
    int status;
    int64_t length, first, last, total, retry_after;
    char etag[128], modified[40], date[40], region[32];
    bool has_begun, has_data;
    uint64_t position; /* in the object, of the next byte */
    char text[512];    /* the start of a body that is not the object's */
    size_t text_size;
} pf_reply;

typedef struct pf_request {
    const pf_address *address;
    uint64_t offset, size;
    bool is_page; /* ask for no range: the whole must have at most `size` bytes */

    /* With pieces, all the bytes must be there, in this edition. Without, `offset` is 0 and those
     * that there are go to `body`, which the caller frees, also after a failure. */
    pf_piece *pieces;
    size_t piece_count;
    uint64_t edition;
    bool needs_range; /* or else a server may send the whole object, and the start is dropped */
    const char *condition; /* from a pf_version, or NULL */

    /* The outcome */
    pinfeed_error error;
    pf_version version;
    uint8_t *body;
    size_t body_size;
    bool is_unchanged; /* by the condition; nothing else is set */
    bool is_folder;    /* it was redirected to a URL that ends in a slash */

    /* The client's own */
    struct pf_request *next, **link; /* `link` points at it, while it is in a list */
    CURL *transfer;                  /* NULL between attempts */
    struct curl_slist *headers;
    char *moved_to;
    bool took_shortcut; /* `moved_to` is where an earlier request was led */
    int failures, stalls, redirects;
    int64_t failing_since, last_heard, resume_at;
    uint64_t done, done_before; /* bytes that need not be asked for again; at the last failure */
    bool has_ended;
    pf_reply reply;
} pf_request;

/* Before each attempt. */
void pf_reply_expect(pf_request *request);

/* These take one line of the header, and the next bytes of the body. The second is false once the
 * verdict is in. */
void pf_reply_take_line(pf_request *request, const char *line, size_t length);
bool pf_reply_take_bytes(pf_request *request, const uint8_t *bytes, size_t size);

/* Once the transfer has ended. */
pf_verdict pf_reply_finish(pf_request *request, CURLcode code);

/* Sets the request's error, with that errno, and returns `verdict`. */
PINFEED_PRINTF(4)
pf_verdict pf_request_fail(pf_request *request, pf_verdict verdict, int cause, const char *format,
                           ...);
