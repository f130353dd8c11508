/* Memory straight from the kernel, so that what is freed really leaves the process. */
#pragma once

#include "workers/base/error.h"

/* Sizes are rounded to this, the largest base page of the supported systems, so that a plan is the
 * same everywhere. */
enum { PF_PAGE = 64 << 10 };

typedef struct pf_pages {
    uint8_t *base;
    size_t size;
} pf_pages;

/* Maps `size` zeroed bytes, on huge pages where the system gives them, and out of reach of a forked
 * child. They become resident as they are touched. A size of 0 maps nothing. */
bool pf_pages_map(pf_pages *pages, size_t size, pinfeed_error *err);

/* Makes them all resident now. */
void pf_pages_touch(const pf_pages *pages);

/* Accepts what was never mapped, if zeroed. */
void pf_pages_unmap(pf_pages *pages);
