#include "lib/plan/layout.h"

#include <stdlib.h>

enum { FIELD_ALIGN = 256 }; /* what DLPack asks for */

/* The room for a part's payloads. A few rows cannot count on averaging out, so some are added. */
enum { SPARE_PAYLOADS = 4 };
#define MOST_PAYLOAD_ROOM (256 * PF_MIB)

void pf_layout_destroy(pf_layout *layout)
{
    for (int i = 0; i < layout->output_count; i++) {
        if (!layout->outputs[i].leader)
            pf_recipe_free(layout->outputs[i].recipe);
        free((char *)layout->outputs[i].tensor.name);
    }
    free(layout->outputs);
    free(layout->inputs);
    *layout = (pf_layout){0};
}

/* Returns where the column starts, and moves `end` past it. */
static size_t append(size_t *end, size_t row_bytes, int64_t rows)
{
    size_t start = *end;
    *end = pf_add(start, pf_align(pf_mul(row_bytes, (size_t)rows), FIELD_ALIGN));
    return start;
}

static void place_columns(pf_output *output, size_t *end, int64_t rows)
{
    output->wire_bytes = pf_shape_bytes(&output->wire);
    for (pf_side_column *side = output->sides; side < output->sides + PF_SIDES; side++)
        side->offset = append(end, side->row_bytes, rows);
    if (!pf_output_has_payloads(output))
        output->wire_offset = append(end, output->wire_bytes, rows);
}

static void place_payloads(pf_output *output, size_t *end, int64_t rows)
{
    pf_payloads *payloads = &output->payloads;
    if (!pf_output_has_payloads(output))
        return;
    size_t room = pf_mul(payloads->row_bytes, pf_add((size_t)rows, SPARE_PAYLOADS));
    payloads->room = PF_MIN(room, MOST_PAYLOAD_ROOM);
    payloads->doubts_offset = append(end, 1, rows);
    output->wire_offset = append(end, pf_shape_bytes(&output->wire), rows);
    payloads->offset = append(end, payloads->room, 1);
}

static void place_tensor(pf_output *output, size_t *end, int64_t rows)
{
    output->tensor.offset = pf_output_has_steps(output)
                                ? append(end, pf_shape_bytes(&output->shape), rows)
                                : output->wire_offset;
}

/* The outputs, with their places, go to `placed` unless that is NULL. */
static size_t place_each(void (*place)(pf_output *output, size_t *end, int64_t rows),
                         const pf_layout *layout, size_t end, int64_t rows, pf_output *placed)
{
    for (int i = layout->output_count - 1; i >= 0; i--) {
        pf_output output = layout->outputs[i];
        place(&output, &end, pf_div_up(rows, layout->parts));
        if (placed)
            placed[i] = output;
    }
    return end;
}

static pf_slot_room place_all(const pf_layout *layout, int64_t rows, pf_output *placed)
{
    size_t columns = place_each(place_columns, layout, 0, rows, placed);
    size_t part = place_each(place_payloads, layout, columns, rows, placed);
    return (pf_slot_room){part, place_each(place_tensor, layout, part, rows, placed)};
}

pf_slot_room pf_layout_measure(const pf_layout *layout, int64_t rows)
{
    return place_all(layout, rows, NULL);
}

void pf_layout_arrange(pf_layout *layout, int64_t rows)
{
    for (int i = 0; i < layout->output_count; i++) {
        pf_output *output = &layout->outputs[i];
        pinfeed_tensor named = output->tensor;
        output->tensor = pf_tensor_of(&output->shape, pf_div_up(rows, layout->parts));
        output->tensor.name = named.name;
        output->tensor.kind = output->input ? output->input->kind->number : named.kind;
    }
    place_all(layout, rows, layout->outputs);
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
    if (pf_output_has_payloads(last))
        return last->payloads.doubts_offset;
    return last->wire_offset + last->wire_bytes * (size_t)rows;
}

size_t pf_layout_delivered_bytes(const pf_layout *layout, int64_t rows)
{
    const pf_output *last = layout->outputs;
    for (int i = 1; i < layout->output_count; i++)
        last = layout->outputs[i].tensor.offset > last->tensor.offset ? &layout->outputs[i] : last;
    return last->tensor.offset + pf_shape_bytes(&last->shape) * (size_t)rows;
}
