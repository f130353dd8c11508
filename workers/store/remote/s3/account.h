/* S3's credentials, region and endpoint, from where the AWS tools find them: the AWS_* variables,
 * and then a profile in ~/.aws/credentials and ~/.aws/config. No service is asked for any. */
#pragma once

#include <limits.h>

#include "workers/base/error.h"

/* What is not set is empty. */
typedef struct pf_account {
    char key_id[256], secret[256], token[8192]; /* without them, requests are anonymous */
    char region[64];
    char endpoint[1024]; /* "http://host:port", perhaps with a path, but with no slash at its end */
    char addressing[16];
    char ca_bundle[PATH_MAX];
} pf_account;

bool pf_account_read(pf_account *account, pinfeed_error *err);
