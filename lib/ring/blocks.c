#include "lib/ring/blocks.h"

static bool add_slot(pf_ring *ring, const pf_ring_size *size, pinfeed_error *err)
{
    pf_slot *slot = pf_slot_create(size, &ring->gpus, err);
    if (!slot)
        return false;
    pf_ring_lock(ring);
    slot->next_made = ring->made;
    slot->next = ring->free;
    ring->made = ring->free = slot;
    ring->slot_count++;
    ring->free_count++;
    pf_ring_unlock(ring);
    return true;
}

static bool add_device_slots(pf_ring *ring, size_t bytes, pinfeed_error *err)
{
    for (int lane = 0; lane < ring->gpus.count; lane++) {
        pf_device_slot *slot = pf_device_slot_create(ring->gpus.devices[lane], bytes, err);
        if (!slot)
            return false;
        pf_ring_lock(ring);
        slot->next = ring->lanes[lane].slots;
        ring->lanes[lane].slots = slot;
        ring->device_slot_count += lane == 0;
        pf_ring_unlock(ring);
    }
    return true;
}

static bool add_scratch(pf_ring *ring, size_t bytes, pinfeed_error *err)
{
    ring->device_scratch = bytes;
    for (int lane = 0; bytes && lane < ring->gpus.count; lane++) {
        ring->lanes[lane].scratch = pf_device_alloc(ring->gpus.devices[lane], bytes, err);
        if (!ring->lanes[lane].scratch)
            return false;
    }
    return true;
}

static void free_scratch(pf_ring *ring)
{
    for (int lane = 0; lane < ring->gpus.count && ring->lanes[lane].scratch; lane++) {
        pf_device_drain(ring->gpus.devices[lane], NULL);
        pf_device_free(ring->gpus.devices[lane], ring->lanes[lane].scratch);
        ring->lanes[lane].scratch = NULL;
    }
    ring->device_scratch = 0;
}

bool pf_blocks_create(pf_ring *ring, const pf_ring_size *size, pinfeed_error *err)
{
    bool ok = add_scratch(ring, size->device_scratch, err);
    for (int i = 0; ok && i < size->device_slots; i++)
        ok = add_device_slots(ring, size->device_bytes, err);
    for (int i = 0; ok && i < size->slots; i++)
        ok = add_slot(ring, size, err);
    if (!ok)
        pf_blocks_retire(ring);
    return ok;
}

void pf_blocks_retire(pf_ring *ring)
{
    pf_ring_lock(ring);
    ring->retired_count = 0;
    for (pf_slot *slot = ring->made; slot; slot = slot->next_made, ring->retired_count++)
        slot->retired = true;
    for (int lane = 0; lane < ring->gpus.count; lane++) {
        for (pf_device_slot *slot = ring->lanes[lane].slots; slot; slot = slot->next) {
            slot->retired = true;
            ring->retired_count++;
        }
    }
    ring->free = NULL;
    ring->slot_count = ring->free_count = ring->device_slot_count = 0;
    pf_ring_unlock(ring);
    pf_blocks_sweep(ring);
    free_scratch(ring);
}

static pf_slot *unlink_spent_slot(pf_ring *ring)
{
    pf_ring_lock(ring);
    pf_slot **link = &ring->made;
    while (*link && !((*link)->retired && (*link)->holds == 0))
        link = &(*link)->next_made;
    pf_slot *spent = *link;
    if (spent) {
        *link = spent->next_made;
        ring->retired_count--;
    }
    pf_ring_unlock(ring);
    return spent;
}

static pf_device_slot *unlink_spent_device_slot(pf_ring *ring, int lane)
{
    pf_ring_lock(ring);
    pf_device_slot **link = &ring->lanes[lane].slots;
    while (*link && !((*link)->retired && !(*link)->user))
        link = &(*link)->next;
    pf_device_slot *spent = *link;
    if (spent) {
        *link = spent->next;
        ring->retired_count--;
    }
    pf_ring_unlock(ring);
    return spent;
}

void pf_blocks_sweep(pf_ring *ring)
{
    for (int lane = 0; lane < ring->gpus.count; lane++) {
        pf_device *device = ring->gpus.devices[lane];
        for (pf_device_slot *slot; (slot = unlink_spent_device_slot(ring, lane));) {
            pf_device_drain(device, NULL); /* a batch that was dropped may still be on its way */
            pf_device_slot_destroy(slot, device);
        }
    }
    for (pf_slot *slot; (slot = unlink_spent_slot(ring));)
        pf_slot_destroy(slot, &ring->gpus);
}
