/* The JPEG decoder's kernels, as one program. docs/decoder.md describes them. */
#include <assert.h>
#include <stdlib.h>

#include "workers/kernels/device/decode/codes.cuh"
#include "workers/kernels/device/decode/resize.cuh"
