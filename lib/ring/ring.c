#include "lib/ring/ring.h"

#include <string.h>

/* Waking a thread costs as much as filling a tiny batch, so in a deep ring the workers sleep until
 * this share of it is free. */
enum { REFILL_DIVISOR = 4 };

void pf_ring_init(pf_ring *ring)
{
    *ring = (pf_ring){.lock = PTHREAD_MUTEX_INITIALIZER, .work = PTHREAD_COND_INITIALIZER};
    for (int i = 0; i < PINFEED_MAX_DEVICES; i++)
        pthread_cond_init(&ring->lanes[i].work, NULL);
    pthread_condattr_t monotonic;
    pthread_condattr_init(&monotonic);
    pthread_condattr_setclock(&monotonic, CLOCK_MONOTONIC);
    pthread_cond_init(&ring->progress, &monotonic);
    pthread_condattr_destroy(&monotonic);
}

void pf_ring_destroy(pf_ring *ring)
{
    for (int i = 0; i < PINFEED_MAX_DEVICES; i++)
        pthread_cond_destroy(&ring->lanes[i].work);
    pthread_cond_destroy(&ring->progress);
    pthread_cond_destroy(&ring->work);
    pthread_mutex_destroy(&ring->lock);
}

/* A loader that wants a batch and has nothing under way comes before anyone's prefetching. */
static pinfeed_loader *neediest(const pf_ring *ring)
{
    for (pinfeed_loader *loader = ring->loaders; loader; loader = loader->next) {
        if ((loader->waiting || loader->timed_out_at) && loader->queued == 0)
            return loader;
    }
    return ring->favourite;
}

static void start_part(pinfeed_batch *part, const pf_layout *layout, int64_t rows)
{
    part->first_row = pf_part_start(rows, layout->parts, part->part);
    part->count = pf_part_start(rows, layout->parts, part->part + 1) - part->first_row;
    part->copy = PF_COPY_NONE;
    for (int i = 0; i < layout->field_count; i++) {
        const pf_place *place = &layout->fields[i];
        uint8_t *data = i == 0 && layout->recipe ? NULL : part->host + place->staged_offset;
        part->columns[i] = (pf_column){data, place->staged_sample_bytes, place->shape.dtype};
    }
}

pf_slot *pf_ring_start_slot(pf_ring *ring)
{
    pinfeed_loader *loader = neediest(ring);
    pf_slot *slot = ring->free;
    if (!slot || !loader || ring->paused || ring->failed)
        return NULL;
    if (loader->settings.batching.epoch_length == 0) /* a rank that no sample is left for */
        return NULL;
    ring->free = slot->next;
    ring->free_count--;

    if (slot->bad_rows)
        memset(slot->is_bad, 0, (size_t)slot->span.count * sizeof *slot->is_bad);
    slot->bad_rows = 0;
    slot->loader = loader;
    slot->span = pf_span_at(&loader->settings.batching, loader->scheduled);
    slot->holds = 1;
    slot->next_row = slot->next_slice = 0;
    slot->failed = false;
    atomic_store_explicit(&slot->dropped, false, memory_order_relaxed);
    for (int i = 0; i < slot->part_count; i++)
        start_part(&slot->parts[i], &loader->layout, slot->span.count);

    loader->scheduled = pf_span_next(&loader->settings.batching, &slot->span);
    loader->queued++;
    loader->slots_out++;
    slot->next = NULL;
    *(ring->tail ? &ring->tail->next : &ring->head) = slot;
    ring->tail = slot;
    return slot;
}

pf_slot *pf_ring_first_of(const pf_ring *ring, const pinfeed_loader *loader)
{
    pf_slot *slot = ring->head;
    while (slot && slot->loader != loader)
        slot = slot->next;
    return slot;
}

void pf_ring_unqueue(pf_ring *ring, pf_slot *slot)
{
    pf_slot *before = NULL;
    for (pf_slot *at = ring->head; at != slot; at = at->next)
        before = at;
    *(before ? &before->next : &ring->head) = slot->next;
    if (ring->tail == slot)
        ring->tail = before;
    slot->loader->queued--;
}

void pf_ring_discard(pf_ring *ring, pf_slot *slot)
{
    atomic_store_explicit(&slot->dropped, true, memory_order_relaxed);
    for (int i = 0; i < slot->part_count; i++) {
        /* A copier that is in the middle of a part lets go of it when it is through. */
        if (slot->parts[i].copy == PF_COPY_ENQUEUED)
            pf_ring_let_go(ring, &slot->parts[i]);
    }
    pf_ring_drop_hold(ring, slot);
}

void pf_ring_rewind(pf_ring *ring, pinfeed_loader *loader, int keep)
{
    if (loader->queued <= keep)
        return;
    int seen = 0;
    for (pf_slot *slot = ring->head, *next; slot; slot = next) {
        next = slot->next;
        if (slot->loader != loader || seen++ < keep)
            continue;
        if (seen == keep + 1)
            loader->scheduled = slot->span.start;
        pf_ring_unqueue(ring, slot);
        pf_ring_discard(ring, slot);
    }
    pthread_cond_signal(&ring->work);
    pf_ring_wake_copiers(ring); /* the slot that they were waiting for may be gone */
}

void pf_ring_let_go(pf_ring *ring, pinfeed_batch *part)
{
    if (part->device_slot) {
        part->device_slot->user = NULL;
        part->device_slot->freed_at = ++ring->device_slots_freed;
        part->device_slot = NULL;
    }
    if (part->copy == PF_COPY_NONE)
        return;
    pf_ring_lane *lane = &ring->lanes[part->part];
    part->next_to_drain = NULL;
    *(lane->drain_head ? &lane->drain_tail->next_to_drain : &lane->drain_head) = part;
    lane->drain_tail = part;
    pthread_cond_signal(&lane->work);
}

void pf_ring_drop_hold(pf_ring *ring, pf_slot *slot)
{
    if (ring->settling)
        pthread_cond_broadcast(&ring->progress);
    if (--slot->holds > 0)
        return;
    slot->loader->slots_out--;
    slot->loader = NULL;
    if (slot->retired)
        return;
    slot->next = ring->free;
    ring->free = slot;
    ring->free_count++;
    if (ring->free_count >= ring->slot_count / REFILL_DIVISOR ||
        neediest(ring) != ring->favourite || (ring->favourite && ring->favourite->waiting))
        pthread_cond_signal(&ring->work);
}

void pf_ring_wake_copiers(pf_ring *ring)
{
    for (int i = 0; i < ring->gpus.count; i++)
        pthread_cond_signal(&ring->lanes[i].work);
}

void pf_ring_announce(pf_ring *ring, const pf_slot *slot)
{
    const pinfeed_loader *loader = slot->loader;
    if (loader->waiting && pf_slot_is_ready(slot) && slot == pf_ring_first_of(ring, loader))
        pthread_cond_broadcast(&ring->progress);
}

void pf_ring_await_slots(pf_ring *ring)
{
    ring->settling++;
    pthread_cond_wait(&ring->progress, &ring->lock);
    ring->settling--;
}

void pf_ring_fail(pf_ring *ring, const pinfeed_error *err)
{
    if (ring->failed)
        return;
    ring->failed = true;
    ring->failure = *err;
    for (int i = 0; i < ring->gpus.count; i++)
        pf_device_distrust(ring->gpus.devices[i]);
    pthread_cond_broadcast(&ring->progress);
}

bool pf_slot_is_ready(const pf_slot *slot)
{
    if (!pf_slot_is_filled(slot))
        return false;
    if (slot->failed || !pf_settings_managed(&slot->loader->settings))
        return true;
    for (int i = 0; i < slot->part_count; i++) {
        if (slot->parts[i].copy != PF_COPY_ENQUEUED)
            return false;
    }
    return true;
}

int pf_ring_count_ready(const pf_ring *ring, const pinfeed_loader *loader)
{
    int ready = 0;
    for (const pf_slot *slot = ring->head; slot; slot = slot->next)
        ready += slot->loader == loader && pf_slot_is_filled(slot);
    return ready;
}
