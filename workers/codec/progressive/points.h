/* A progressive file's seek table, which has a point for every scan at the same MCUs. Tables are
 * stored in index files, so a change to their format, which docs/decoder.md gives, needs a new
 * version. */
#pragma once

#include "workers/codec/jpeg/seal.h"
#include "workers/codec/progressive/script.h"

/* All that a scan needs in order to go on from one of its units. */
typedef struct pf_point {
    uint32_t position;
    int run;                    /* how many more blocks the latest end of block ends */
    int dc[PF_MOST_COMPONENTS]; /* of the previous block of each of the scan's components */
} pf_point;

/* The MCUs with points are those at multiples of `columns` and of `rows`. Unless every row has
 * points, they are only in the first column. */
typedef struct pf_grid {
    const pf_script *script;
    int columns, rows;
    size_t size;                    /* of the table; 0 if the file is too small to have one */
    int offsets[PF_MOST_SCANS + 1]; /* of each scan's points among an MCU's, in bits */
} pf_grid;

/* The densest that the file may have. */
pf_grid pf_grid_plan(const pf_script *script, pf_bytes file);

/* False unless the table is whole, of this version, and made from this file. */
bool pf_grid_read(pf_bytes table, const pf_script *script, pf_bytes file, pf_grid *grid);

/* Lines and columns count a scan's units. */
static inline bool pf_grid_has_line(const pf_grid *grid, const pf_pass *pass, int line)
{
    return grid->rows == 1 || line % (grid->rows * pass->down) == 0;
}

pf_point pf_grid_get(const pf_grid *grid, const uint8_t *table, const pf_pass *pass, int line,
                     int column);

/* Writing a table: clear it and its padding, put each of its points, and then seal it. */
void pf_grid_put(const pf_grid *grid, uint8_t *table, const pf_pass *pass, int line, int column,
                 const pf_point *point);
void pf_grid_seal(const pf_grid *grid, uint8_t *table, pf_bytes file);
