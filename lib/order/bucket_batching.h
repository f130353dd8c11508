/* What batching.h does, for buckets. Ranks are dealt whole batches, one each in a step. A cursor's
 * `origin` counts the batches of all ranks before its step, and its `row` is within its batch. */
#pragma once

#include "lib/order/batching.h"

/* For buckets that are filled. */
bool pf_batching_use_buckets(pf_batching *batching, const pf_buckets *buckets,
                             pf_warnings *warnings, pinfeed_error *err);

/* This rank's batches from `origin` to the end of the epoch. */
int64_t pf_bucket_steps_from(const pf_batching *batching, int64_t origin);

pf_span pf_bucket_span_at(const pf_batching *batching, pf_epoch_cursor start);
pf_progress pf_bucket_progress_at(const pf_batching *batching, pf_epoch_cursor cursor);
bool pf_bucket_cursor_at(const pf_batching *batching, pf_progress progress, pf_epoch_cursor *cursor,
                         pinfeed_error *err);
