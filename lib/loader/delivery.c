/* The caller's side of the ring: taking batches and giving them back. */
#include <inttypes.h>

#include "lib/loader/bad_share.h"
#include "lib/loader/batch.h"
#include "lib/loader/pool.h"
#include "lib/loader/state.h"
#include "lib/ring/turns.h"
#include "workers/base/trace.h"
#include "workers/store/remote/remote.h"

#define NEVER INT64_MAX
#define NS_PER_MS INT64_C(1000000)
#define LONGEST_TIMEOUT_MS (INT64_MAX / NS_PER_MS / 2)

static void sleep_until(pf_ring *ring, int64_t deadline)
{
    if (deadline == NEVER) {
        pthread_cond_wait(&ring->progress, &ring->lock);
        return;
    }
    struct timespec until = {deadline / PF_NS_PER_SECOND, deadline % PF_NS_PER_SECOND};
    pthread_cond_timedwait(&ring->progress, &ring->lock, &until);
}

static void begin_at(pinfeed_loader *loader, pf_epoch_cursor start)
{
    loader->delivered = start;
    loader->bad_in_epoch = 0;
    loader->batch_begun = start.row > 0;
    /* The epoch after a listed one is likely to have another list. */
    loader->client.end_epoch = loader->pipeline.sampler.listed ? start.epoch + 1 : 0;
}

/* False, with the status to return, if something comes before the next batch. */
static bool may_deliver(pinfeed_loader *loader, pinfeed_error *err)
{
    if (loader->ring->failed) {
        *err = loader->ring->failure;
        return false;
    }
    if (loader->cancelled) {
        loader->cancelled = false;
        return pf_fail(err, PINFEED_CANCELLED, "cancelled");
    }
    if (!pf_check_bad_share(loader, err))
        return false;
    if (pf_cursor_is_at_end(&loader->pipeline.batching, loader->delivered)) {
        begin_at(loader, (pf_epoch_cursor){loader->delivered.epoch + 1});
        return pf_fail(err, PINFEED_END, "the epoch is over");
    }
    return true;
}

static pf_slot *await_slot(pinfeed_loader *loader, int64_t deadline, pinfeed_error *err)
{
    pf_ring *ring = loader->ring;
    while (may_deliver(loader, err)) {
        pf_slot *slot = pf_ring_first_of(ring, &loader->client);
        if (slot && pf_slot_is_ready(slot))
            return slot;
        if (!pf_turns_make_room(ring, &loader->client, loader->timeout_ms >= 0, err))
            break;
        if (ring->free)
            pthread_cond_signal(&ring->work);
        int64_t now = pf_now();
        if (now >= deadline) {
            loader->client.timed_out_at = now;
            pf_error_set(err, PINFEED_TIMEOUT, "no batch came in time");
            break;
        }
        sleep_until(ring, deadline == NEVER ? NEVER : PF_MIN(deadline, now + PF_TURN_PATIENCE));
    }
    return NULL;
}

static void hand_over(pinfeed_loader *loader, pf_slot *slot)
{
    int64_t count = slot->span.count - pf_slot_skipped(slot);
    for (int i = 0; i < slot->part_count; i++)
        slot->parts[i].held = true;
    slot->holds += slot->part_count;
    loader->held += slot->part_count;
    loader->totals.batches++;
    loader->totals.samples += count;
    loader->totals.bytes_delivered +=
        pf_layout_delivered_sample_bytes(&slot->pipeline->layout) * (size_t)count;
}

typedef enum outcome { DELIVERED, FAILED, EMPTIED } outcome;

/* Takes a ready slot off the queue, and settles what the caller gets for it. */
static outcome take_slot(pinfeed_loader *loader, pf_slot *slot, pinfeed_error *err)
{
    pf_ring *ring = loader->ring;
    /* A server may come back, so that batch is not left out but begun again. */
    if (slot->failed && pf_remote_is_down(&slot->error)) {
        *err = slot->error;
        pf_ring_rewind(ring, &loader->client, 0);
        return FAILED;
    }
    pf_ring_unqueue(ring, slot);
    loader->delivered = pf_span_end(&loader->pipeline.batching, &slot->span);
    ring->favourite_run += ring->favourite == &loader->client;
    pf_count_bad_samples(loader, slot);

    /* An empty micro-batch is still delivered if it has to say that its batch is complete. */
    bool last = pf_span_is_last(&slot->span);
    bool wanted = pf_slot_skipped(slot) < slot->span.count || (last && loader->batch_begun);
    outcome result = wanted ? DELIVERED : EMPTIED;
    if (slot->failed)
        *err = slot->error;
    if (slot->failed || !pf_check_bad_share(loader, err))
        result = FAILED;
    loader->batch_begun = !last && (loader->batch_begun || result == DELIVERED);
    if (result == DELIVERED)
        hand_over(loader, slot);

    if (slot->failed || slot->bad_rows) {
        pf_ring_unlock(ring);
        pf_report_bad_samples(slot);
        pf_ring_lock(ring);
    }
    (result == DELIVERED ? pf_ring_drop_hold : pf_ring_discard)(ring, slot);
    return result;
}

static pf_slot *await_batch(pinfeed_loader *loader, int64_t deadline, pinfeed_error *err)
{
    for (;;) {
        loader->client.waiting = true;
        pf_slot *slot = await_slot(loader, deadline, err);
        loader->client.waiting = false;
        outcome result = slot ? take_slot(loader, slot, err) : FAILED;
        if (result != EMPTIED)
            return result == DELIVERED ? slot : NULL;
    }
}

static pf_slot *next_slot(pinfeed_loader *loader, pinfeed_error *err)
{
    PF_TRACE("wait");
    pf_ring *ring = loader->ring;
    int64_t start = pf_now();
    int64_t deadline = loader->timeout_ms < 0 ? NEVER : start + loader->timeout_ms * NS_PER_MS;

    pf_ring_lock(ring);
    loader->totals.asked++;
    loader->totals.ready_when_asked += pf_ring_count_ready(ring, &loader->client);
    loader->client.timed_out_at = 0;
    pf_turns_ask(ring, &loader->client);
    pf_slot *slot = await_batch(loader, deadline, err);
    /* Another loader's wait may now be hopeless, or call for dropping what this one prefetched. */
    if (ring->clients->next)
        pthread_cond_broadcast(&ring->progress);
    loader->totals.wait_time += pf_now() - start;
    bool sweep = ring->retired_count > 0;
    pf_ring_unlock(ring);

    if (sweep)
        pf_pool_sweep(loader->pool);
    return slot;
}

/* `failure`, if any, is why the part's last read could not be marked on the caller's stream. */
static void give_back(pinfeed_batch *part, const pinfeed_error *failure)
{
    pinfeed_loader *loader = pf_loader_of(part->slot);
    pf_ring *ring = loader->ring;
    pf_ring_lock(ring);
    if (failure)
        pf_ring_fail(ring, failure);
    if (ring->gpus.count > 0 && loader->pipeline.settings.config.manual_copy) {
        part->copy = PF_COPY_ENQUEUED;
        part->slot->holds++;
    }
    part->held = false;
    pf_ring_let_go(ring, part);
    pf_ring_drop_hold(ring, part->slot);
    bool last = --loader->held == 0 && loader->closed;
    pf_ring_unlock(ring);
    if (last)
        pf_loader_destroy(loader);
}

static pinfeed_stream stream_at(const pinfeed_stream *streams, int part)
{
    return streams ? streams[part] : NULL;
}

static bool check_streams(const pinfeed_loader *loader, const pinfeed_stream *streams,
                          pinfeed_error *err)
{
    pf_ring *ring = loader->ring;
    for (int i = 0; i < ring->gpus.count; i++) {
        if (pf_stream_check(ring->gpus.devices[i], stream_at(streams, i), err))
            continue;
        pf_ring_lock(ring);
        if (err->status == PINFEED_ERROR_DEVICE)
            pf_ring_fail(ring, err);
        pf_ring_unlock(ring);
        return false;
    }
    return true;
}

static bool order_after_copies(pf_slot *slot, const pinfeed_stream *streams, pinfeed_error *err)
{
    const pf_gpus *gpus = &pf_loader_of(slot)->ring->gpus;
    for (int i = 0; i < gpus->count; i++) {
        pf_event *ready = slot->parts[i].device_slot->ready;
        if (pf_stream_wait(gpus->devices[i], stream_at(streams, i), ready, err))
            continue;
        for (int part = 0; part < gpus->count; part++)
            give_back(&slot->parts[part], err);
        return false;
    }
    return true;
}

pinfeed_status pinfeed_next_parts(pinfeed_loader *loader, const pinfeed_stream *streams,
                                  pinfeed_batch **parts, pinfeed_error *err)
{
    pinfeed_error unwanted;
    err = err ? err : &unwanted;
    for (int i = 0; i < loader->pipeline.layout.parts; i++)
        parts[i] = NULL;
    if (!pf_loader_check_process(loader, err))
        return err->status;
    bool managed = pf_settings_managed(&loader->pipeline.settings);
    if (managed && !check_streams(loader, streams, err))
        return err->status;

    pf_slot *slot = next_slot(loader, err);
    if (!slot || (managed && !order_after_copies(slot, streams, err)))
        return err->status;
    for (int i = 0; i < slot->part_count; i++)
        parts[i] = pf_batch_present(&slot->parts[i]);
    return PINFEED_OK;
}

pinfeed_status pinfeed_next(pinfeed_loader *loader, pinfeed_stream stream, pinfeed_batch **batch,
                            pinfeed_error *err)
{
    if (loader->pipeline.layout.parts == 1)
        return pinfeed_next_parts(loader, &stream, batch, err);
    *batch = NULL;
    pf_error_set(err, PINFEED_ERROR_USAGE, "a loader on several GPUs needs pinfeed_next_parts");
    return PINFEED_ERROR_USAGE;
}

/* Marks the caller's last read: of the device slot, or with manual copies of the pinned one. */
static bool mark_last_read(pinfeed_batch *part, pf_device *device, pinfeed_stream stream,
                           pinfeed_error *err)
{
    pf_device_slot *on_device = part->device_slot;
    if (!pf_stream_check(device, stream, err) ||
        !pf_event_record(device, on_device ? on_device->released : part->copied, stream, err))
        return false;
    if (on_device)
        on_device->ever_released = true;
    return true;
}

pinfeed_status pinfeed_release(pinfeed_batch *batch, pinfeed_stream stream)
{
    if (!batch)
        return PINFEED_OK;
    if (!batch->held || !pf_loader_check_process(pf_loader_of(batch->slot), NULL))
        return PINFEED_ERROR_USAGE;
    const pf_gpus *gpus = &pf_loader_of(batch->slot)->ring->gpus;
    pinfeed_error err;
    if (gpus->count == 0 || mark_last_read(batch, gpus->devices[batch->part], stream, &err)) {
        give_back(batch, NULL);
        return PINFEED_OK;
    }
    if (err.status != PINFEED_ERROR_USAGE)
        give_back(batch, &err);
    return err.status;
}

static bool is_same_place(pf_epoch_cursor a, pf_epoch_cursor b)
{
    return a.epoch == b.epoch && a.origin == b.origin && a.row == b.row;
}

static void seek(pinfeed_loader *loader, pf_epoch_cursor start)
{
    pf_ring *ring = loader->ring;
    pf_epoch_cursor wanted = pf_cursor_wrap(&loader->pipeline.batching, start);
    pf_ring_lock(ring);
    /* A caller that sets each epoch in turn keeps what was prefetched for it. */
    const pf_slot *first = pf_ring_first_of(ring, &loader->client);
    if (!first || !is_same_place(first->span.start, wanted)) {
        pf_ring_rewind(ring, &loader->client, 0);
        loader->client.scheduled = wanted;
    }
    begin_at(loader, start);
    pf_ring_unlock(ring);
}

static bool check_epoch(int64_t epoch, pinfeed_error *err)
{
    return (epoch >= 0 && epoch <= PF_LAST_EPOCH) ||
           pf_fail(err, PINFEED_ERROR_USAGE, "epoch: %" PRId64 " is out of range", epoch);
}

pinfeed_status pinfeed_set_epoch(pinfeed_loader *loader, int64_t epoch, pinfeed_error *err)
{
    if (!pf_loader_check_process(loader, err) || !check_epoch(epoch, err))
        return PINFEED_ERROR_USAGE;
    seek(loader, (pf_epoch_cursor){epoch});
    return PINFEED_OK;
}

pinfeed_status pinfeed_set_order(pinfeed_loader *loader, int64_t epoch, const int64_t *indices,
                                 int64_t count, pinfeed_error *err)
{
    pf_pipeline *pipeline = &loader->pipeline;
    const pinfeed_config *config = &pipeline->settings.config;
    pf_batching batching;
    if (!pf_loader_check_process(loader, err) || !check_epoch(epoch, err) ||
        !pf_sampler_check_list(&pipeline->sampler, config, indices, count, err) ||
        !pf_batching_init(&batching, config, count ? count : pipeline->sampler.length, err))
        return PINFEED_ERROR_USAGE;

    pf_ring *ring = loader->ring;
    pf_ring_lock(ring);
    pipeline->batching.epoch_length = 0; /* so that no slot is started while it waits */
    pf_ring_quiesce(ring, &loader->client);
    pf_sampler_set_list(&pipeline->sampler, indices, count);
    pipeline->batching.positions = batching.positions;
    pipeline->batching.epoch_length = batching.epoch_length;
    loader->client.scheduled = (pf_epoch_cursor){epoch};
    begin_at(loader, loader->client.scheduled);
    pthread_cond_signal(&ring->work);
    pf_ring_unlock(ring);

    loader->info.samples_per_epoch = batching.epoch_length;
    loader->info.batches_per_epoch = pf_batches_per_epoch(&batching);
    return PINFEED_OK;
}

static pf_epoch_cursor read_cursor(pinfeed_loader *loader)
{
    /* In a child of fork() nobody would give up the lock, and nothing moves. */
    if (!pf_loader_check_process(loader, NULL))
        return loader->delivered;
    pf_ring_lock(loader->ring);
    pf_epoch_cursor cursor = loader->delivered;
    pf_ring_unlock(loader->ring);
    return cursor;
}

int64_t pinfeed_get_epoch(pinfeed_loader *loader)
{
    return read_cursor(loader).epoch;
}

void pinfeed_get_state(pinfeed_loader *loader, pinfeed_state *state)
{
    pf_progress progress = pf_progress_at(&loader->pipeline.batching, read_cursor(loader));
    pf_lineage lineage = pf_lineage_of(loader->source, &loader->pipeline.sampler);
    pf_state_write(state, &lineage, progress);
}

pinfeed_status pinfeed_set_state(pinfeed_loader *loader, const pinfeed_state *state,
                                 pinfeed_error *err)
{
    if (!pf_loader_check_process(loader, err))
        return PINFEED_ERROR_USAGE;
    pf_lineage lineage = pf_lineage_of(loader->source, &loader->pipeline.sampler);
    pf_progress progress;
    pf_epoch_cursor start;
    if (!pf_state_read(state, &lineage, &progress, err) ||
        !pf_cursor_at(&loader->pipeline.batching, progress, &start, err))
        return PINFEED_ERROR_DATA;
    seek(loader, start);
    return PINFEED_OK;
}

void pinfeed_set_timeout(pinfeed_loader *loader, int64_t milliseconds)
{
    loader->timeout_ms = PF_MIN(milliseconds, LONGEST_TIMEOUT_MS);
}

void pinfeed_cancel(pinfeed_loader *loader)
{
    if (!pf_loader_check_process(loader, NULL))
        return;
    pf_ring_lock(loader->ring);
    loader->cancelled = true;
    pthread_cond_broadcast(&loader->ring->progress);
    pf_ring_unlock(loader->ring);
}
