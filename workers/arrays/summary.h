/* Statistics of an array's values, in one pass. */
#pragma once

#include "workers/arrays/view.h"
#include "workers/arrays/walk.h"

/* Of the finite values in one cell. */
typedef struct pf_summary {
    double count, mean;
    double squares; /* the sum of the squared distances from the mean */
    double low, high;

    /* Of all its values */
    bool has_nan;
    bool fractional; /* one is neither NaN nor a whole number that i64 holds */
} pf_summary;

/* Adds the view's elements to `cells`, which start zeroed. One step along axis n of the view moves
 * `cell_steps[n]` cells. */
bool pf_summarise(const pf_storage *bytes, const pf_array_view *view, const int64_t *cell_steps,
                  pf_summary *cells, pinfeed_error *err);
