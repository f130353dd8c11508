/* Seek points, and the table that keeps an image's for its later visits. Tables are stored in index
 * files, so a change to their format, which docs/decoder.md gives, needs a new version. */
#pragma once

#include "workers/codec/jpeg/scan.h"
#include "workers/codec/jpeg/seal.h"

enum { PF_SEEK_POINT_SIZE = 8 };

/* All that decoding needs in order to start at an MCU. */
typedef struct pf_seek_point {
    int mcu;
    uint32_t position;
    int dc[PF_MOST_COMPONENTS]; /* of each component's previous block */
} pf_seek_point;

/* A table holds the points at MCUs spacing, 2 * spacing, ...; with a spacing of 0, none. */
typedef struct pf_seek_plan {
    int spacing;
    size_t size; /* 0 if the file is too small to have a table */
} pf_seek_plan;

pf_seek_plan pf_seek_plan_for(pf_bytes file, const pf_frame *frame);

/* Writing a table: put each of its points, and then seal it. */
void pf_seek_put(uint8_t *table, int spacing, const pf_seek_point *point);
void pf_seek_seal(uint8_t *table, pf_seek_plan plan, pf_bytes file);

/* Whether the table is whole, of this version, and made from this file. */
bool pf_seek_serves(pf_bytes table, pf_bytes file, const pf_frame *frame);

/* The last point at or before `mcu`, and the first after it, which may be the scan's end. They are
 * among the restarts and the points of a table that serves, or is empty. */
pf_seek_point pf_seek_find(pf_bytes table, const pf_frame *frame, const pf_scan *scan, int mcu);
pf_seek_point pf_seek_after(pf_bytes table, const pf_frame *frame, const pf_scan *scan, int mcu);

/* Whether a table can hold these DC values, as it can those of any 8-bit image. */
static inline bool pf_seek_dc_fits(const pf_seek_point *point)
{
    int half = 1 << (PF_SEEK_DC_BITS - 1);
    int merged = (point->dc[0] + half) | (point->dc[1] + half) | (point->dc[2] + half);
    return merged >= 0 && merged < 2 * half;
}
