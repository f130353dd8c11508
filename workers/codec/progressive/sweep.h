/* Taking all the scans down the image together, a band at a time. */
#pragma once

#include "workers/codec/jpeg/canvas.h"
#include "workers/codec/progressive/points.h"

typedef struct pf_sweep {
    const pf_script *script;
    pf_canvas *canvas; /* NULL to draw nothing */

    /* With a table, it reads only what the canvas needs. Without, it checks every symbol, and puts
     * the points in `new_table`, unless that is NULL. The grid is that of either. */
    const uint8_t *table;
    uint8_t *new_table;
    pf_grid grid;
} pf_sweep;

size_t pf_sweep_scratch(const pf_frame *frame);

/* False if a scan is damaged, or a coefficient too large. Wrong points give wrong pixels or false,
 * and do no other harm. */
bool pf_sweep_run(const pf_sweep *sweep, pf_simd simd, pf_arena scratch);
