/* Kernels that sample an image along a straight line. Positions are exact integers, and each float
 * operation is one that IEEE 754 defines, so every level gives the same bytes. */
#pragma once

#include "workers/base/image.h"
#include "workers/base/simd.h"

enum { PF_POINT_BITS = 32 };

/* In units of 2^-PF_POINT_BITS pixels. */
typedef struct pf_point {
    int64_t x, y;
} pf_point;

PF_SHARED_INLINE pf_point pf_point_step(pf_point from, pf_point step, int64_t times)
{
    return (pf_point){from.x + step.x * times, from.y + step.y * times};
}

/* How far a coordinate is past the start of its pixel. */
PF_SHARED_INLINE float pf_fraction(int64_t coordinate)
{
    return (float)(int32_t)((uint32_t)coordinate >> 8) * 0x1p-24F;
}

/* A whole column may land right on the input's border. For its filters Pillow then lets the matrix
 * decide, so the grid, whose rounding differs, must leave that much room for doubt. */
PF_SHARED_INLINE int64_t pf_warp_slack(int taps)
{
    return taps > 1 ? INT64_C(1) << (PF_POINT_BITS - 12) : 0;
}

/* A sample is made from a square of `taps` by `taps` pixels: 1 for nearest, 2 for bilinear and 4
 * for bicubic. Its point's whole part is the top left one, and the fractions give the weights. */
typedef struct pf_warp_line {
    const uint8_t *pixels; /* packed and padded, under 2 GiB, and holding every tap */
    int row_stride, channels, taps;
    pf_point start, step;
    int count;
    const int64_t *xs, *ys; /* each point, for a line whose steps are not even; or NULL */
} pf_warp_line;

static inline pf_point pf_line_point(const pf_warp_line *line, int i)
{
    if (!line->xs)
        return pf_point_step(line->start, line->step, i);
    pf_point listed = {line->xs[i], line->ys[i]};
    return listed;
}

/* Writes `count` values to each channel's plane. They are rounded down, as Pillow's are. */
typedef void pf_warp_kernel(uint8_t *to, ptrdiff_t plane_stride, const pf_warp_line *line);

pf_warp_kernel pf_warp_scalar, pf_warp_avx2;

pf_warp_kernel *pf_warp_kernel_for(pf_simd level);

/* From a to b, and from b to c, as t goes from 0 to 1. They take floats or vectors of them. The
 * cubic is Keys's with a slope of -1, which Pillow uses for warps though not for resizing. */
#define PF_LINEAR(a, b, t) ((a) + ((b) - (a)) * (t))
#define PF_CUBIC(a, b, c, d, t)                                                                    \
    ((b) + (t) * ((c) - (a) +                                                                      \
                  (t) * (((a) - (b)) * 2 + ((c) - (d)) - (t) * (((a) - (b)) + ((c) - (d))))))
