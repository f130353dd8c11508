/* How a mask lies over its image, when either may carry an EXIF orientation. */
#pragma once

#include "workers/codec/mask/file.h"

typedef struct pf_masked_image {
    int width, height; /* upright */
    int orientation;
    bool upright_mask; /* its mask was drawn on it as EXIF turns it */
} pf_masked_image;

/* The orientation that makes the mask upright. */
int pf_mask_orientation(const pf_mask_plane *mask, pf_masked_image image);

/* Fails unless they have the same size once both are upright. A probed mask will do. */
bool pf_mask_fits(const pf_mask_plane *mask, pf_masked_image image, pinfeed_error *err);
