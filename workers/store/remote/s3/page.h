/* One page of an S3 listing: the XML of ListObjectsV2. */
#pragma once

#include <limits.h>

#include "workers/base/names.h"

typedef struct pf_page {
    pf_names keys;        /* whole ones; a folder's ends in a slash */
    char token[PATH_MAX]; /* asks for the next page; empty after the last */
} pf_page;

/* `page` starts zeroed, and its keys must be freed even after a failure. */
bool pf_page_parse(pf_page *page, const char *xml, size_t size, pinfeed_error *err);
