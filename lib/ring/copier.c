#include "lib/ring/copier.h"

#include "workers/base/threads.h"
#include "workers/base/trace.h"

/* The oldest part that has yet to be copied, once its slot is filled, or before that one whose
 * doubted rows have been written again. */
static pinfeed_batch *next_to_copy(const pf_ring *ring, int lane)
{
    for (pf_slot *slot = ring->head; slot; slot = slot->next) {
        pinfeed_batch *part = &slot->parts[lane];
        if (!pf_settings_managed(&slot->pipeline->settings) || slot->failed)
            continue;
        if (part->copy == PF_COPY_NONE)
            return pf_slot_is_filled(slot) ? part : NULL;
        if (part->copy == PF_COPY_DOUBTED && part->next_doubt == part->count &&
            pf_slot_is_filled(slot))
            return part;
    }
    return NULL;
}

/* The one that was given back longest ago, as the trainer is the likeliest to be done with it. */
static pf_device_slot *free_device_slot(const pf_ring_lane *lane)
{
    pf_device_slot *oldest = NULL;
    for (pf_device_slot *slot = lane->slots; slot; slot = slot->next) {
        if (!slot->user && !slot->retired && (!oldest || slot->freed_at < oldest->freed_at))
            oldest = slot;
    }
    return oldest;
}

static bool send_part(pf_device_part *sent, const pf_layout *layout, pinfeed_error *err)
{
    const pf_output *image = layout->image;
    return pf_device_part_copy(sent, 0, pf_layout_wire_bytes(layout, sent->rows), err) &&
           (!pf_output_has_payloads(image) ||
            (image->steps->send(sent, image, err) &&
             pf_device_part_copy(sent, image->payloads.offset, sent->payload_bytes, err)));
}

static bool run_steps(const pf_device_part *sent, const pf_layout *layout, pinfeed_error *err)
{
    for (int i = 0; i < layout->output_count; i++) {
        const pf_output *output = &layout->outputs[i];
        if (output->steps && !output->steps->enqueue(sent, output, err))
            return false;
    }
    if (sent->payload_bytes == 0)
        return true;
    size_t doubts = layout->image->payloads.doubts_offset;
    return pf_stream_fetch(sent->device, pf_device_stream(sent->device), sent->host + doubts,
                           sent->memory + doubts, (size_t)sent->rows, err);
}

static bool enqueue(pf_device_part *sent, const pinfeed_batch *part, pinfeed_error *err)
{
    PF_TRACE("copy");
    const pf_layout *layout = &part->slot->pipeline->layout;
    const pf_device_slot *target = part->device_slot;
    pf_device *device = sent->device;
    pinfeed_stream stream = pf_device_stream(device);
    return (!target->ever_released || pf_stream_wait(device, stream, target->released, err)) &&
           pf_event_record(device, part->copy_started, stream, err) &&
           send_part(sent, layout, err) && pf_event_record(device, part->copied, stream, err) &&
           run_steps(sent, layout, err) && pf_event_record(device, target->ready, stream, err);
}

/* The copier is through with a part. */
static void publish(pf_ring *ring, pinfeed_batch *part)
{
    part->copy = PF_COPY_ENQUEUED;
    if (atomic_load_explicit(&part->slot->dropped, memory_order_relaxed))
        pf_ring_let_go(ring, part);
    else
        pf_ring_announce(ring, part->slot);
}

static bool take_device_slot(const pf_ring_lane *lane, pinfeed_batch *part)
{
    part->device_slot = free_device_slot(lane);
    if (!part->device_slot)
        return false;
    part->device_slot->user = part;
    part->slot->holds++;
    return true;
}

/* Called with the lock held, which it lets go of around the driver. */
static bool copy_one(pf_ring *ring, int lane)
{
    pinfeed_batch *part = ring->failed ? NULL : next_to_copy(ring, lane);
    if (!part || (part->copy == PF_COPY_NONE && !take_device_slot(&ring->lanes[lane], part)))
        return false;
    part->copy = PF_COPY_ENQUEUING;
    pf_device_part sent = {
        .device = ring->gpus.devices[lane],
        .host = part->host,
        .memory = part->device_slot->memory,
        .rows = part->count,
        .payload_bytes = atomic_load_explicit(&part->payload_bytes, memory_order_relaxed),
        .scratch = ring->lanes[lane].scratch,
        .scratch_size = ring->device_scratch,
    };

    pinfeed_error err;
    pf_ring_unlock(ring);
    bool ok = enqueue(&sent, part, &err);
    pf_ring_lock(ring);

    if (!ok)
        pf_ring_fail(ring, &err);
    part->slot->client->bytes_copied += sent.bytes_copied;
    if (sent.payload_bytes > 0)
        pf_part_queue_push(&ring->lanes[lane].to_check, part);
    else
        publish(ring, part);
    return true;
}

static pinfeed_batch *pop(pf_part_queue *queue)
{
    pinfeed_batch *part = queue->head;
    if (part)
        queue->head = part->next_in_lane;
    return part;
}

/* Called with the lock held, like copy_one. A dropped part is awaited too, as its doubts are still
 * to land in its pinned memory. */
static bool check_one(pf_ring *ring, int lane)
{
    pinfeed_batch *part = pop(&ring->lanes[lane].to_check);
    if (!part)
        return false;

    pinfeed_error err;
    bool trusted = !ring->failed;
    pf_ring_unlock(ring);
    bool ok =
        !trusted || pf_event_synchronize(ring->gpus.devices[lane], part->device_slot->ready, &err);
    pf_ring_lock(ring);

    if (!ok)
        pf_ring_fail(ring, &err);
    if (ring->failed || atomic_load_explicit(&part->slot->dropped, memory_order_relaxed) ||
        !pf_part_find_doubt(part, 0)) {
        publish(ring, part);
        return true;
    }
    part->copy = PF_COPY_DOUBTED;
    ring->has_doubts = true;
    pthread_cond_signal(&ring->work);
    return true;
}

static bool await_copy(pf_device *device, const pinfeed_batch *part, int64_t *copy_time,
                       pinfeed_error *err)
{
    if (!pf_event_synchronize(device, part->copied, err))
        return false;
    return !pf_settings_managed(&part->slot->pipeline->settings) ||
           pf_event_elapsed(device, part->copy_started, part->copied, copy_time, err);
}

/* Called with the lock held, like copy_one. After a failure an event may be stale, so it proves
 * nothing; but then no slot is started again, and freeing one waits for the whole device. */
static bool drain_one(pf_ring *ring, int lane)
{
    pinfeed_batch *part = pop(&ring->lanes[lane].to_drain);
    if (!part)
        return false;

    pinfeed_error err;
    int64_t copy_time = 0;
    bool trusted = !ring->failed;
    pf_ring_unlock(ring);
    bool ok = !trusted || await_copy(ring->gpus.devices[lane], part, &copy_time, &err);
    pf_ring_lock(ring);

    if (!ok)
        pf_ring_fail(ring, &err);
    part->slot->client->copy_time += copy_time;
    pf_ring_drop_hold(ring, part->slot);
    return true;
}

static void *run(void *argument)
{
    const pf_copier *copier = argument;
    pf_ring *ring = copier->ring;
    pf_ring_lock(ring);
    while (!ring->stop_copiers) {
        if (!copy_one(ring, copier->lane) && !drain_one(ring, copier->lane) &&
            !check_one(ring, copier->lane))
            pthread_cond_wait(&ring->lanes[copier->lane].work, &ring->lock);
    }
    pf_ring_unlock(ring);
    return NULL;
}

bool pf_copier_start(pf_copier *copier, pf_ring *ring, int lane, pinfeed_error *err)
{
    *copier = (pf_copier){ring, lane};
    if (pf_thread_start(&copier->thread, "pinfeed-copy", run, copier, err))
        return true;
    copier->ring = NULL;
    return false;
}

void pf_copiers_stop(pf_copier *copiers, pf_ring *ring)
{
    pf_ring_lock(ring);
    ring->stop_copiers = true;
    pf_ring_wake_copiers(ring);
    pf_ring_unlock(ring);
    for (int i = 0; i < ring->gpus.count; i++) {
        if (copiers[i].ring)
            pthread_join(copiers[i].thread, NULL);
        copiers[i].ring = NULL;
    }
    ring->stop_copiers = false;
}
