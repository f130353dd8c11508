/* The first visit's walk over the whole scan. It checks every symbol and finds seek points. */
#pragma once

#include "workers/codec/baseline/codebook.h"
#include "workers/codec/baseline/seek.h"

typedef struct pf_full_walk {
    const pf_frame *frame;
    const pf_scan *scan;
    const pf_codebook *book;

    /* Points to fill in, whose MCUs are set already and rise */
    pf_seek_point *wanted;
    int wanted_count;

    /* A table to put points in, unless the spacing is 0 */
    uint8_t *table;
    int spacing;
} pf_full_walk;

size_t pf_full_walk_scratch(const pf_frame *frame);

/* False if the scan is damaged. */
bool pf_full_walk_run(const pf_full_walk *job, pf_simd simd, pf_arena scratch);
