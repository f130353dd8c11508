/* A mask's way through its image's draw: the same geometry, by nearest sampling, and nothing else.
 * The result does not depend on whether the image was shrunk on load. */
#pragma once

#include <string.h>

#include "workers/transform/recipe.h"

/* Whole and upright, so of the size that the draw was made for. Strides are in bytes and may be
 * negative or swapped: turning a mask upright needs no copy. */
typedef struct pf_mask {
    const uint8_t *data; /* the top left value; no padding is needed */
    int value_size;      /* 1, 2, 4 or 8 bytes, in the host's order */
    ptrdiff_t row_stride, pixel_stride;
    const int32_t *classes; /* what each value that occurs becomes; NULL keeps them */
} pf_mask;

/* The bits at that offset, as a class if the mask has a table. */
static inline int64_t pf_mask_value(const pf_mask *mask, ptrdiff_t offset)
{
    const uint8_t *at = mask->data + offset;
    int64_t stored = *at; /* the platforms are little-endian */
    if (mask->value_size == sizeof(uint16_t))
        memcpy(&stored, at, sizeof(uint16_t));
    else if (mask->value_size == sizeof(uint32_t))
        memcpy(&stored, at, sizeof(uint32_t));
    else if (mask->value_size == sizeof(uint64_t))
        memcpy(&stored, at, sizeof(uint64_t));
    return mask->classes ? mask->classes[stored] : stored;
}

typedef struct pf_mask_output {
    uint8_t *data;  /* of the draw's size, and aligned to its values */
    int value_size; /* the caller sees to it that everything fits */
    int step;       /* values from one pixel to the next; there are no other gaps */
    int64_t fill;   /* where the output shows none of the image; it is not mapped */
} pf_mask_output;

/* Whether the draw may leave parts of the output that show none of the image. */
bool pf_mask_needs_fill(const pf_draw *draw);

/* Whether that is so for any of many draws for an image of this size. */
bool pf_recipe_may_fill(const pf_recipe *recipe, int width, int height);

/* A few bytes for each row and column of each stage, and none for pixels. */
size_t pf_mask_scratch(const pf_draw *draw);

/* The mask is not read if the draw's region is empty. */
void pf_mask_apply(const pf_draw *draw, const pf_mask *mask, pf_arena scratch,
                   const pf_mask_output *out);
