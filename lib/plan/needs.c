#include "lib/plan/needs.h"

#include "lib/source/source.h"
#include "workers/base/pages.h"

size_t pf_slot_bytes(const pf_ring_size *size)
{
    return pf_align(pf_mul(size->part_bytes, (size_t)size->parts), PF_PAGE);
}

size_t pf_slot_record_bytes(const pf_ring_size *size)
{
    size_t each_field = sizeof(pf_column) + sizeof(pinfeed_tensor);
    size_t each_part = PF_PART_RECORD_BYTES + (size_t)size->field_count * each_field;
    size_t geometry = pf_mul((size_t)size->image_rows, sizeof(pinfeed_geometry));
    size_t each_note = sizeof(bool) + sizeof(pinfeed_error) + sizeof(int64_t);
    size_t notes = pf_mul((size_t)size->tolerant_rows, each_note);
    return pf_add(PF_SLOT_RECORD_BYTES + (size_t)size->parts * each_part, pf_add(geometry, notes));
}

size_t pf_bytes_per_device(const pf_ring_size *size)
{
    return pf_add(pf_mul(size->device_bytes, (size_t)size->device_slots), size->device_scratch);
}

bool pf_fit_device_scratch(pf_ring_size *size, size_t budget)
{
    size_t wanted = pf_bytes_per_device(size);
    size_t spare = size->device_scratch - size->least_device_scratch;
    size->device_scratch -= PF_MIN(wanted - PF_MIN(wanted, budget), spare);
    return pf_bytes_per_device(size) <= budget;
}

static pf_worker_needs cover_workers(const pf_worker_needs *a, const pf_worker_needs *b)
{
    return (pf_worker_needs){
        .threads = PF_MAX(a->threads, b->threads),
        .read_ahead = PF_MAX(a->read_ahead, b->read_ahead),
        .scratch = PF_MAX(a->scratch, b->scratch),
        .source_scratch = PF_MAX(a->source_scratch, b->source_scratch),
        .shared_scratch = PF_MAX(a->shared_scratch, b->shared_scratch),
        .requests = PF_MAX(a->requests, b->requests),
    };
}

/* The number of slots goes with their size: many tiny slots and a few huge ones must not make many
 * huge ones. The loader with the smaller slots is only sure of those that it cannot do without. */
static pf_ring_size cover_ring(const pf_ring_size *larger, const pf_ring_size *smaller)
{
    int needed =
        PF_MAX(PF_MIN(smaller->slots, PF_MAX(smaller->device_slots, 2)), smaller->chosen_slots);
    return (pf_ring_size){
        .slots = PF_MAX(larger->slots, needed),
        .chosen_slots = PF_MAX(larger->chosen_slots, smaller->chosen_slots),
        .parts = larger->parts,
        .part_bytes = larger->part_bytes,
        .field_count = PF_MAX(larger->field_count, smaller->field_count),
        .image_rows = PF_MAX(larger->image_rows, smaller->image_rows),
        .tolerant_rows = PF_MAX(larger->tolerant_rows, smaller->tolerant_rows),
        .device_slots = PF_MAX(larger->device_slots, smaller->device_slots),
        .device_bytes = PF_MAX(larger->device_bytes, smaller->device_bytes),
        .device_scratch = PF_MAX(larger->device_scratch, smaller->device_scratch),
        .least_device_scratch = PF_MAX(larger->least_device_scratch, smaller->least_device_scratch),
    };
}

pf_needs pf_needs_cover(const pf_needs *a, const pf_needs *b)
{
    pf_ring_size ring = b->ring.part_bytes > a->ring.part_bytes ? cover_ring(&b->ring, &a->ring)
                                                                : cover_ring(&a->ring, &b->ring);
    return (pf_needs){cover_workers(&a->workers, &b->workers), ring};
}

bool pf_same_workers(const pf_worker_needs *a, const pf_worker_needs *b)
{
    return a->threads == b->threads && a->read_ahead == b->read_ahead && a->scratch == b->scratch &&
           a->source_scratch == b->source_scratch && a->shared_scratch == b->shared_scratch &&
           a->requests == b->requests;
}

bool pf_same_ring(const pf_ring_size *a, const pf_ring_size *b)
{
    return a->slots == b->slots && a->part_bytes == b->part_bytes &&
           a->field_count == b->field_count && a->image_rows == b->image_rows &&
           a->tolerant_rows == b->tolerant_rows && a->device_slots == b->device_slots &&
           a->device_bytes == b->device_bytes && a->device_scratch == b->device_scratch;
}
