#include "lib/ring/copier.h"

#include "workers/base/threads.h"

/* The oldest part that has yet to be copied, once its slot is filled. */
static pinfeed_batch *next_to_copy(const pf_ring *ring, int lane)
{
    for (pf_slot *slot = ring->head; slot; slot = slot->next) {
        pinfeed_batch *part = &slot->parts[lane];
        if (!pf_settings_managed(&slot->pipeline->settings) || slot->failed ||
            part->copy != PF_COPY_NONE)
            continue;
        return pf_slot_is_filled(slot) ? part : NULL;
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

static bool enqueue(pf_device *device, const pinfeed_batch *part, pinfeed_error *err)
{
    const pf_layout *layout = &part->slot->pipeline->layout;
    const pf_device_slot *target = part->device_slot;
    pinfeed_stream stream = pf_device_stream(device);

    if (target->ever_released && !pf_stream_wait(device, stream, target->released, err))
        return false;
    size_t bytes = pf_layout_wire_bytes(layout, part->count);
    if (!pf_event_record(device, part->copy_started, stream, err) ||
        !pf_device_copy(device, target->memory, part->host, bytes, err) ||
        !pf_event_record(device, part->copied, stream, err))
        return false;
    for (int i = 0; i < layout->output_count; i++) {
        const pf_output *output = &layout->outputs[i];
        for (const pf_device_step *const *step = output->steps; *step; step++) {
            if (!(*step)->enqueue(device, output, target->memory + output->tensor.offset,
                                  target->memory + output->wire_offset, part->count, err))
                return false;
        }
    }
    return pf_event_record(device, target->ready, stream, err);
}

/* Called with the lock held, which it lets go of around the driver. */
static bool copy_one(pf_ring *ring, int lane)
{
    pinfeed_batch *part = ring->failed ? NULL : next_to_copy(ring, lane);
    pf_device_slot *target = part ? free_device_slot(&ring->lanes[lane]) : NULL;
    if (!target)
        return false;
    pf_slot *slot = part->slot;
    target->user = part;
    part->device_slot = target;
    part->copy = PF_COPY_ENQUEUING;
    slot->holds++;

    pinfeed_error err;
    pf_ring_unlock(ring);
    bool ok = enqueue(ring->gpus.devices[lane], part, &err);
    pf_ring_lock(ring);

    if (!ok)
        pf_ring_fail(ring, &err);
    part->copy = PF_COPY_ENQUEUED;
    slot->client->bytes_copied += pf_layout_wire_bytes(&slot->pipeline->layout, part->count);
    if (atomic_load_explicit(&slot->dropped, memory_order_relaxed))
        pf_ring_let_go(ring, part);
    else
        pf_ring_announce(ring, slot);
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
    pinfeed_batch *part = ring->lanes[lane].drain_head;
    if (!part)
        return false;
    ring->lanes[lane].drain_head = part->next_to_drain;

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
        if (!copy_one(ring, copier->lane) && !drain_one(ring, copier->lane))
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
