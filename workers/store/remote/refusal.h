/* Why a request brought no data: whether that may pass, and what the user can do about it.
 *
 * A refusal's body may repeat the key or the signature, so only its code is ever shown. */
#pragma once

#include "workers/store/remote/request.h"

/* For a transfer that libcurl gave up. */
pf_verdict pf_explain_silence(pf_request *request, CURLcode code);

/* For a reply that has a status other than success. */
pf_verdict pf_explain_status(pf_request *request);
