/* Requests in flight on connections that are kept, for one thread at a time. It repeats what may
 * pass and follows redirects, and moves on only within these calls. */
#pragma once

#include "workers/store/remote/request.h"

typedef struct pf_client pf_client;

pf_client *pf_client_create(const pf_curl *curl, pinfeed_error *err);

/* It must have no request. Accepts NULL. */
void pf_client_destroy(pf_client *client);

/* Whether it was made before a fork, so that its connections are the parent's. */
bool pf_client_is_inherited(const pf_client *client);

/* The request is zeroed, but for what it asks. It belongs to the client until it is taken. */
void pf_client_start(pf_client *client, pf_request *request);

/* Does what is due. With `wait`, it first sleeps for up to some milliseconds if nothing is. */
void pf_client_run(pf_client *client, bool wait);

/* A request that has ended, well or with its `error` set; or NULL. */
pf_request *pf_client_take(pf_client *client);

/* Takes that request at once, if the client has it. */
void pf_client_abort(pf_client *client, pf_request *request);
