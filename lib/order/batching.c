#include "lib/order/batching.h"

#include <inttypes.h>

#include "lib/order/bucket_batching.h"

enum { DEFAULT_BATCH = 64 };

static bool check_ranks(const pinfeed_config *config, int64_t positions, pinfeed_error *err)
{
    if (config->rank >= config->world)
        return pf_fail(err, PINFEED_ERROR_USAGE,
                       "rank: %d is outside a world of %d, whose ranks count from 0", config->rank,
                       config->world);
    if (config->world == 1)
        return true;
    bool exact = config->tail == PINFEED_TAIL_EXACT;
    if (config->on_error == PINFEED_SKIP && !exact)
        return pf_fail(err, PINFEED_ERROR_USAGE,
                       "on_error: skip can leave a rank a batch short, and tail %s promises all "
                       "ranks as many; use replace, or to evaluate, tail exact",
                       config->tail == PINFEED_TAIL_PAD ? "pad" : "drop");
    if (config->drop_last && exact)
        return pf_fail(err, PINFEED_ERROR_USAGE,
                       "drop_last leaves samples out, and tail exact promises each once; "
                       "use tail drop, or keep the last batch");
    return positions <= INT64_MAX - config->world ||
           pf_fail(err, PINFEED_ERROR_USAGE, "world: the epoch is too long to deal to %d ranks",
                   config->world);
}

/* This rank's rows from `origin` to the end of the epoch, with its tail. */
static int64_t rows_from(const pf_batching *batching, int64_t origin)
{
    int64_t left = batching->positions - origin;
    int64_t tail = left % batching->world;
    int64_t rows = left / batching->world;
    if (batching->tail == PINFEED_TAIL_PAD)
        rows += tail > 0;
    else if (batching->tail == PINFEED_TAIL_EXACT)
        rows += tail > batching->rank;
    return batching->drop_last ? rows - rows % batching->batch_size : rows;
}

bool pf_batching_init(pf_batching *batching, const pinfeed_config *config, int64_t positions,
                      pinfeed_error *err)
{
    if (!check_ranks(config, positions, err))
        return false;
    int64_t batch_size = config->batch_size ? config->batch_size : DEFAULT_BATCH;
    *batching = (pf_batching){
        .positions = positions,
        .batch_size = batch_size,
        .micro_batch = config->micro_batch ? PF_MIN(config->micro_batch, batch_size) : batch_size,
        .rank = config->rank,
        .world = config->world,
        .tail = config->tail,
        .position_step = config->world,
    };
    int64_t rows = rows_from(batching, 0);
    if (config->drop_last && rows < batch_size)
        return pf_fail(err, PINFEED_ERROR_USAGE,
                       "drop_last leaves no batch: batch_size is %" PRId64 ", and %s has %" PRId64
                       " samples",
                       batch_size, config->world > 1 ? "each rank" : "an epoch", rows);
    batching->drop_last = config->drop_last;
    batching->epoch_length = rows_from(batching, 0);
    return true;
}

int64_t pf_batches_per_epoch(const pf_batching *batching)
{
    return batching->buckets ? pf_bucket_steps_from(batching, 0)
                             : pf_div_up(batching->epoch_length, batching->batch_size);
}

bool pf_cursor_is_at_end(const pf_batching *batching, pf_epoch_cursor cursor)
{
    return batching->buckets ? pf_bucket_steps_from(batching, cursor.origin) == 0
                             : cursor.row >= rows_from(batching, cursor.origin);
}

pf_epoch_cursor pf_cursor_wrap(const pf_batching *batching, pf_epoch_cursor cursor)
{
    return pf_cursor_is_at_end(batching, cursor) ? (pf_epoch_cursor){cursor.epoch + 1} : cursor;
}

static int64_t global_batch(const pf_batching *batching)
{
    size_t positions = pf_mul((size_t)batching->batch_size, (size_t)batching->world);
    return (int64_t)PF_MIN(positions, (size_t)INT64_MAX);
}

pf_progress pf_progress_at(const pf_batching *batching, pf_epoch_cursor cursor)
{
    if (batching->buckets)
        return pf_bucket_progress_at(batching, cursor);
    int64_t position = PF_MIN(cursor.origin + cursor.row * batching->world, batching->positions);
    int64_t into_batch = cursor.row % batching->batch_size * batching->world;
    if (into_batch == 0)
        return (pf_progress){cursor.epoch, position};
    if (!pf_cursor_is_at_end(batching, cursor))
        return (pf_progress){cursor.epoch, position, global_batch(batching), into_batch};
    /* After a short last batch: any rank with one row more has had that in the same batch. */
    bool exact = batching->tail == PINFEED_TAIL_EXACT;
    return (pf_progress){cursor.epoch, exact ? batching->positions : position};
}

bool pf_cursor_at(const pf_batching *batching, pf_progress progress, pf_epoch_cursor *cursor,
                  pinfeed_error *err)
{
    if (batching->buckets)
        return pf_bucket_cursor_at(batching, progress, cursor, err);
    pf_epoch_cursor within_batch = {progress.epoch, progress.position - progress.into_batch,
                                    progress.into_batch / batching->world};
    bool batch_goes_on = progress.global_batch == global_batch(batching) &&
                         progress.into_batch % batching->world == 0 &&
                         !pf_cursor_is_at_end(batching, within_batch);
    *cursor = batch_goes_on ? within_batch : (pf_epoch_cursor){progress.epoch, progress.position};
    return true;
}

pf_span pf_span_at(const pf_batching *batching, pf_epoch_cursor start)
{
    if (batching->buckets)
        return pf_bucket_span_at(batching, start);
    int64_t into_batch = start.row % batching->batch_size;
    int64_t batch_start = start.row - into_batch;
    int64_t rows_left = rows_from(batching, start.origin) - batch_start;
    int64_t batch_count = PF_MIN(batching->batch_size, rows_left);
    /* A state from another size of micro-batch may start in the middle of one. */
    int64_t count = batching->micro_batch - into_batch % batching->micro_batch;
    return (pf_span){start, PF_MIN(count, batch_count - into_batch), batch_start, batch_count,
                     start.origin + batching->rank + start.row * batching->world};
}

pf_epoch_cursor pf_span_end(const pf_batching *batching, const pf_span *span)
{
    pf_epoch_cursor start = span->start;
    if (batching->buckets && pf_span_is_last(span))
        return (pf_epoch_cursor){start.epoch, start.origin + batching->world};
    return (pf_epoch_cursor){start.epoch, start.origin, start.row + span->count};
}
