/* One attempt at a request, as libcurl is told it. */
#pragma once

#include "workers/store/remote/request.h"

/* Sets the request's `transfer` and `headers`. False if memory is short; closing must follow
 * either way. */
bool pf_transfer_open(pf_request *request);
void pf_transfer_close(pf_request *request);

/* After a reply that redirects. Sets `moved_to` and gives PF_REDIRECTED, or fails. */
pf_verdict pf_transfer_follow(pf_request *request);
