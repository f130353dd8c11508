#include "workers/store/remote/client.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <unistd.h>

#include "workers/base/clock.h"
#include "workers/base/digest.h"
#include "workers/base/url.h"
#include "workers/store/remote/transfer.h"

#define MILLISECOND (PF_NS_PER_SECOND / 1000)
#define NEVER INT64_MAX
#define TICK (10 * MILLISECOND)         /* between looks at the requests' times */
#define BETWEEN_POLLS (2 * MILLISECOND) /* replies are cheaper to take several at a time */
#define FIRST_PAUSE (50 * MILLISECOND)

enum {
    MOST_DOUBLINGS = 7,       /* of the pause: to 6.4 s */
    FIRST_STALL_DIVISOR = 15, /* of the patience: 4 s of the usual 60 */
    MOST_STALL_DOUBLINGS = 2,
    LEAST_FAILURES = 2,
    FAILURES_OF_A_STRANGER = 4, /* a host that was never reached is likely to be a slip */
    MOST_EVENTS = 64,
    SHORTCUTS = 1024,
};

/* Where a shard was found, so that its other ranges need not be redirected too. */
typedef struct shortcut {
    uint64_t key; /* of the URL and the edition */
    char *target;
} shortcut;

struct pf_client {
    pf_curl curl;
    CURLM *multi;
    int epoll;
    pid_t process;
    pf_request *under_way, *ended;
    long count, most_count; /* of the first */
    int64_t timer;          /* when libcurl wants to be called */
    int64_t next_tick, next_poll;
    int64_t failing_since, last_failure; /* the first is 0 after any success */
    pf_random jitter;
    shortcut shortcuts[SHORTCUTS];
};

/* ---- libcurl's sockets. curl_multi_perform would poll each of them by itself, every time. ---- */

static int on_socket(CURL *transfer, curl_socket_t socket, int what, void *user, void *unused)
{
    (void)transfer, (void)unused;
    const pf_client *client = user;
    struct epoll_event event = {(what & CURL_POLL_IN ? EPOLLIN : 0) |
                                    (what & CURL_POLL_OUT ? EPOLLOUT : 0),
                                {.fd = socket}};
    /* A socket that cannot be watched stalls, and so is tried again. */
    if (what == CURL_POLL_REMOVE)
        epoll_ctl(client->epoll, EPOLL_CTL_DEL, socket, NULL);
    else if (epoll_ctl(client->epoll, EPOLL_CTL_ADD, socket, &event) != 0)
        epoll_ctl(client->epoll, EPOLL_CTL_MOD, socket, &event);
    return 0;
}

static int on_timer(CURLM *multi, long milliseconds, void *user)
{
    (void)multi;
    pf_client *client = user;
    client->timer = milliseconds < 0 ? NEVER : pf_now() + milliseconds * MILLISECOND;
    return 0;
}

static void serve_sockets(pf_client *client, bool wait)
{
    struct epoll_event events[MOST_EVENTS];
    int running;
    int64_t time = wait ? PF_CLAMP(client->timer - pf_now(), 0, TICK) : 0;
    int count = epoll_wait(client->epoll, events, MOST_EVENTS, (int)pf_div_up(time, MILLISECOND));
    for (int i = 0; i < count; i++) {
        int ready = (events[i].events & ~EPOLLOUT ? CURL_CSELECT_IN : 0) |
                    (events[i].events & EPOLLOUT ? CURL_CSELECT_OUT : 0);
        client->curl.multi_socket_action(client->multi, events[i].data.fd, ready, &running);
    }
    if (client->timer <= pf_now()) {
        client->timer = NEVER;
        client->curl.multi_socket_action(client->multi, CURL_SOCKET_TIMEOUT, 0, &running);
    }
}

pf_client *pf_client_create(const pf_curl *curl, pinfeed_error *err)
{
    pf_client *client = malloc(sizeof *client);
    if (!client) {
        pf_error_set_memory(err);
        return NULL;
    }
    *client = (pf_client){*curl, curl->multi_init(), .process = getpid(), .timer = NEVER};
    client->jitter.counter = pf_subkey((uint64_t)pf_now(), (uint64_t)gettid());
    client->epoll = epoll_create1(EPOLL_CLOEXEC);
    if (client->epoll < 0 || !client->multi) {
        pf_error_set_errno(err, client->epoll < 0 ? errno : ENOMEM, "cannot use the network");
        pf_client_destroy(client);
        return NULL;
    }
    curl->multi_setopt(client->multi, CURLMOPT_SOCKETDATA, client);
    curl->multi_setopt(client->multi, CURLMOPT_SOCKETFUNCTION, on_socket);
    curl->multi_setopt(client->multi, CURLMOPT_TIMERDATA, client);
    curl->multi_setopt(client->multi, CURLMOPT_TIMERFUNCTION, on_timer);
    return client;
}

bool pf_client_is_inherited(const pf_client *client)
{
    return client->process != getpid();
}

void pf_client_destroy(pf_client *client)
{
    if (!client)
        return;
    /* A child would say goodbye on its parent's connections. */
    if (client->multi && !pf_client_is_inherited(client))
        client->curl.multi_cleanup(client->multi);
    if (client->epoll >= 0)
        close(client->epoll);
    for (int i = 0; i < SHORTCUTS; i++)
        free(client->shortcuts[i].target);
    free(client);
}

/* ---- Shortcuts. They are only tried: after any failure the request goes the long way. ---- */

static uint64_t key_of(const pf_request *request)
{
    return pf_digest_text(request->edition, request->address->url);
}

static void take_shortcut(const pf_client *client, pf_request *request)
{
    uint64_t key = key_of(request);
    const shortcut *known = &client->shortcuts[key % SHORTCUTS];
    if (request->pieces && known->key == key && known->target)
        request->moved_to = strdup(known->target);
    request->took_shortcut = request->moved_to != NULL;
}

/* `target` is from malloc, or NULL to forget it. */
static void set_shortcut(pf_client *client, const pf_request *request, char *target)
{
    uint64_t key = key_of(request);
    free(client->shortcuts[key % SHORTCUTS].target);
    client->shortcuts[key % SHORTCUTS] = (shortcut){key, target};
}

/* ---- A request's way ---- */

static void add_to(pf_request **list, pf_request *request)
{
    request->next = *list;
    request->link = list;
    if (*list)
        (*list)->link = &request->next;
    *list = request;
}

static void unlist(pf_request *request)
{
    *request->link = request->next;
    if (request->next)
        request->next->link = request->link;
    request->link = NULL;
}

static void stop_attempt(pf_client *client, pf_request *request)
{
    if (request->transfer)
        client->curl.multi_remove_handle(client->multi, request->transfer);
    pf_transfer_close(request);
}

static void forget_redirects(pf_request *request)
{
    free(request->moved_to);
    request->moved_to = NULL;
    request->redirects = 0;
    request->took_shortcut = false;
}

static void end(pf_client *client, pf_request *request)
{
    stop_attempt(client, request);
    forget_redirects(request);
    unlist(request);
    add_to(&client->ended, request);
    request->has_ended = true;
    client->count--;
}

static void attempt(pf_client *client, pf_request *request)
{
    pf_reply_expect(request);
    request->error.status = PINFEED_OK;
    request->last_heard = pf_now();
    if (pf_transfer_open(request) &&
        client->curl.multi_add_handle(client->multi, request->transfer) == CURLM_OK)
        return;
    pf_error_set_memory(&request->error);
    end(client, request);
}

static void give_up(pf_client *client, pf_request *request, int64_t since)
{
    const pinfeed_error last = request->error;
    pf_url url = pf_url_split(request->moved_to ? request->moved_to : request->address->url);
    pf_request_fail(request, PF_FAILED, ECOMM,
                    "%.*s is down: %d attempts failed, in %.0f s of trouble (the last: %s); check "
                    "the address and the network, and try again%s",
                    (int)(url.path - url.host), url.host, request->failures,
                    pf_seconds(pf_now() - since), last.message,
                    request->address->session->has_answered ? ", or raise PINFEED_RETRY_SECONDS"
                                                            : "");
    end(client, request);
}

/* While nothing succeeds, the time counts from the client's first failure. Otherwise each request
 * of a batch would wait out the whole patience in its turn. */
static int64_t note_failure(pf_client *client, pf_request *request)
{
    int64_t now = pf_now();
    if (request->done > request->done_before) { /* it is getting somewhere */
        request->done_before = request->done;
        request->failures = request->stalls = 0;
        client->failing_since = 0;
    }
    if (request->failures++ == 0)
        request->failing_since = now;
    if (!client->failing_since ||
        now - client->last_failure > request->address->session->patience / 2)
        client->failing_since = now;
    client->last_failure = now;
    return PF_MIN(request->failing_since, client->failing_since);
}

static void try_later(pf_client *client, pf_request *request)
{
    const pf_session *session = request->address->session;
    int64_t since = note_failure(client, request), left = since + session->patience - pf_now();
    bool is_stranger = !session->has_answered && request->error.system_error == EHOSTUNREACH;
    if (request->failures >= LEAST_FAILURES &&
        (left <= 0 || (is_stranger && request->failures >= FAILURES_OF_A_STRANGER))) {
        give_up(client, request, since);
        return;
    }
    int64_t most = FIRST_PAUSE << PF_MIN(request->failures - 1, MOST_DOUBLINGS);
    int64_t pause = most - (int64_t)pf_random_below(&client->jitter, (uint64_t)most / 2);
    int64_t asked = PF_MIN(request->reply.retry_after, INT32_MAX) * PF_NS_PER_SECOND;
    request->resume_at = pf_now() + PF_MIN(PF_MAX(pause, asked + pause), PF_MAX(left, FIRST_PAUSE));
    stop_attempt(client, request);
    forget_redirects(request); /* the signature of their target may not last */
}

static void conclude(pf_client *client, pf_request *request, CURLcode code)
{
    pf_session *session = request->address->session;
    pf_verdict verdict = pf_reply_finish(request, code);
    if (request->reply.status && !session->has_answered)
        session->has_answered = true;
    if (verdict == PF_ANSWERED && !session->has_succeeded)
        session->has_succeeded = true;
    if (verdict == PF_REDIRECTED)
        verdict = pf_transfer_follow(request);

    if (verdict == PF_ANSWERED && request->pieces && request->redirects > 0)
        set_shortcut(client, request, strdup(request->moved_to));
    if (verdict == PF_FAILED && request->took_shortcut) {
        set_shortcut(client, request, NULL);
        forget_redirects(request);
        verdict = PF_REDIRECTED;
    }

    if (verdict == PF_REDIRECTED) {
        stop_attempt(client, request);
        attempt(client, request);
    } else if (verdict == PF_MAY_PASS) {
        try_later(client, request);
    } else {
        client->failing_since = 0;
        end(client, request);
    }
}

static void look_at_times(pf_client *client, int64_t now)
{
    for (pf_request *request = client->under_way, *next; request; request = next) {
        next = request->next;
        int64_t first_stall = request->address->session->patience / FIRST_STALL_DIVISOR;
        int64_t stall = PF_MAX(first_stall, PF_NS_PER_SECOND)
                        << PF_MIN(request->stalls, MOST_STALL_DOUBLINGS);
        if (!request->transfer && now >= request->resume_at) {
            attempt(client, request);
        } else if (request->transfer && now - request->last_heard > stall) {
            request->stalls++;
            pf_request_fail(request, PF_MAY_PASS, ETIMEDOUT, "nothing came for %.0f s",
                            pf_seconds(stall));
            try_later(client, request);
        }
    }
}

void pf_client_start(pf_client *client, pf_request *request)
{
    add_to(&client->under_way, request);
    if (++client->count > client->most_count) {
        client->most_count = client->count;
        client->curl.multi_setopt(client->multi, CURLMOPT_MAXCONNECTS, client->count + 1);
    }
    take_shortcut(client, request);
    attempt(client, request);
}

void pf_client_run(pf_client *client, bool wait)
{
    if (!client->under_way || (!wait && pf_now() < PF_MIN(client->next_poll, client->timer)))
        return;
    serve_sockets(client, wait && !client->ended);
    int left;
    for (const CURLMsg *message; (message = client->curl.multi_info_read(client->multi, &left));) {
        void *request;
        client->curl.easy_getinfo(message->easy_handle, CURLINFO_PRIVATE, &request);
        conclude(client, request, message->data.result);
    }
    int64_t now = pf_now();
    client->next_poll = now + BETWEEN_POLLS;
    if (now >= client->next_tick) {
        client->next_tick = now + TICK;
        look_at_times(client, now);
    }
}

pf_request *pf_client_take(pf_client *client)
{
    pf_request *request = client->ended;
    if (request)
        unlist(request);
    return request;
}

void pf_client_abort(pf_client *client, pf_request *request)
{
    if (!request->link)
        return;
    if (!request->has_ended)
        end(client, request);
    unlist(request);
}
