/* A JPEG file's header, up to its scan. Only the ordinary kind is accepted: 8 bits, Huffman codes,
 * one scan, grey or YCbCr, and nothing that libjpeg-turbo would warn about. */
#pragma once

#include "workers/codec/jpeg/segments.h"

enum { PF_MOST_COMPONENTS = 3 };

/* These point into the file. */
typedef struct pf_component {
    const uint8_t *dc_code, *ac_code; /* 16 counts, one for each length, and then the symbols */
    const uint8_t *quant;             /* a byte for precision and number, and then 64 steps */
} pf_component;

/* An MCU (minimum coded unit) is a tile of the image: its luma blocks, then a Cb and a Cr block. */
typedef struct pf_frame {
    int width, height;
    int component_count; /* 1 or 3 */
    pf_component components[PF_MOST_COMPONENTS];

    int luma_across, luma_down; /* blocks in an MCU: 1 or 2 each way */
    int mcu_blocks;
    int mcu_columns, mcu_count;
    int interval; /* MCUs from one restart to the next; mcu_count if there are no restarts */

    pf_bytes scan; /* from the first coded byte to the end of the file */
} pf_frame;

/* Sets all but the components, which is what a progressive file has in common with the others. */
bool pf_frame_read_geometry(const pf_segments *seen, pf_frame *frame);

bool pf_frame_parse(pf_bytes file, pf_frame *frame);

/* The step by which a component's `index`th coefficient, in zigzag order, was divided. */
int pf_frame_quant_step(const pf_component *component, int index);

static inline int pf_frame_mcu_rows(const pf_frame *frame)
{
    return frame->mcu_count / frame->mcu_columns;
}

/* How many of a component's blocks an MCU has side by side, and one above the other. */
static inline int pf_frame_across(const pf_frame *frame, int component)
{
    return component == 0 ? frame->luma_across : 1;
}

static inline int pf_frame_down(const pf_frame *frame, int component)
{
    return component == 0 ? frame->luma_down : 1;
}

/* The component of an MCU's `block`th block. */
static inline int pf_frame_component_of(const pf_frame *frame, int block)
{
    return PF_MAX(block - (frame->mcu_blocks - frame->component_count), 0);
}
