#include "lib/order/bucket_batching.h"

#include <inttypes.h>

/* Consecutive positions of one bucket. */
typedef struct stretch {
    int bucket;
    int64_t first, count;
} stretch;

static int64_t batches_in(const pf_batching *batching, int bucket)
{
    int64_t samples = batching->buckets->list[bucket].samples;
    return samples / batching->batch_size +
           (!batching->drop_last && samples % batching->batch_size > 0);
}

bool pf_batching_use_buckets(pf_batching *batching, const pf_buckets *buckets,
                             pf_warnings *warnings, pinfeed_error *err)
{
    batching->buckets = buckets;
    batching->position_step = 1;
    int64_t unseen = 0;
    for (int i = 0; i < buckets->count; i++) {
        batching->bucket_batches += batches_in(batching, i);
        unseen += batches_in(batching, i) ? 0 : buckets->list[i].samples;
    }
    int64_t steps = pf_bucket_steps_from(batching, 0);
    if (batching->drop_last && steps == 0)
        return pf_fail(err, PINFEED_ERROR_USAGE,
                       "drop_last leaves too few batches: the buckets fill %" PRId64 " of %" PRId64
                       " samples, and %d %s needed; lower batch_size, or give fewer buckets",
                       batching->bucket_batches, batching->batch_size, batching->world,
                       batching->world > 1 ? "are" : "is");
    if (unseen)
        pf_warn(warnings,
                "%" PRId64 " samples are in buckets that fill no batch, so drop_last leaves them "
                "out of every epoch; lower batch_size, or give fewer buckets",
                unseen);
    int64_t share = pf_div_up(batching->positions, batching->world);
    batching->epoch_length =
        steps <= share / batching->batch_size ? steps * batching->batch_size : share;
    return true;
}

static bool drops_last_step(const pf_batching *batching)
{
    return batching->drop_last || batching->tail == PINFEED_TAIL_DROP;
}

int64_t pf_bucket_steps_from(const pf_batching *batching, int64_t origin)
{
    int64_t left = PF_MAX(batching->bucket_batches - origin, 0);
    int64_t tail = drops_last_step(batching) ? 0 : left % batching->world;
    return left / batching->world +
           (tail > (batching->tail == PINFEED_TAIL_PAD ? 0 : batching->rank));
}

static stretch batch_at(const pf_batching *batching, int64_t epoch, int64_t number)
{
    const pf_buckets *buckets = batching->buckets;
    int64_t cut = pf_buckets_shuffle_batch(buckets, epoch, number, batching->bucket_batches);
    int bucket = 0;
    while (cut >= batches_in(batching, bucket))
        cut -= batches_in(batching, bucket++);
    int64_t first = buckets->starts[bucket] + cut * batching->batch_size;
    return (stretch){bucket, first,
                     PF_MIN(batching->batch_size, buckets->starts[bucket + 1] - first)};
}

/* The last step has fewer batches than ranks, so each batch is split among as many ranks as its
 * size is worth. Only if there are fewer samples than ranks too does a rank pad. */
static stretch share_of_last_step(const pf_batching *batching, pf_epoch_cursor step)
{
    int64_t rank = batching->rank, end = batching->bucket_batches;
    int64_t samples = batch_at(batching, step.epoch, step.origin).count;
    for (int64_t number = step.origin + 1; number < end; number++)
        samples += batch_at(batching, step.epoch, number).count;
    int64_t ranks = PF_MIN(batching->world, samples);
    if (rank >= ranks) {
        stretch repeated = batch_at(batching, step.epoch, PF_MIN(rank - ranks, end - 1));
        return (stretch){repeated.bucket, repeated.first + rank * batching->positions, 1};
    }
    for (int64_t number = step.origin;; number++) {
        stretch whole = batch_at(batching, step.epoch, number);
        int pieces = (int)PF_CLAMP(ranks * whole.count / samples, 1, ranks - (end - number - 1));
        if (rank < pieces) {
            int64_t start = pf_part_start(whole.count, pieces, (int)rank);
            return (stretch){whole.bucket, whole.first + start,
                             pf_part_start(whole.count, pieces, (int)rank + 1) - start};
        }
        rank -= pieces;
        ranks -= pieces;
        samples -= whole.count;
    }
}

static stretch own_batch(const pf_batching *batching, pf_epoch_cursor step)
{
    bool is_short = batching->bucket_batches - step.origin < batching->world;
    return is_short && batching->tail == PINFEED_TAIL_PAD
               ? share_of_last_step(batching, step)
               : batch_at(batching, step.epoch, step.origin + batching->rank);
}

pf_span pf_bucket_span_at(const pf_batching *batching, pf_epoch_cursor start)
{
    stretch batch = own_batch(batching, start);
    int64_t count = batching->micro_batch - start.row % batching->micro_batch;
    return (pf_span){
        .start = start,
        .count = PF_MIN(count, batch.count - start.row),
        .batch_count = batch.count,
        .first_position = batch.first + start.row,
        .bucket = batch.bucket,
    };
}

pf_progress pf_bucket_progress_at(const pf_batching *batching, pf_epoch_cursor cursor)
{
    int64_t batches = batching->bucket_batches;
    bool over = drops_last_step(batching) && pf_cursor_is_at_end(batching, cursor);
    return (pf_progress){
        cursor.epoch,
        over ? batches : PF_MIN(cursor.origin, batches),
        .buckets = {batching->batch_size, batches, cursor.row ? batching->world : 0, cursor.row},
    };
}

/* Other batches would hold other samples, so they can take over only between epochs. */
bool pf_bucket_cursor_at(const pf_batching *batching, pf_progress progress, pf_epoch_cursor *cursor,
                         pinfeed_error *err)
{
    const pf_bucket_progress *saved = &progress.buckets;
    bool over = progress.position >= saved->batches;
    bool within = !over && (progress.position > 0 || saved->row > 0);
    if (within && saved->batch_size != batching->batch_size)
        return pf_fail(err, PINFEED_ERROR_DATA,
                       "the state is from the middle of an epoch with buckets, which goes on only "
                       "with its batch_size of %" PRId64 "; to use less memory, set micro_batch",
                       saved->batch_size);
    if (within && saved->batches != batching->bucket_batches)
        return pf_fail(err, PINFEED_ERROR_DATA,
                       "the state is from the middle of an epoch with buckets, which goes on only "
                       "with drop_last %s",
                       batching->drop_last ? "off" : "on");
    if (within && saved->row > 0 && saved->world != batching->world)
        return pf_fail(err, PINFEED_ERROR_DATA,
                       "the state is from the middle of a batch with buckets, which goes on only "
                       "with its world of %" PRId64,
                       saved->world);
    *cursor =
        (pf_epoch_cursor){progress.epoch, over ? batching->bucket_batches : progress.position};
    if (pf_cursor_is_at_end(batching, *cursor))
        return true;
    /* The rank that saved it may have had a longer batch. */
    if (saved->row < own_batch(batching, *cursor).count)
        cursor->row = saved->row;
    else
        cursor->origin += batching->world;
    return true;
}
