/* From a line of stored elements to a dense line of delivered ones: byte order, scaling, NaN, type.
 *
 * Floats round to nearest, and overflow to infinity. Integers drop the fraction, saturate at their
 * type's limits, and take 0 for NaN. A bool is true for anything but 0. */
#pragma once

#include "workers/arrays/walk.h"
#include "workers/kernels/cast.h"

typedef struct pf_recast {
    pinfeed_dtype from, to;
    bool swapped;
    const double *offsets, *spreads; /* by cell; NULL leaves values unscaled */
    bool replace_nan;
    double nan_value;

    const pf_cast_kernels *kernels;
    bool cold; /* long lines bypass the caches; the caller runs the kernels' fence afterwards */
} pf_recast;

/* True if the elements' bytes stay as they are. */
static inline bool pf_recast_is_copy(const pf_recast *how)
{
    return how->from == how->to && !how->swapped && !how->spreads && !how->replace_nan;
}

void pf_recast_line(const pf_recast *how, const pf_line *line, void *out);

/* memcpy, past the caches if the conversion is cold and that pays. */
void pf_recast_copy(const pf_recast *how, void *out, const void *in, size_t size);

/* Elements `first` to `first + count` of a line, as a line. */
static inline pf_line pf_line_part(const pf_line *line, int64_t first, int64_t count)
{
    return (pf_line){line->data + first * line->step.from, count, line->step,
                     line->to + first * line->step.to, line->cell + first * line->step.cell};
}
