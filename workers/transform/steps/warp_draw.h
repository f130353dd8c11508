/* What the transforms that warp have in common. */
#pragma once

#include "workers/transform/matrix.h"
#include "workers/transform/transform.h"

typedef struct pf_sampling {
    double fill[3];
    int taps; /* as in pf_warp_line, or 0 for timm's coin between bilinear and bicubic */
} pf_sampling;

/* Reads those two parameters. `mode` is the default, and random is taken only where it is that. */
bool pf_read_sampling(const pf_call *call, int interpolation, pf_interpolation mode, int fill,
                      pf_flow *flow, pf_sampling *sampling);

/* Fails if the image is more than a warp's kernels can reach. */
bool pf_check_warp_input(const pf_draw *draw, pinfeed_error *err);

/* Takes `rect` from the image, with the fill around it. */
void pf_draw_shift(pf_draw *draw, const pf_recipe_step *step, const pf_sampling *sampling,
                   pf_rect rect);

/* Warps the image to one of this size. That takes two stages if the matrix only scales and shifts,
 * but not by whole pixels, and otherwise at most one. */
bool pf_draw_warp(pf_draw *draw, const pf_recipe_step *step, const pf_sampling *sampling,
                  const pf_matrix *matrix, int width, int height, pinfeed_error *err);

extern const pf_transform pf_random_rotation, pf_random_affine, pf_random_perspective,
    pf_rand_augment, pf_trivial_augment_wide, pf_auto_augment, pf_aug_mix;
