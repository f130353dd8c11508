/* How a mask lies over its image, when either may carry an EXIF orientation. */
#pragma once

#include "workers/codec/mask/file.h"

typedef struct pf_masked_image {
    int width, height; /* upright */
    int orientation;
    bool upright_mask, stored_mask; /* the user has said which way its mask was drawn */
} pf_masked_image;

/* The orientation that makes the mask upright. 0 if it does not then have the image's size, or if
 * there is no telling. A probed mask will do. */
int pf_mask_orientation(const pf_mask_plane *mask, pf_masked_image image, pinfeed_error *err);
