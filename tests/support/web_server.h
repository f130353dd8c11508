/* A web server on the loopback address that can be slow, fail, and say what it was asked. It needs
 * no test framework, and aborts on a surprise. */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct test_server test_server;

/* A request's line and header. Returns a whole reply to send in the usual one's place, or NULL. */
typedef const char *test_hook(test_server *server, const char *request);

/* All but `url` may be changed while it runs. */
struct test_server {
    char url[32]; /* "http://127.0.0.1:PORT" */

    atomic_int delay_ms;
    atomic_int fault_every; /* one reply in so many is refused, reset, cut short or never comes */
    atomic_int status;      /* if set, that of every reply */
    atomic_bool is_silent;
    atomic_bool ignores_ranges, hides_length, hides_version;
    _Atomic(test_hook *) hook;

    atomic_int connections, requests, faults;
    atomic_int data_replies; /* those with more of a file than its first 512 bytes */
    atomic_int in_flight, most_in_flight;
};

/* Serves the files under `root`. */
test_server *test_server_start(const char *root);

/* Waits until every connection has been closed, so that the counts stand still. */
void test_server_settle(const test_server *busy);

void test_server_stop(test_server *stopped);

/* The server's URL and then that. The string lasts for the next few calls of this thread. */
const char *test_url(const test_server *from, const char *path);

/* Takes every setting of AWS, of a proxy or of certificates out of the environment, and makes S3's
 * endpoint that server, or else a port where nothing listens. */
void test_isolate_network(const test_server *s3);
