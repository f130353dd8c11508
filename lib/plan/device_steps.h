/* Device steps: what a GPU does to an output between its wire form and its delivered form. */
#pragma once

#include "lib/cuda/device.h"

typedef struct pf_output pf_output;
typedef struct pf_pipeline pf_pipeline;

/* One GPU's part of a batch, on its way there. */
typedef struct pf_device_part {
    pf_device *device;
    uint8_t *host, *memory; /* the pinned part and its device slot, which have the same offsets */
    int64_t rows;
    size_t payload_bytes; /* in use */
    uint8_t *scratch;     /* on the device; it keeps nothing between steps */
    size_t scratch_size;
    size_t bytes_copied;
} pf_device_part;

static inline bool pf_device_part_copy(pf_device_part *part, size_t offset, size_t size,
                                       pinfeed_error *err)
{
    part->bytes_copied += size;
    return pf_device_copy(part->device, part->memory + offset, part->host + offset, size, err);
}

typedef struct pf_device_steps {
    /* At open, for each GPU: checks that they give the host's bytes there. */
    bool (*prepare)(pf_device *device, const pf_output *output, pinfeed_error *err);

    /* For an output with payloads: copies those rows of its wire form that are in use. */
    bool (*send)(pf_device_part *part, const pf_output *output, pinfeed_error *err);

    bool (*enqueue)(const pf_device_part *part, const pf_output *output, pinfeed_error *err);

    /* At open: gives the output lesser steps or none, and warns. */
    void (*fall_back)(pf_output *output, const pf_pipeline *pipeline, const char *why,
                      pf_warnings *warnings);
} pf_device_steps;

/* Columns beside an output's wire form, which tell the steps what to do with each row. */
typedef enum pf_side { PF_SIDE_SCANS, PF_SIDE_TAILS, PF_SIDE_MIXES, PF_SIDES } pf_side;

typedef struct pf_side_column {
    size_t row_bytes; /* 0 if the output has none */
    size_t offset;
} pf_side_column;

/* In place of its wire form a row may have a payload, of any length, from which the steps make it.
 * A part's payloads share a room of a planned size, and a row that finds it full does without. The
 * steps give back a byte for each row, which is 1 if they doubt what they made of its payload. A
 * worker then writes that row again without one, and the whole part is sent again. */
typedef struct pf_payloads {
    size_t row_bytes; /* to plan for, on average; 0 if the output has none */
    size_t least_scratch, usual_scratch;
    size_t doubts_offset, offset, room;
} pf_payloads;
