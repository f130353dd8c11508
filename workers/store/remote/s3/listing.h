/* S3's prefixes as folders. */
#pragma once

#include "workers/store/store.h"

typedef struct pf_prefix pf_prefix;

enum { PF_KEYS_IN_A_PAGE = 1000 };

/* No request is made before one of the next two. A page has up to `page_size` keys. */
pf_prefix *pf_prefix_open(const pf_location *location, int page_size, pinfeed_error *err);

/* Fetches the first page, and fails with ENOENT if nothing has the prefix. */
bool pf_prefix_begin(pf_prefix *prefix, pinfeed_error *err);

pinfeed_status pf_prefix_next(pf_prefix *prefix, pf_entry *entry, pinfeed_error *err);

void pf_prefix_close(pf_prefix *prefix); /* accepts NULL */
