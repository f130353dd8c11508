/* What the transforms that warp have in common. */
#pragma once

#include "workers/transform/matrix.h"
#include "workers/transform/transform.h"

typedef struct pf_sampling {
    double fill[3];
    int taps; /* as in pf_warp_line */
} pf_sampling;

/* Reads those two parameters. The defaults are nearest and 0. */
bool pf_read_sampling(const pf_call *call, int interpolation, int fill, pf_flow *flow,
                      pf_sampling *sampling);

/* Warps the image to one of this size. That takes two stages if the matrix only scales and shifts,
 * but not by whole pixels, and otherwise at most one. */
bool pf_draw_warp(pf_draw *draw, const pf_recipe_step *step, const pf_sampling *sampling,
                  const pf_matrix *matrix, int width, int height, pinfeed_error *err);

extern const pf_transform pf_random_rotation, pf_random_affine, pf_rand_augment,
    pf_trivial_augment_wide;
