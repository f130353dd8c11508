/* The segments around a JPEG file's scans, which hold its sizes and tables. Only those that
 * libjpeg-turbo would not warn about are accepted. */
#pragma once

#include "workers/codec/codec.h"

enum { PF_TABLE_SLOTS = 4 };

/* What the segments have said so far. All of it points into the file. */
typedef struct pf_segments {
    pf_bytes rest;
    bool has_ended; /* at the end of the image */

    pf_bytes frame, scan; /* the headers of the frame and of the latest scan */
    bool progressive;
    const uint8_t *quants[PF_TABLE_SLOTS];
    const uint8_t *codes[2][PF_TABLE_SLOTS]; /* DC, then AC */
    int interval;                            /* 0 for no restarts */
    bool jfif, adobe;
    int adobe_transform;
} pf_segments;

/* Reads up to the first scan's coded bytes. */
bool pf_segments_start(pf_segments *seen, pf_bytes file);

/* Once `rest` is past those, reads up to the next scan's, or to the end of the image. */
bool pf_segments_read_on(pf_segments *seen);
