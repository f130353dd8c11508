/* How an epoch's positions are dealt to the ranks, and cut into batches, micro-batches and the
 * devices' parts. A position counts samples over all ranks; a row counts those of one rank. */
#pragma once

#include "lib/order/buckets.h"
#include "workers/base/size.h"

typedef struct pf_batching {
    int64_t positions;    /* in an epoch */
    int64_t epoch_length; /* this rank's rows in a whole epoch; may be 0 */
    int64_t batch_size;
    int64_t micro_batch; /* the batch size, if batches come whole */
    int rank, world;
    pinfeed_tail tail;
    bool drop_last;
    int64_t position_step; /* from one of a batch's rows to the next */

    /* See bucket_batching.h. On several ranks, `epoch_length` is then only the average. */
    const pf_buckets *buckets; /* or NULL */
    int64_t bucket_batches;    /* in an epoch, over all ranks */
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
    int64_t first_position;
    int bucket;
} pf_span;

typedef struct pf_bucket_progress {
    int64_t batch_size, batches; /* of the epoch, over all ranks */
    int64_t world, row; /* between micro-batches: the ranks, and the rows each has passed */
} pf_bucket_progress;

/* Where a run has got to, in terms that hold for any batch size and number of ranks. */
typedef struct pf_progress {
    int64_t epoch;
    int64_t position; /* the first that has not been passed */
    /* Between micro-batches: the positions that a batch has over all ranks, and those passed. */
    int64_t global_batch, into_batch;
    pf_bucket_progress buckets; /* with those, `position` counts batches */
} pf_progress;

/* For an epoch of so many positions, and a config whose `world` is set. */
bool pf_batching_init(pf_batching *batching, const pinfeed_config *config, int64_t positions,
                      pinfeed_error *err);

/* This rank's, in a whole epoch. */
int64_t pf_batches_per_epoch(const pf_batching *batching);

bool pf_cursor_is_at_end(const pf_batching *batching, pf_epoch_cursor cursor);

/* The same place, or the next epoch's start if no row is left. */
pf_epoch_cursor pf_cursor_wrap(const pf_batching *batching, pf_epoch_cursor cursor);

pf_progress pf_progress_at(const pf_batching *batching, pf_epoch_cursor cursor);

/* Fails if the epoch cannot go on from there in these batches. */
bool pf_cursor_at(const pf_batching *batching, pf_progress progress, pf_epoch_cursor *cursor,
                  pinfeed_error *err);

pf_span pf_span_at(const pf_batching *batching, pf_epoch_cursor start);

/* The place after the span, in its own epoch. */
pf_epoch_cursor pf_span_end(const pf_batching *batching, const pf_span *span);

static inline bool pf_span_is_last(const pf_span *span)
{
    return span->start.row + span->count == span->batch_start + span->batch_count;
}

/* Padding has positions past the epoch's end, and so random keys of its own. */
static inline int64_t pf_span_position(const pf_batching *batching, const pf_span *span,
                                       int64_t row)
{
    return span->first_position + row * batching->position_step;
}

static inline int64_t pf_span_batch_number(const pf_batching *batching, const pf_span *span)
{
    int64_t before = span->start.origin / batching->world + span->batch_start;
    return batching->buckets ? before : before / batching->batch_size;
}

/* The first row of `part`, when `count` rows are shared as evenly as can be. */
static inline int64_t pf_part_start(int64_t count, int parts, int part)
{
    return count / parts * part + PF_MIN(count % parts, part);
}
