#include "lib/plan/needs.h"

static pf_crew_size cover_crew(const pf_crew_size *a, const pf_crew_size *b)
{
    return (pf_crew_size){
        .threads = PF_MAX(a->threads, b->threads),
        .read_ahead = PF_MAX(a->read_ahead, b->read_ahead),
        .scratch = PF_MAX(a->scratch, b->scratch),
        .source_scratch = PF_MAX(a->source_scratch, b->source_scratch),
        .shared_scratch = PF_MAX(a->shared_scratch, b->shared_scratch),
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
    };
}

pf_footprint pf_footprint_cover(const pf_footprint *a, const pf_footprint *b)
{
    pf_ring_size ring = b->ring.part_bytes > a->ring.part_bytes ? cover_ring(&b->ring, &a->ring)
                                                                : cover_ring(&a->ring, &b->ring);
    return (pf_footprint){cover_crew(&a->crew, &b->crew), ring};
}

bool pf_same_crew(const pf_crew_size *a, const pf_crew_size *b)
{
    return a->threads == b->threads && a->read_ahead == b->read_ahead && a->scratch == b->scratch &&
           a->source_scratch == b->source_scratch && a->shared_scratch == b->shared_scratch;
}

bool pf_same_ring(const pf_ring_size *a, const pf_ring_size *b)
{
    return a->slots == b->slots && a->part_bytes == b->part_bytes &&
           a->field_count == b->field_count && a->image_rows == b->image_rows &&
           a->tolerant_rows == b->tolerant_rows && a->device_slots == b->device_slots &&
           a->device_bytes == b->device_bytes;
}
