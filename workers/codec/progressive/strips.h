/* Entropy decoding. A strip is a part of a scan that must be read in order, and several strips that
 * do not depend on each other are read at once. */
#pragma once

#include "workers/codec/progressive/band.h"
#include "workers/codec/progressive/points.h"

typedef struct pf_strip {
    const pf_pass *pass;
    pf_point point;
    int line, column; /* of the unit at that point */
    int stop;         /* a column, with no restart before it */

    int last_line, last_stop; /* where the whole strip ends */
} pf_strip;

/* Decodes each strip up to its stop, and moves its point there. False if one is damaged. A point's
 * position must not be past the end of its scan, and does not get there. */
typedef bool pf_strips_decode(const pf_band *band, pf_strip *strips, int count);

pf_strips_decode pf_strips_decode_dc;

/* The loops for AC scans: those that give coefficients' first bits, and those that refine them. */
typedef struct pf_ac_loops {
    pf_strips_decode *first, *refine;
} pf_ac_loops;

pf_ac_loops pf_ac_loops_for(pf_simd simd);

/* ---- For the loops ---- */

pf_strips_decode pf_strips_first_avx2, pf_strips_refine_avx2, pf_strips_refine_pdep;
