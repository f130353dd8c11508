#include "workers/store/remote/session.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

#include "workers/base/clock.h"
#include "workers/store/remote/client.h"
#include "workers/store/remote/disk_cache.h"

#define USUAL_PATIENCE_SECONDS 60
#define MOST_PATIENCE_SECONDS 1000000

/* Requests in flight for calls that block: of all threads together, and of one. */
enum { ALL_AT_ONCE = 256, LEAST_AT_ONCE = 4, MOST_AT_ONCE = 64 };

/* ---- Settings ---- */

static bool read_patience(pf_session *session, pinfeed_error *err)
{
    const char *text = getenv("PINFEED_RETRY_SECONDS");
    char *end = NULL;
    long seconds = text && *text ? strtol(text, &end, 10) : USUAL_PATIENCE_SECONDS;
    if ((end && *end) || seconds < 1 || seconds > MOST_PATIENCE_SECONDS)
        return pf_fail(err, PINFEED_ERROR_USAGE,
                       "PINFEED_RETRY_SECONDS is \"%s\"; set it to a whole number from 1 to %d",
                       text, MOST_PATIENCE_SECONDS);
    session->patience = seconds * PF_NS_PER_SECOND;
    return true;
}

/* libcurl itself reads neither. */
static void read_ca_bundle(pf_session *session)
{
    const char *path = getenv("CURL_CA_BUNDLE");
    if (!path || !*path)
        path = getenv("SSL_CERT_FILE");
    snprintf(session->ca_bundle, sizeof session->ca_bundle, "%s", path ? path : "");
}

static bool set_up(pf_session *session, const pf_opening *opening, pinfeed_error *err)
{
    session->curl = malloc(sizeof *session->curl);
    if (!session->curl)
        return pf_fail_memory(err);
    if (!pf_curl_load(session->curl, err) || !read_patience(session, err))
        return false;
    read_ca_bundle(session);
    pf_account_read(&session->account, &session->account_fault);
    if (!opening)
        return true;
    for (size_t i = 0; i < opening->typed.count; i++) {
        if (!pf_names_add(&session->typed, pf_names_at(&opening->typed, i), err))
            return false;
    }
    const pinfeed_source_options *options = opening->options;
    if (options->disk_cache)
        session->cache = pf_disk_cache_open(options->disk_cache, options->disk_cache_size, err);
    return !options->disk_cache || session->cache;
}

static pf_session *create(const pf_opening *opening, pinfeed_error *err)
{
    pf_session *session = calloc(1, sizeof *session);
    if (!session) {
        pf_error_set_memory(err);
        return NULL;
    }
    session->references = 1;
    if (set_up(session, opening, err))
        return session;
    pf_session_release(session);
    return NULL; /* NOLINT(clang-analyzer-unix.Malloc): that was its one reference */
}

pf_session *pf_session_get(pinfeed_error *err)
{
    pf_opening *opening = pf_current_opening();
    if (!opening)
        return create(NULL, err);
    if (!opening->session && opening->outage.status == PINFEED_OK)
        opening->session = create(opening, &opening->outage);
    if (opening->outage.status == PINFEED_OK)
        return pf_session_retain(opening->session);
    if (err)
        *err = opening->outage;
    return NULL;
}

pf_session *pf_session_retain(pf_session *session)
{
    session->references++;
    return session;
}

void pf_session_release(pf_session *session)
{
    if (!session || --session->references > 0)
        return;
    pf_session_hang_up(session);
    pf_disk_cache_close(session->cache);
    pf_names_free(&session->typed);
    free(session->curl);
    free(session);
}

bool pf_session_has_succeeded(const pf_session *session)
{
    return session->has_succeeded;
}

bool pf_session_note(const char *path, const pinfeed_error *why, pinfeed_error *err)
{
    pf_opening *opening = pf_current_opening();
    if (opening && opening->outage.status == PINFEED_OK && !pf_store_lacks(why)) {
        bool is_outage = why->status != PINFEED_ERROR_IO || pf_remote_is_down(why);
        pinfeed_error *note = is_outage ? &opening->outage : &opening->refusal;
        *note = *why;
        pf_error_prefix(note, "%s", path);
    }
    if (err)
        *err = *why;
    return false;
}

/* ---- Calls that block ---- */

static void drop_client(pf_session *session, pf_client *client)
{
    session->client_count -= client != NULL;
    pf_client_destroy(client);
}

void pf_session_hang_up(pf_session *session)
{
    for (int i = 0; i < PF_MOST_IDLE_CLIENTS; i++)
        drop_client(session, atomic_exchange(&session->idle[i], NULL));
}

static pf_client *borrow_client(pf_session *session, pinfeed_error *err)
{
    for (int i = 0; i < PF_MOST_IDLE_CLIENTS; i++) {
        pf_client *client = atomic_exchange(&session->idle[i], NULL);
        if (client && !pf_client_is_inherited(client))
            return client;
        drop_client(session, client);
    }
    pf_client *client = pf_client_create(session->curl, err);
    session->client_count += client != NULL;
    return client;
}

static void return_client(pf_session *session, pf_client *client)
{
    for (int i = 0; client && i < PF_MOST_IDLE_CLIENTS; i++)
        client = atomic_exchange(&session->idle[i], client);
    drop_client(session, client);
}

static bool run_requests(pf_client *client, pf_request *requests, size_t count, size_t at_once,
                         pinfeed_error *err)
{
    for (size_t started = 0, ended = 0; ended < count;) {
        while (started < count && started - ended < at_once)
            pf_client_start(client, &requests[started++]);
        pf_client_run(client, true);
        for (pf_request *request; (request = pf_client_take(client)); ended++) {
            if (request->error.status == PINFEED_OK)
                continue;
            *err = request->error;
            return false;
        }
        if (!pf_remote_may_wait(err))
            return false;
    }
    return true;
}

bool pf_session_fetch(pf_session *session, pf_request *requests, size_t count, pinfeed_error *err)
{
    pf_client *client = borrow_client(session, err);
    if (!client)
        return false;
    int share = ALL_AT_ONCE / PF_MAX(atomic_load(&session->client_count), 1);
    bool ok = run_requests(client, requests, count,
                           (size_t)PF_CLAMP(share, LEAST_AT_ONCE, MOST_AT_ONCE), err);
    for (size_t i = 0; !ok && i < count; i++)
        pf_client_abort(client, &requests[i]);
    return_client(session, client);
    return ok;
}
