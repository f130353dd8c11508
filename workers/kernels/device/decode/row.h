/* A row on the wire: a descriptor with no pointers, and the parts of its payload. The host makes
 * them and the kernels trust them, but for the bits of the scan. It compiles as C and as CUDA. */
#pragma once

#include "workers/base/image.h"

enum { PF_WIRE_ALIGN = 16 };

enum {
    PF_ROW_ABSENT, /* all zeros: its image is finished u8 pixels, which the caller puts in place */
    PF_ROW_SCAN,   /* its payload starts with a pf_wire_tables */
};

/* Coefficients are stored as workers/kernels/jpeg_idct.h describes. */
typedef struct pf_wire_tables {
    struct {
        uint8_t counts[16], meanings[256];
    } codes[6]; /* DC and AC, for each component */
    uint16_t steps[3][64];
    uint8_t places[64];
} pf_wire_tables;

/* MCUs that follow a known seek point. A run is cut into segments, one for each thread. */
typedef struct pf_wire_run {
    int32_t mcu, end_mcu;
    uint32_t position, limit; /* in the bits that cross; no MCU of the run ends after `limit` */
    int32_t first_segment;
    int16_t dc[3];
} pf_wire_run;

typedef struct pf_wire_scan {
    uint32_t runs_at, words_at; /* in the payload */
    int32_t run_count, word_count;
    int32_t segment_count, segment_bits;
} pf_wire_scan;

/* The image as it is stored. The members are those of a pf_frame and a pf_canvas. */
typedef struct pf_wire_frame {
    int32_t components, luma_across, luma_down, mcu_blocks, mcu_columns;
    pf_rect region, mcus;
    int32_t luma_side, chroma_side; /* of a block, in samples */
    int32_t chroma_width, chroma_height;
    bool widen, heighten, smooth;
} pf_wire_frame;

/* From the stored region to the resize's input: mirrors of its own axes, then a transposition. */
typedef struct pf_wire_turn {
    bool mirror_x, mirror_y, transpose;
} pf_wire_turn;

/* The members of a pf_weights, as places in the payload. */
typedef struct pf_wire_weights {
    uint32_t first_at, values_at;
    int32_t pairs;
} pf_wire_weights;

typedef struct pf_wire_row {
    uint64_t payload_at;
    uint32_t payload_size; /* both are multiples of PF_WIRE_ALIGN */
    int32_t kind;
    uint64_t scratch_size;           /* on the device */
    int32_t width, height, channels; /* of its image */

    uint32_t second_scratch_at; /* the scratch has two parts, which the kernels write by turns */
    pf_wire_scan scan;
    pf_wire_frame frame;
    pf_wire_turn turn;
    bool resizes, down_first;
    pf_wire_weights across, down;
} pf_wire_row;

/* The scratch that reading a segment takes. */
enum { PF_WIRE_SEGMENT_SIZE = 48 };

/* A row's scratch is a multiple of this, and all of its offsets fit an int. */
enum { PF_WIRE_SCRATCH_UNIT = 256, PF_WIRE_MOST_BYTES = 1 << 30 };

static inline size_t pf_wire_output_size(const pf_wire_row *row)
{
    return (size_t)row->width * row->height * row->channels;
}
