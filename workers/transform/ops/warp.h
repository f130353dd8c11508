/* The operations that turn, shear and scale an image, and show it in perspective. */
#pragma once

#include "workers/kernels/warp.h"
#include "workers/transform/matrix.h"

/* Where the middles of the output's pixels fall in the input. */
typedef struct pf_grid {
    pf_point origin, across, down;
} pf_grid;

typedef struct pf_warp {
    pf_matrix matrix;
    pf_grid grid;  /* the matrix, rounded */
    int taps;      /* along each axis, as in pf_warp_line */
    float fill[3]; /* in levels, or in the output's units if the stage works on floats */
    /* Only for a perspective, which has no grid: what the matrix makes of (x, y) is divided by
     * x * depth.x + y * depth.y + 1. */
    pf_vector depth;
} pf_warp;

struct pf_stage;

/* The grid of the stage's view, in the part of the input that the stage is given. A point outside
 * that part is outside the whole input too, and shows the fill. */
pf_grid pf_view_grid(const struct pf_stage *stage);

static inline pf_point pf_grid_point(const pf_grid *grid, int x, int y)
{
    return pf_point_step(pf_point_step(grid->origin, grid->down, y), grid->across, x);
}

/* Where a pixel of a perspective's view falls in the input. False if it shows the fill. */
bool pf_project(const struct pf_stage *stage, int x, int y, pf_point *at);

extern const struct pf_operation pf_warp_operation, pf_perspective_operation;

/* Ends with NULL. */
extern const struct pf_transform *const pf_warp_transforms[];
