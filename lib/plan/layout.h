/* A loader's outputs, and where each lies in a slot.
 *
 * A slot has one part for each device. In a part the wire forms stand in reverse order, so the
 * first and largest comes last, and a short batch is a shorter copy. Side columns come before their
 * wire form. An output with payloads has its doubts, its wire form and its payloads after all that,
 * as only some of them are copied. A device slot holds a copy of the part, and then the outputs
 * that device steps make. */
#pragma once

#include "lib/plan/output.h"

enum { PF_MOST_FILES = 4 }; /* of one sample */

/* All are NULL if no recipe mixes. */
typedef struct pf_mix_outputs {
    const pf_output *own, *other, *weight;
    const pf_output *soft; /* NULL without num_classes */
} pf_mix_outputs;

typedef struct pf_layout {
    int parts;
    int output_count, input_count, file_count;
    pf_output *outputs; /* as a batch has them */
    pf_input *inputs;   /* as a worker takes them */

    const pf_output *image; /* whose geometry a batch tells; NULL if there is no recipe */
    const pf_output *index;
    const pf_input *boxes; /* those that recipes look at, if any does */
    pf_mix_outputs mix;
} pf_layout;

/* The room that a slot of so many samples takes. SIZE_MAX on overflow. */
typedef struct pf_slot_room {
    size_t part_bytes;
    size_t device_bytes;
} pf_slot_room;

void pf_layout_destroy(pf_layout *layout);

pf_slot_room pf_layout_measure(const pf_layout *layout, int64_t rows);

/* Sets the outputs' offsets and tensors, once their device steps are settled. */
void pf_layout_arrange(pf_layout *layout, int64_t rows);

size_t pf_layout_wire_sample_bytes(const pf_layout *layout);
size_t pf_layout_delivered_sample_bytes(const pf_layout *layout);

/* How much of a part is in use when it has `rows` samples: what is always copied, from its start
 * on, and what is delivered. */
size_t pf_layout_wire_bytes(const pf_layout *layout, int64_t rows);
size_t pf_layout_delivered_bytes(const pf_layout *layout, int64_t rows);
