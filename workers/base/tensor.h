/* Element types and shapes. */
#pragma once

#include "pinfeed.h"

/* The type and shape of one sample's field. A batch adds an axis in front. */
typedef struct pf_shape {
    pinfeed_dtype dtype;
    int ndim; /* 0 for a scalar; less than PINFEED_MAX_DIMS */
    int64_t dims[PINFEED_MAX_DIMS];
} pf_shape;

/* SIZE_MAX on overflow. */
size_t pf_shape_bytes(const pf_shape *shape);

bool pf_dtype_is_float(pinfeed_dtype dtype);

/* A dense tensor of `count` samples, with no name and no data yet. */
pinfeed_tensor pf_tensor_of(const pf_shape *shape, int64_t count);
