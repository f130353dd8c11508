/* Asking any source for a run of samples: each stretch of it goes to the leaf that it resolves to.
 * These are the operations of pf_source_ops, and errors have the run's own indices. */
#pragma once

#include "lib/source/source.h"

bool pf_source_fill(const pinfeed_source *source, const pf_run *run, pinfeed_error *err);

bool pf_source_image(const pinfeed_source *source, int field, const pf_run *run, int64_t sample,
                     pf_image_ref *image, pinfeed_error *err);

bool pf_source_drawn(const pinfeed_source *source, int field, const pf_run *run, int64_t sample,
                     const pinfeed_geometry *geometry, pinfeed_error *err);

/* For a source that streams: the `check` of each leaf that these samples came from. */
bool pf_source_check(const pinfeed_source *source, const int64_t *indices, int64_t count,
                     pinfeed_error *err);
