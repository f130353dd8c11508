/* An output: one field of the batches, and how it is made from a field of the source. Workers write
 * its wire form into a pinned slot, and its device steps, if any, turn that into what is delivered.
 */
#pragma once

#include <string.h>

#include "lib/plan/device_steps.h"
#include "lib/source/source.h"
#include "workers/transform/device/tail.h"
#include "workers/transform/recipe.h"

typedef struct pf_sample pf_sample;

/* The outputs that one field of the source gives. */
typedef struct pf_input {
    const struct pf_output_kind *kind;
    int field;
    int file; /* its number among a sample's files, or -1 */
    pf_output *outputs;
    int output_count;
} pf_input;

/* Each kind is a file in lib/sample/outputs/, and a row in the table there. */
typedef struct pf_output_kind {
    pinfeed_kind number;

    /* Whether the field is of this kind unless the caller says otherwise. Earlier kinds in the
     * table have been asked, and their outputs shaped. */
    bool (*suits)(const pf_pipeline *pipeline, const pf_field *field, const pinfeed_output *wanted);

    /* Gives the output its shape, and whatever else the kind uses. */
    bool (*shape)(pf_output *output, const pinfeed_output *wanted, const pf_pipeline *pipeline,
                  pf_warnings *warnings, pinfeed_error *err);

    /* Writes a sample's outputs of one input. NULL if the source fills the slot itself. */
    bool (*write)(pf_sample *sample, const pf_input *input, pinfeed_error *err);
    bool in_place; /* the source fills the first output all the same, and `write` changes it */
} pf_output_kind;

/* Those that go with an annotation's boxes. The last is NULL if it has none. */
typedef struct pf_object_outputs {
    const pf_output *labels, *crowd, *length, *keypoints;
} pf_object_outputs;

struct pf_output {
    const pf_input *input;        /* NULL if the loader makes it up, as it does `index` */
    pf_shape shape, wire;         /* of one sample; they differ only if there are device steps */
    const pf_device_steps *steps; /* or NULL */
    uint64_t digest; /* of what decides its values, beyond the source's identity; may be 0 */

    /* Where it lies in a part of a slot */
    pinfeed_tensor tensor; /* as delivered in a full part, with no data; the name is its own */
    size_t wire_offset, wire_bytes;
    pf_side_column sides[PF_SIDES];
    pf_payloads payloads; /* only the layout's `image` may have them */

    /* An image */
    pf_recipe *recipe;
    int decoded_channels;      /* what the recipe takes */
    pf_depth depth;            /* of the source's first image, as it is stored */
    pf_conversion conversion;  /* its size and type, and the recipe's last step */
    pf_tail_plan tails;        /* if it has that side column */
    const pf_output *geometry; /* the output that tells its draws, or NULL */

    pf_object_outputs objects; /* of an annotation's boxes */

    /* A mask; or a pair, which is an image with its leader's recipe */
    const pf_output *leader; /* the image that it follows */
    int64_t fill;            /* the bits of the value where that shows nothing */
    const char *unfillable;  /* if no such value can be assumed, why */
};

static inline bool pf_output_has_steps(const pf_output *output)
{
    return output->steps != NULL;
}

static inline bool pf_output_has_payloads(const pf_output *output)
{
    return output && output->payloads.row_bytes > 0;
}

/* A row of a side column, in a pinned part or a device slot; NULL if the output has no such. */
static inline void *pf_output_side(const pf_output *output, pf_side side, uint8_t *part,
                                   int64_t row)
{
    const pf_side_column *column = &output->sides[side];
    return column->row_bytes ? part + column->offset + (size_t)row * column->row_bytes : NULL;
}

static inline void pf_output_keep_on_host(pf_output *output)
{
    output->steps = NULL;
    output->payloads = (pf_payloads){0};
    memset(output->sides, 0, sizeof output->sides);
    output->wire = output->shape;
}
