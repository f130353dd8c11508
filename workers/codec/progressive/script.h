/* A progressive file's scans. Each goes over the whole image, and gives a range of each block's
 * coefficients: first their high bits, and then one more bit in each scan that refines them. */
#pragma once

#include "workers/codec/jpeg/huffman.h"
#include "workers/codec/jpeg/scan.h"

enum { PF_MOST_SCANS = 32 }; /* encoders write about ten */

/* A scan of one component has a block for each unit, and a scan of several has an MCU. */
typedef struct pf_pass {
    int component_count;
    int components[PF_MOST_COMPONENTS];
    const pf_code *codes[PF_MOST_COMPONENTS];

    int first, last; /* the coefficients, in zigzag order; both 0 for DC */
    int low_bit;     /* the lowest that it gives of them */
    bool refines;

    int columns, lines; /* of units */
    int across, down;   /* units in an MCU */
    int interval;       /* units from one restart to the next; all of them if there are none */
    pf_scan bits;       /* all scans are in one string, so this one starts at bits.restarts[0] */
} pf_pass;

typedef struct pf_script {
    pf_frame frame;
    int pass_count;
    pf_pass passes[PF_MOST_SCANS];
} pf_script;

/* Reads only the geometry. False if that shows that the file is not for this decoder. */
bool pf_script_read_frame(pf_bytes file, pf_frame *frame);

size_t pf_script_scratch(const pf_frame *frame);

/* False unless each scan follows from those before, and libjpeg-turbo would have no cause to smooth
 * the blocks. */
bool pf_script_read(pf_bytes file, pf_simd simd, pf_arena *scratch, pf_script *script);
