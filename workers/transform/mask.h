/* A mask's way through its image's draw: the same geometry, by nearest sampling, and nothing else.
 * The result does not depend on whether the image was shrunk on load. */
#pragma once

#include "workers/transform/recipe.h"

/* Whole and upright, so of the size that the draw was made for. Strides are in bytes and may be
 * negative or swapped: turning a mask upright needs no copy. */
typedef struct pf_mask {
    const uint8_t *data; /* the top left value; no padding is needed */
    bool wide;           /* values are u16 in the host's byte order, not u8 */
    ptrdiff_t row_stride, pixel_stride;
    const int32_t *classes; /* what each value that occurs becomes; NULL keeps them */
} pf_mask;

typedef struct pf_mask_output {
    void *data;          /* dense, of the draw's size, and aligned to its element */
    pinfeed_dtype dtype; /* u8, i32 or i64; the caller sees to it that everything fits */
    int64_t fill;        /* where the output shows none of the image; it is not mapped */
} pf_mask_output;

/* A few bytes for each row and column of each stage, and none for pixels. */
size_t pf_mask_scratch(const pf_draw *draw);

/* The mask is not read if the draw's region is empty. */
void pf_mask_apply(const pf_draw *draw, const pf_mask *mask, pf_arena scratch,
                   const pf_mask_output *out);
