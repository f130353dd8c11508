/* What the remote objects of one source share. Any thread may use it. */
#pragma once

#include "workers/store/remote/remote.h"
#include "workers/store/remote/s3/account.h"

enum { PF_MOST_IDLE_CLIENTS = 64 };

typedef struct pf_session {
    atomic_int references;
    struct pf_curl *curl;
    pf_names typed;              /* as in pf_opening */
    int64_t patience;            /* how long a failing request is repeated, in nanoseconds */
    char ca_bundle[PATH_MAX];    /* empty for libcurl's own */
    struct pf_disk_cache *cache; /* or NULL */
    pf_account account;
    pinfeed_error account_fault; /* matters only if S3 is used */

    /* Only ever set */
    atomic_bool has_answered, has_succeeded;

    /* For calls that block. There is no lock, which a forked child could find taken. */
    _Atomic(struct pf_client *) idle[PF_MOST_IDLE_CLIENTS];
    atomic_int client_count;
} pf_session;

/* A new reference to that of the thread's opening, or else to one with default options. */
pf_session *pf_session_get(pinfeed_error *err);
pf_session *pf_session_retain(pf_session *session);
void pf_session_release(pf_session *session); /* accepts NULL */

/* Makes the requests, several at a time, and waits for all of them or for the first failure. */
struct pf_request;
bool pf_session_fetch(pf_session *session, struct pf_request *requests, size_t count,
                      pinfeed_error *err);

/* Closes the idle connections. */
void pf_session_hang_up(pf_session *session);

bool pf_session_has_succeeded(const pf_session *session);

/* Lets the thread's opening, if it has one, know of a failure at `path`. Returns false. */
bool pf_session_note(const char *path, const pinfeed_error *why, pinfeed_error *err);
