/* Between an image as it is stored and as it is seen, by EXIF's orientations 1 to 8. */
#pragma once

#include "workers/codec/codec.h"

bool pf_orientation_transposes(int orientation);

/* The most that a stored image may shrink. Shrinking leaves a partial pixel at the far end of a
 * side that it does not divide; a mirror would move that to the front, and shift all the others. */
int pf_upright_max_shrink(const pf_header *stored);

/* Where an upright region lies in the stored image, whose sides are given. */
pf_rect pf_stored_region(pf_rect upright, int orientation, int width, int height);

/* The same pixels, seen upright through their strides. */
pf_image pf_upright_view(pf_image stored, int orientation);

/* The memory that pf_upright_copy needs for an upright image of this size. */
size_t pf_upright_size(pf_rect region, int channels, pinfeed_dtype dtype);

/* Turns packed, padded pixels upright, and between grey, RGB and RGBA, in one pass. An alpha that
 * they lack is `opaque`. */
pf_image pf_upright_copy(pf_image stored, int orientation, int channels, double opaque,
                         uint8_t *memory);
