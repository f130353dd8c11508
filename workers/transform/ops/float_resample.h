/* The half of the resize operation that works on floats. `rows` is never flipped. */
#pragma once

#include "workers/transform/operation.h"
#include "workers/transform/ops/taps.h"

/* Beyond that of the taps. */
size_t pf_float_resample_scratch(const pf_stage *stage, const pf_axis *columns,
                                 const pf_axis *rows);

void pf_float_resample(const pf_stage *stage, const pf_axis *columns, const pf_axis *rows,
                       const pf_float_input *in, const pf_writer *out, pf_arena scratch);
