/* How an epoch's positions are dealt to the ranks, and cut into batches, micro-batches and the
 * devices' parts. A position counts samples over all ranks; a row counts those of one rank. */
#pragma once

#include "workers/base/error.h"
#include "workers/base/size.h"

typedef struct pf_batching {
    int64_t positions;    /* in an epoch */
    int64_t epoch_length; /* this rank's rows in a whole epoch; may be 0 */
    int64_t batch_size;
    int64_t micro_batch; /* the batch size, if batches come whole */
    int rank, world;
    pinfeed_tail tail;
    bool drop_last;
} pf_batching;

typedef struct pf_epoch_cursor {
    int64_t epoch;
    int64_t origin; /* the position from which rows are dealt: 0 unless the epoch was resumed */
    int64_t row;
} pf_epoch_cursor;

/* What one slot holds. */
typedef struct pf_span {
    pf_epoch_cursor start;
    int64_t count;
    int64_t batch_start, batch_count; /* the whole batch that it belongs to */
} pf_span;

/* Where a run has got to, in terms that hold for any batch size and number of ranks. */
typedef struct pf_progress {
    int64_t epoch;
    int64_t position; /* the first that has not been passed */
    /* Between micro-batches: the positions that a batch has over all ranks, and those passed. */
    int64_t global_batch, into_batch;
} pf_progress;

/* For an epoch of so many positions, and a config whose `world` is set. */
bool pf_batching_init(pf_batching *batching, const pinfeed_config *config, int64_t positions,
                      pinfeed_error *err);

/* This rank's rows from `origin` to the end of the epoch, with its tail. */
int64_t pf_rows_from(const pf_batching *batching, int64_t origin);

static inline bool pf_cursor_is_at_end(const pf_batching *batching, pf_epoch_cursor cursor)
{
    return cursor.row >= pf_rows_from(batching, cursor.origin);
}

/* The same place, or the next epoch's start if no row is left. */
pf_epoch_cursor pf_cursor_wrap(const pf_batching *batching, pf_epoch_cursor cursor);

pf_progress pf_progress_at(const pf_batching *batching, pf_epoch_cursor cursor);
pf_epoch_cursor pf_cursor_at(const pf_batching *batching, pf_progress progress);

pf_span pf_span_at(const pf_batching *batching, pf_epoch_cursor start);

/* Where the span after this one starts, which may be in the next epoch. */
pf_epoch_cursor pf_span_next(const pf_batching *batching, const pf_span *span);

static inline bool pf_span_is_last(const pf_span *span)
{
    return span->start.row + span->count == span->batch_start + span->batch_count;
}

/* Padding has positions past the epoch's end, and so random keys of its own. */
static inline int64_t pf_span_position(const pf_batching *batching, const pf_span *span,
                                       int64_t row)
{
    return span->start.origin + batching->rank + (span->start.row + row) * batching->world;
}

static inline int64_t pf_span_batch_number(const pf_batching *batching, const pf_span *span)
{
    return (span->start.origin / batching->world + span->batch_start) / batching->batch_size;
}

/* The first row of `part`, when `count` rows are shared as evenly as can be. */
static inline int64_t pf_part_start(int64_t count, int parts, int part)
{
    return count / parts * part + PF_MIN(count % parts, part);
}
