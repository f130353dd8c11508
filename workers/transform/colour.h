/* Transforms that change colours and move no pixel. */
#pragma once

typedef struct pf_colour {
    int unused;
} pf_colour;

/* Ends with NULL. */
extern const struct pf_transform *const pf_colour_transforms[];
