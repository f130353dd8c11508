/* The coded data as one plain string of bits: without the zero that a file has after each 0xff, and
 * without restart markers. A bit's number in this string is called its position. */
#pragma once

#include "workers/codec/jpeg/frame.h"

/* Zeros after the end, so that a reader may run on for a while before anyone checks on it. */
enum { PF_SCAN_SLACK = 16 << 10 };

typedef struct pf_scan {
    const uint8_t *data;
    uint32_t end;             /* the position after the last bit */
    const uint32_t *restarts; /* where each interval starts, and then `end` */
} pf_scan;

/* Copies a scan's intervals to position restarts[0] of `data`, and sets the restarts after that.
 * It leaves `rest` at the marker after the last. False if a restart marker is missing. */
bool pf_scan_copy(pf_bytes *rest, int intervals, pf_simd simd, uint8_t *data, uint32_t *restarts);

size_t pf_scan_scratch(const pf_frame *frame);

/* False unless the markers are the restarts that the frame promised and then the end of image. */
bool pf_scan_read(const pf_frame *frame, pf_simd simd, pf_arena *scratch, pf_scan *scan);
