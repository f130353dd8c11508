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

void pf_ring_join(pf_ring *ring, pf_client *client)
{
    client->number = ++ring->joined;
    client->next = ring->clients;
    ring->clients = client;
    if (!ring->favourite)
        ring->favourite = client;
    pthread_cond_signal(&ring->work);
}

static bool has_tasks(const pf_ring *ring, const pf_client *client)
{
    for (const pf_slot *slot = ring->made; slot; slot = slot->next_made) {
        if (slot->client == client && slot->tasks > 0)
            return true;
    }
    return false;
}

void pf_ring_quiesce(pf_ring *ring, pf_client *client)
{
    pf_ring_rewind(ring, client, 0);
    while (has_tasks(ring, client))
        pf_ring_await_slots(ring);
}

void pf_ring_leave(pf_ring *ring, pf_client *client)
{
    pf_client **link = &ring->clients;
    while (*link != client)
        link = &(*link)->next;
    *link = client->next;
    if (ring->favourite == client)
        ring->favourite = NULL;
    pf_ring_quiesce(ring, client);
}

/* A client that wants a batch and has nothing under way comes before anyone's prefetching. */
static pf_client *neediest(const pf_ring *ring)
{
    for (pf_client *client = ring->clients; client; client = client->next) {
        if ((client->waiting || client->timed_out_at) && client->queued == 0)
            return client;
    }
    return ring->favourite;
}

static void start_part(pinfeed_batch *part, const pf_layout *layout, int64_t rows)
{
    part->first_row = pf_part_start(rows, layout->parts, part->part);
    part->count = pf_part_start(rows, layout->parts, part->part + 1) - part->first_row;
    part->copy = PF_COPY_NONE;
    atomic_store_explicit(&part->payload_bytes, 0, memory_order_relaxed);
    for (const pf_input *input = layout->inputs; input < layout->inputs + layout->input_count;
         input++) {
        const pf_output *output = input->outputs;
        bool is_filled = !input->kind->write || input->kind->in_place;
        part->columns[input->field] = (pf_column){is_filled ? pf_part_column(part, output) : NULL,
                                                  output->wire_bytes, output->wire.dtype};
    }
}

pf_slot *pf_ring_start_slot(pf_ring *ring)
{
    pf_client *client = neediest(ring);
    pf_slot *slot = ring->free;
    if (!slot || !client || ring->paused || ring->failed)
        return NULL;
    if (client->pipeline->batching.epoch_length == 0) /* a rank that no sample is left for */
        return NULL;
    if (client->end_epoch && client->scheduled.epoch >= client->end_epoch)
        return NULL;
    ring->free = slot->next;
    ring->free_count--;

    if (slot->bad_rows)
        memset(slot->is_bad, 0, (size_t)slot->span.count * sizeof *slot->is_bad);
    slot->bad_rows = 0;
    slot->client = client;
    const pf_batching *batching = &client->pipeline->batching;
    slot->span = pf_span_at(batching, client->scheduled);
    slot->pipeline = pf_variant(client->pipeline, slot->span.bucket);
    slot->holds = 1;
    slot->next_row = slot->next_slice = 0;
    slot->failed = false;
    atomic_store_explicit(&slot->dropped, false, memory_order_relaxed);
    for (int i = 0; i < slot->part_count; i++)
        start_part(&slot->parts[i], &slot->pipeline->layout, slot->span.count);

    client->scheduled = pf_cursor_wrap(batching, pf_span_end(batching, &slot->span));
    client->queued++;
    client->slots_out++;
    slot->next = NULL;
    *(ring->tail ? &ring->tail->next : &ring->head) = slot;
    ring->tail = slot;
    return slot;
}

pf_slot *pf_ring_first_of(const pf_ring *ring, const pf_client *client)
{
    pf_slot *slot = ring->head;
    while (slot && slot->client != client)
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
    slot->client->queued--;
}

void pf_ring_discard(pf_ring *ring, pf_slot *slot)
{
    atomic_store_explicit(&slot->dropped, true, memory_order_relaxed);
    for (int i = 0; i < slot->part_count; i++) {
        /* A copier that is in the middle of a part lets go of it when it is through. */
        if (slot->parts[i].copy == PF_COPY_ENQUEUED || slot->parts[i].copy == PF_COPY_DOUBTED)
            pf_ring_let_go(ring, &slot->parts[i]);
    }
    pf_ring_drop_hold(ring, slot);
}

void pf_ring_rewind(pf_ring *ring, pf_client *client, int keep)
{
    if (client->queued <= keep)
        return;
    int seen = 0;
    for (pf_slot *slot = ring->head, *next; slot; slot = next) {
        next = slot->next;
        if (slot->client != client || seen++ < keep)
            continue;
        if (seen == keep + 1)
            client->scheduled = slot->span.start;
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
    pf_part_queue_push(&lane->to_drain, part);
    pthread_cond_signal(&lane->work);
}

void pf_ring_drop_hold(pf_ring *ring, pf_slot *slot)
{
    if (ring->settling)
        pthread_cond_broadcast(&ring->progress);
    if (--slot->holds > 0)
        return;
    slot->client->slots_out--;
    slot->client = NULL;
    slot->pipeline = NULL;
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
    const pf_client *client = slot->client;
    if (client->waiting && pf_slot_is_ready(slot) && slot == pf_ring_first_of(ring, client))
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
    if (slot->failed || !pf_settings_managed(&slot->pipeline->settings))
        return true;
    for (int i = 0; i < slot->part_count; i++) {
        if (slot->parts[i].copy != PF_COPY_ENQUEUED)
            return false;
    }
    return true;
}

int pf_ring_count_ready(const pf_ring *ring, const pf_client *client)
{
    int ready = 0;
    for (const pf_slot *slot = ring->head; slot; slot = slot->next)
        ready += slot->client == client && pf_slot_is_filled(slot);
    return ready;
}
