/* How an epoch's positions are cut into batches, micro-batches and the devices' parts. */
#pragma once

#include <stdbool.h>

#include "workers/base/size.h"

typedef struct pf_epoch_cursor {
    int64_t epoch, position;
} pf_epoch_cursor;

typedef struct pf_batching {
    int64_t epoch_length; /* less what drop_last drops */
    int64_t batch_size;
    int64_t micro_batch; /* the batch size, if batches come whole */
} pf_batching;

/* What one slot holds. */
typedef struct pf_span {
    pf_epoch_cursor start;
    int64_t count;
    int64_t batch_start, batch_count; /* the whole batch that it belongs to */
} pf_span;

static inline pf_span pf_span_at(const pf_batching *batching, pf_epoch_cursor start)
{
    int64_t into_batch = start.position % batching->batch_size;
    int64_t batch_start = start.position - into_batch;
    int64_t batch_count = PF_MIN(batching->batch_size, batching->epoch_length - batch_start);
    int64_t count = PF_MIN(batching->micro_batch, batch_count - into_batch);
    return (pf_span){start, count, batch_start, batch_count};
}

static inline bool pf_span_is_last(const pf_span *span)
{
    return span->start.position + span->count == span->batch_start + span->batch_count;
}

/* Where the span after this one starts, which may be in the next epoch. */
static inline pf_epoch_cursor pf_span_next(const pf_batching *batching, const pf_span *span)
{
    pf_epoch_cursor next = {span->start.epoch, span->start.position + span->count};
    return next.position < batching->epoch_length ? next : (pf_epoch_cursor){next.epoch + 1, 0};
}

/* The first row of `part`, when `count` rows are shared as evenly as can be. */
static inline int64_t pf_part_start(int64_t count, int parts, int part)
{
    return count / parts * part + PF_MIN(count % parts, part);
}
