/* Transforms that turn, shear and shift an image. */
#pragma once

typedef struct pf_warp {
    int unused;
} pf_warp;

/* Ends with NULL. */
extern const struct pf_transform *const pf_warp_transforms[];
