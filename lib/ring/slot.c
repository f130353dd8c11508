#include "lib/ring/slot.h"

#include <stdlib.h>

_Static_assert(sizeof(pf_slot) <= PF_SLOT_RECORD_BYTES &&
                   sizeof(pinfeed_batch) <= PF_PART_RECORD_BYTES,
               "the plan counts too little");

bool pf_part_claim_payload(pinfeed_batch *part, const pf_output *output, size_t size, size_t *at)
{
    *at = atomic_load_explicit(&part->payload_bytes, memory_order_relaxed);
    while (size <= output->payloads.room - *at) {
        if (atomic_compare_exchange_weak_explicit(&part->payload_bytes, at, *at + size,
                                                  memory_order_relaxed, memory_order_relaxed))
            return true;
    }
    return false;
}

bool pf_part_find_doubt(pinfeed_batch *part, int64_t row)
{
    const pf_output *image = part->slot->pipeline->layout.image;
    const uint8_t *doubts = part->host + image->payloads.doubts_offset;
    while (row < part->count && !doubts[row])
        row++;
    part->next_doubt = row;
    return row < part->count;
}

static bool make_records(pf_slot *slot, const pf_ring_size *size, pinfeed_error *err)
{
    for (int i = 0; i < size->parts; i++) {
        pinfeed_batch *part = &slot->parts[slot->part_count++];
        *part = (pinfeed_batch){
            .slot = slot,
            .part = i,
            .columns = calloc((size_t)size->field_count, sizeof(pf_column)),
            .fields = calloc((size_t)size->field_count, sizeof(pinfeed_tensor)),
        };
        if (!part->columns || !part->fields)
            return pf_fail_memory(err);
    }
    /* One row more, because calloc may refuse to make nothing. */
    size_t notes = (size_t)size->tolerant_rows + 1;
    slot->geometry = calloc((size_t)size->image_rows + 1, sizeof *slot->geometry);
    slot->is_bad = calloc(notes, sizeof *slot->is_bad);
    slot->causes = calloc(notes, sizeof *slot->causes);
    slot->origins = calloc(notes, sizeof *slot->origins);
    return (slot->geometry && slot->is_bad && slot->causes && slot->origins) || pf_fail_memory(err);
}

static bool equip(pf_slot *slot, const pf_ring_size *size, const pf_gpus *gpus, pinfeed_error *err)
{
    if (!pf_host_memory_make(&slot->memory, gpus->devices, gpus->count, pf_slot_bytes(size), err))
        return false;
    for (int i = 0; i < slot->part_count; i++)
        slot->parts[i].host = slot->memory.base + (size_t)i * size->part_bytes;
    for (int i = 0; i < gpus->count; i++) {
        pinfeed_batch *part = &slot->parts[i];
        part->copy_started = pf_event_create(gpus->devices[i], true, err);
        part->copied = part->copy_started ? pf_event_create(gpus->devices[i], true, err) : NULL;
        if (!part->copied)
            return false;
    }
    return true;
}

pf_slot *pf_slot_create(const pf_ring_size *size, const pf_gpus *gpus, pinfeed_error *err)
{
    pf_slot *slot = calloc(1, sizeof *slot + (size_t)size->parts * sizeof(pinfeed_batch));
    if (!slot) {
        pf_error_set_memory(err);
        return NULL;
    }
    if (make_records(slot, size, err) && equip(slot, size, gpus, err))
        return slot;
    pf_slot_destroy(slot, gpus);
    return NULL;
}

void pf_slot_destroy(pf_slot *slot, const pf_gpus *gpus)
{
    for (int i = 0; i < gpus->count; i++) {
        pf_device_settle(gpus->devices[i]); /* any of them may be reading the slot */
        pf_event_destroy(gpus->devices[i], slot->parts[i].copy_started);
        pf_event_destroy(gpus->devices[i], slot->parts[i].copied);
    }
    pf_host_memory_free(&slot->memory);
    for (int i = 0; i < slot->part_count; i++) {
        free(slot->parts[i].columns);
        free(slot->parts[i].fields);
    }
    free(slot->geometry);
    free(slot->is_bad);
    free(slot->causes);
    free(slot->origins);
    free(slot);
}

pf_device_slot *pf_device_slot_create(pf_device *device, size_t bytes, pinfeed_error *err)
{
    pf_device_slot *slot = calloc(1, sizeof *slot);
    if (!slot) {
        pf_error_set_memory(err);
        return NULL;
    }
    slot->memory = pf_device_alloc(device, bytes, err);
    slot->ready = slot->memory ? pf_event_create(device, false, err) : NULL;
    slot->released = slot->ready ? pf_event_create(device, false, err) : NULL;
    if (slot->released)
        return slot;
    pf_device_slot_destroy(slot, device);
    return NULL;
}

void pf_device_slot_destroy(pf_device_slot *slot, pf_device *device)
{
    if (slot->ever_released)
        pf_event_synchronize(device, slot->released, NULL);
    pf_event_destroy(device, slot->ready);
    pf_event_destroy(device, slot->released);
    pf_device_free(device, slot->memory);
    free(slot);
}
