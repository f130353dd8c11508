/* Which inputs each output of a resize is made from, and with what weights, along one axis. */
#pragma once

#include "workers/kernels/resize.h"
#include "workers/transform/scratch.h"
#include "workers/transform/stage.h"

typedef struct pf_axis {
    pf_filter filter;
    pf_scaling scaling;
    int in_length;
    int from, count; /* the outputs to make */
    bool flip;       /* list them last to first */
} pf_axis;

/* The same for every output; some may weigh nothing. */
int pf_tap_count(const pf_axis *axis);

/* The inputs that the outputs depend on. */
void pf_axis_needs(const pf_axis *axis, int *start, int *count);

/* For either of the two that follow. */
size_t pf_taps_scratch(const pf_axis *axis);

/* Taps are numbered from the first needed input. Up to `count` of an output's taps may lie outside
 * the needed inputs, and then stand for the nearest. The last output is repeated to fill its block.
 */
pf_taps pf_make_taps(const pf_axis *axis, int first_needed, pf_arena *scratch);

/* The same in integers, for Pillow's filters: what lies outside weighs nothing. */
pf_weights pf_make_weights(const pf_axis *axis, int first_needed, pf_arena *scratch);
