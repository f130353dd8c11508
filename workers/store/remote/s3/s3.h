/* How S3 is spoken over HTTP: the URL of a key, and Signature Version 4. */
#pragma once

#include <time.h>

#include "workers/store/remote/escape.h"
#include "workers/store/remote/s3/account.h"

/* Writes the URL of "s3://bucket/key", in which "." and ".." are followed as far as the bucket. */
bool pf_s3_object_url(const pf_account *account, const char *path, char url[PF_URL_SIZE],
                      pinfeed_error *err);

/* The URL that lists up to `most` of the names directly in "s3://bucket/folder". `token` is from
 * the page before, or empty. */
bool pf_s3_listing_url(const pf_account *account, const char *path, const char *token, int most,
                       char url[PF_URL_SIZE], pinfeed_error *err);

/* How many bytes the keys in that folder start with. */
size_t pf_s3_prefix_length(const char *path);

/* Lines of a request's header. The token's is empty if there is none. */
typedef struct pf_s3_headers {
    char host[1200], content[96], date[32], token[8224], authorization[640];
} pf_s3_headers;

/* Signs a GET of a URL from one of the above, whose path and query are in canonical form. */
void pf_s3_sign(const pf_account *account, const char *url, time_t now, pf_s3_headers *headers);
