/* What a device needs of a JPEG file to decode a region: its tables, and as little of its scan as
 * the known seek points allow. */
#pragma once

#include "workers/codec/jpeg/scan.h"
#include "workers/kernels/device/decode/row.h"

typedef struct pf_excerpt {
    pf_frame file;
    pf_wire_frame frame;
    pf_wire_scan scan;
    bool used_table;
    size_t size; /* in a payload; a multiple of PF_WIRE_ALIGN */

    pf_wire_run *runs;
    pf_bytes *pieces; /* of the scan, which cross one after the other */
    int piece_count;
} pf_excerpt;

/* Takes a job as pf_decode does. 0 if the header alone shows that no device takes the file. */
size_t pf_excerpt_scratch(const pf_decode_job *job);

/* False if the host must decode the file, because of its header or its markers. */
bool pf_excerpt_make(pf_excerpt *excerpt, const pf_decode_job *job, pf_simd simd,
                     pf_arena *scratch);

void pf_excerpt_write(const pf_excerpt *excerpt, uint8_t *payload);
