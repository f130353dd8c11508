#include "lib/loader/batch.h"

#include <string.h>

#include "lib/config/sized.h"
#include "lib/loader/loader.h"

pinfeed_batch *pf_batch_present(pinfeed_batch *part)
{
    const pinfeed_loader *loader = pf_loader_of(part->slot);
    const pf_layout *layout = &part->slot->pipeline->layout;
    const pf_batching *batching = &loader->pipeline.batching;
    const pf_span *span = &part->slot->span;
    uint8_t *base = part->device_slot ? part->device_slot->memory : part->host;
    int64_t into_batch = span->start.row - span->batch_start;
    bool is_whole = span->count == span->batch_count;
    /* A rank pads at most its last row of the epoch, and never while it skips. */
    int64_t last_position = pf_span_position(batching, span, part->first_row + part->count - 1);
    part->info = (pinfeed_batch_info){
        .count = part->count,
        .epoch = span->start.epoch,
        .number = pf_span_batch_number(batching, span),
        .whole_count = span->batch_count - (is_whole ? pf_slot_skipped(part->slot) : 0),
        .micro_number = into_batch / batching->micro_batch,
        .last = pf_span_is_last(span),
        .base = base,
        .bytes = pf_layout_delivered_bytes(layout, part->count),
        .padded = part->count > 0 && last_position >= batching->positions,
        .bucket = span->bucket,
    };
    for (int i = 0; i < layout->output_count; i++) {
        const pf_output *output = &layout->outputs[i];
        pinfeed_tensor *tensor = &part->fields[i];
        *tensor = output->tensor;
        bool on_device = part->device_slot && tensor->kind != PINFEED_KIND_TEXT;
        tensor->data = (on_device ? base : part->host) + tensor->offset;
        tensor->host = pf_output_has_steps(output) ? NULL : pf_part_column(part, output);
        tensor->device = on_device ? loader->ring->gpus.ordinals[part->part] : -1;
        tensor->shape[0] = part->count;
        tensor->bytes = pf_shape_bytes(&output->shape) * (size_t)part->count;
    }
    return part;
}

const pinfeed_tensor *pinfeed_field_at(const pinfeed_batch *batch, int number)
{
    bool exists = number >= 0 && number < batch->slot->pipeline->layout.output_count;
    return exists ? &batch->fields[number] : NULL;
}

const pinfeed_tensor *pinfeed_field(const pinfeed_batch *batch, const char *name)
{
    const pinfeed_tensor *tensor;
    for (int i = 0; (tensor = pinfeed_field_at(batch, i)); i++) {
        if (strcmp(tensor->name, name) == 0)
            break;
    }
    return tensor;
}

/* The output's wire form has done its job once the batch is ready, so its pinned room is free. */
static bool fetch_from_device(const pinfeed_batch *part, const pf_output *output,
                              const pinfeed_tensor *tensor, uint8_t *to, pinfeed_error *err)
{
    pf_device *device = pf_loader_of(part->slot)->ring->gpus.devices[part->part];
    pinfeed_stream stream = pf_device_stream(device);
    pf_event *ready = part->device_slot->ready;
    uint8_t *room = pf_part_column(part, output);
    if (!pf_event_synchronize(device, ready, err))
        return false;
    for (size_t at = 0, size; at < tensor->bytes; at += size) {
        size = PF_MIN(output->wire_bytes * (size_t)part->count, tensor->bytes - at);
        if (!pf_stream_fetch(device, stream, room, (uint8_t *)tensor->data + at, size, err) ||
            !pf_event_record(device, ready, stream, err) ||
            !pf_event_synchronize(device, ready, err))
            return false;
        memcpy(to + at, room, size);
    }
    return true;
}

pinfeed_status pinfeed_fetch(pinfeed_batch *batch, int number, void *to, pinfeed_error *err)
{
    pinfeed_error unwanted;
    err = err ? err : &unwanted;
    const pinfeed_tensor *tensor = batch && batch->held ? pinfeed_field_at(batch, number) : NULL;
    if (!tensor) {
        pf_error_set(err, PINFEED_ERROR_USAGE, "only a field of a held batch can be fetched");
        return err->status;
    }
    const pinfeed_loader *loader = pf_loader_of(batch->slot);
    if (!pf_loader_check_process(loader, err))
        return err->status;
    if (tensor->host && tensor->bytes)
        memcpy(to, tensor->host, tensor->bytes);
    if (tensor->host ||
        fetch_from_device(batch, &batch->slot->pipeline->layout.outputs[number], tensor, to, err))
        return PINFEED_OK;
    pf_ring_lock(loader->ring);
    pf_ring_fail(loader->ring, err);
    pf_ring_unlock(loader->ring);
    return err->status;
}

const pinfeed_batch_info *pinfeed_describe_batch(const pinfeed_batch *batch)
{
    return &batch->info;
}

bool pinfeed_describe_sample(const pinfeed_batch *batch, int64_t row, pinfeed_sample_info *info)
{
    if (row < 0 || row >= batch->count)
        return false;
    const pf_slot *slot = batch->slot;
    const pf_layout *layout = &slot->pipeline->layout;
    const int64_t *indices = (const int64_t *)pf_part_column(batch, layout->index);
    int64_t origin = batch->first_row + row;
    if (pf_slot_skipped(slot))
        origin = slot->origins[origin];
    const pf_batching *batching = &slot->pipeline->batching;
    int64_t position = pf_span_position(batching, &slot->span, origin);
    pinfeed_sample_info ours = {
        .position = position,
        .padded = row >= batch->info.count - batch->info.padded,
        .index = indices[row],
        .replaces = slot->bad_rows && slot->is_bad[origin] ? slot->causes[origin].index : -1,
        .geometry = layout->image ? &slot->geometry[origin] : NULL,
    };
    return pf_sized_write(info, &ours, sizeof ours, "pinfeed_sample_info", NULL);
}
