#include "lib/plan/layout.h"

#include <stdlib.h>

enum { FIELD_ALIGN = 256 }; /* what DLPack asks for */

void pf_layout_destroy(pf_layout *layout)
{
    for (int i = 0; i < layout->output_count; i++) {
        pf_recipe_free(layout->outputs[i].recipe);
        free((char *)layout->outputs[i].tensor.name);
    }
    free(layout->outputs);
    free(layout->inputs);
    *layout = (pf_layout){0};
}

static size_t column_bytes(const pf_shape *shape, int64_t rows)
{
    return pf_align(pf_mul(pf_shape_bytes(shape), (size_t)rows), FIELD_ALIGN);
}

pf_slot_room pf_layout_measure(const pf_layout *layout, int64_t rows)
{
    rows = pf_div_up(rows, layout->parts);
    size_t wire = 0, made = 0;
    for (int i = 0; i < layout->output_count; i++) {
        const pf_output *output = &layout->outputs[i];
        wire = pf_add(wire, column_bytes(&output->wire, rows));
        made = pf_add(made, pf_output_has_steps(output) ? column_bytes(&output->shape, rows) : 0);
    }
    return (pf_slot_room){wire, pf_add(wire, made)};
}

void pf_layout_arrange(pf_layout *layout, int64_t rows)
{
    size_t wire = 0, made = pf_layout_measure(layout, rows).part_bytes;
    rows = pf_div_up(rows, layout->parts);
    for (int i = layout->output_count - 1; i >= 0; i--) {
        pf_output *output = &layout->outputs[i];
        const char *name = output->tensor.name;
        output->tensor = pf_tensor_of(&output->shape, rows);
        output->tensor.name = name;
        output->tensor.offset = pf_output_has_steps(output) ? made : wire;
        output->wire_offset = wire;
        output->wire_bytes = pf_shape_bytes(&output->wire);
        wire += column_bytes(&output->wire, rows);
        made += pf_output_has_steps(output) ? column_bytes(&output->shape, rows) : 0;
    }
}

size_t pf_layout_wire_sample_bytes(const pf_layout *layout)
{
    size_t bytes = 0;
    for (int i = 0; i < layout->output_count; i++)
        bytes = pf_add(bytes, pf_shape_bytes(&layout->outputs[i].wire));
    return bytes;
}

size_t pf_layout_delivered_sample_bytes(const pf_layout *layout)
{
    size_t bytes = 0;
    for (int i = 0; i < layout->output_count; i++)
        bytes = pf_add(bytes, pf_shape_bytes(&layout->outputs[i].shape));
    return bytes;
}

size_t pf_layout_wire_bytes(const pf_layout *layout, int64_t rows)
{
    const pf_output *last = layout->outputs;
    return last->wire_offset + last->wire_bytes * (size_t)rows;
}

size_t pf_layout_delivered_bytes(const pf_layout *layout, int64_t rows)
{
    const pf_output *last = layout->outputs;
    for (int i = 1; i < layout->output_count; i++)
        last = layout->outputs[i].tensor.offset > last->tensor.offset ? &layout->outputs[i] : last;
    return last->tensor.offset + pf_shape_bytes(&last->shape) * (size_t)rows;
}
