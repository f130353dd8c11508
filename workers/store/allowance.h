/* The memory that a source may take while it opens. NULL is an allowance with no limit. */
#pragma once

#include <stdatomic.h>

#include "workers/base/error.h"

typedef struct pf_allowance {
    int64_t limit; /* the option `memory`: there is none unless it is above 0 */
    atomic_size_t taken;
} pf_allowance;

static inline bool pf_allowance_is_limited(const pf_allowance *allowance)
{
    return allowance && allowance->limit > 0;
}

/* SIZE_MAX if there is no limit. */
size_t pf_allowance_left(const pf_allowance *allowance);

/* Whether `bytes` more would fit. The error gives the need and the remedy, and names no file. */
bool pf_allowance_fits(const pf_allowance *allowance, size_t bytes, pinfeed_error *err);

/* The same, and counts them. Any thread may call these. */
bool pf_allowance_take(pf_allowance *allowance, size_t bytes, pinfeed_error *err);
void pf_allowance_give_back(pf_allowance *allowance, size_t bytes);

/* The most that `stored` bytes may inflate to: what is left or, with no limit, a default. */
size_t pf_allowance_most_inflated(const pf_allowance *allowance, size_t stored);

/* Whether they may inflate to `size`. If they are `unread`, they need room too. */
bool pf_allowance_fits_inflated(const pf_allowance *allowance, size_t stored, bool unread,
                                size_t size, pinfeed_error *err);
