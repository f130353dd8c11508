/* What every seek table starts with: its version, the spacing of its points, and a checksum that
 * ties it to its file. */
#pragma once

#include "workers/codec/codec.h"

enum {
    PF_SEAL_SIZE = 16,
    PF_SEEK_DC_BITS = 11, /* hold the quantised DC value of any 8-bit image */
};

/* The most bytes that a file's table may have, with its seal. 0 if it can have no table. */
size_t pf_seal_budget(pf_bytes file);

/* Seals a table of `size` bytes, whose points are in place. */
void pf_seal_write(uint8_t *table, size_t size, uint32_t version, uint32_t spacing, pf_bytes file);

/* Whether the table is whole, of that version, and made from that file. */
bool pf_seal_holds(pf_bytes table, uint32_t version, pf_bytes file);

uint32_t pf_seal_spacing(pf_bytes table);
