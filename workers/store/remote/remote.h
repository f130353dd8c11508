/* The store of objects on HTTP(S) servers and in S3.
 *
 *   opening.c      what holds for one thread while it opens a source, or works for a batch
 *   session.c      what a source's objects share: settings, credentials, idle connections
 *   object.c       one object's address, and the requests for it that are not in a queue
 *   queue.c        a reader's requests
 *   client.c       requests in flight, with retries and redirects; reply.c judges the answers
 *   s3/            S3's addresses, signatures, listings and settings
 *   disk_cache.c   what has been fetched before */
#pragma once

#include <stdatomic.h>

#include "workers/base/names.h"
#include "workers/base/size.h"
#include "workers/base/url.h"
#include "workers/store/store.h"

/* Opening an object fetches this much of it, so that most photos take one request. */
#define PF_HEAD_BYTES (256 * PF_KIB)

/* The most that a request in flight takes: that, libcurl's buffers and a TLS connection. */
#define PF_REQUEST_BYTES (PF_HEAD_BYTES + 192 * PF_KIB)

/* The most that a thread fetches of an open file before it is read, and in how many ranges. */
#define PF_STASH_BYTES (4 * PF_MIB)
enum { PF_STASH_PIECES = 512 };

/* The fewest threads for a pass over a remote source, since each mostly waits. */
enum { PF_REMOTE_THREADS = 32 };

/* What a thread takes at most, with that many requests in flight. */
static inline size_t pf_remote_bytes(int requests)
{
    return requests ? (size_t)requests * PF_REQUEST_BYTES + PF_STASH_BYTES : 0;
}

extern const pf_store_kind pf_remote_store;

static inline bool pf_file_is_remote(const pf_file *file)
{
    return file->kind == &pf_remote_store;
}

enum { PF_MOST_PAIRS = 256 };

/* A source is opened by many calls that have nothing but a path. Those that one thread makes
 * between pf_opening_begin and pf_opening_end share this, and so do the stores and files that they
 * give, for as long as those live. */
typedef struct pf_opening {
    struct pf_opening *outer;
    const pinfeed_source_options *options;
    pf_scheme scheme;           /* of the path */
    pf_names typed;             /* the URLs among the path and the options, with their secrets */
    pf_names stripped;          /* the same without */
    struct pf_session *session; /* once something remote has been asked for */
    bool has_remote_store;
    const char *pairs[PF_MOST_PAIRS]; /* in the place of the options' list, which is the user's */

    /* Probes pass over failures, and so would hide these. */
    pinfeed_error outage;  /* the first that is not of one object; nothing is sent after it */
    pinfeed_error refusal; /* the last of the others, but for an object's absence */
} pf_opening;

/* Replaces each URL in `*path` and `options` by one without secrets, which lasts until the end.
 * That must follow even a failure. */
bool pf_opening_begin(pf_opening *opening, const char **path, pinfeed_source_options *options,
                      pinfeed_error *err);

/* `ok` tells how the opening went, and `err` why not. False if it has to fail after all. */
bool pf_opening_end(pf_opening *opening, bool ok, pinfeed_error *err);

/* The calling thread's, or NULL. */
pf_opening *pf_current_opening(void);

/* Once `*stop` is set, the calling thread no longer waits for a server, and what it was waiting
 * for fails. NULL ends that. */
void pf_remote_heed(const atomic_bool *stop);

/* Fails with ECANCELED if it is set. */
bool pf_remote_may_wait(pinfeed_error *err);

/* Whether the failure is a server's that stayed down, so that trying later makes sense. */
bool pf_remote_is_down(const pinfeed_error *err);
