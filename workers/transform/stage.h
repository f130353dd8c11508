/* What drawing leaves of a recipe. A stage is an operation that makes new pixels. Crops and flips
 * make none: they only change the view of the stage before them, or of the source. */
#pragma once

#include "workers/base/image.h"
#include "workers/transform/ops/warp.h"
#include "workers/transform/steps/colour.h"

/* A part of an image, flipped after it is cut out. */
typedef struct pf_view {
    pf_rect rect;
    bool flip_x, flip_y;
} pf_view;

typedef enum pf_border {
    PF_BORDER_CONSTANT,
    PF_BORDER_EDGE,
    PF_BORDER_REFLECT,
    PF_BORDER_SYMMETRIC
} pf_border;

/* Extends the input without end; the view may reach outside it. */
typedef struct pf_pad {
    pf_border border;
    float fill[3]; /* in levels, or in the output's units if the stage works on floats */
} pf_pad;

typedef enum pf_filter {
    /* Pillow's; torch has the first two as well */
    PF_BILINEAR,
    PF_BICUBIC,
    PF_NEAREST,
    /* torch's own, none of them antialiased */
    PF_TORCH_BILINEAR,
    PF_TORCH_BICUBIC,
    PF_TORCH_NEAREST,
    PF_TORCH_NEAREST_EXACT,
    /* Pillow's other antialiasing ones */
    PF_LANCZOS,
    PF_BOX,
    PF_HAMMING
} pf_filter;

/* Output pixel i covers the input from start + i * scale to start + (i + 1) * scale. After
 * shrinking on load, the box covers only a share of the first and the last input pixel. */
typedef struct pf_scaling {
    double start, end, scale;
} pf_scaling;

typedef struct pf_resample {
    pf_filter filter;
    pf_scaling x, y;
    bool down_first; /* pixels are rounded and clamped between the passes, so their order shows */
} pf_resample;

/* Channel c of the box becomes value[c], plus spread[c] times normal noise if it is `noisy`. */
typedef struct pf_erase {
    pf_rect box;
    bool noisy, coloured;      /* the second: each channel's value is itself normal noise */
    float value[3], spread[3]; /* in the units of a pf_pad's fill */
    uint64_t key;
} pf_erase;

/* A caller's own transform. It points into the recipe. */
typedef struct pf_callout {
    const struct pf_recipe_step *step;
    uint64_t key;
} pf_callout;

/* AugMix. Its chains of operations would not fit a stage, so they are drawn again from the key. */
typedef struct pf_chains {
    const struct pf_recipe_step *step;
    const struct pf_chain_shape *shape; /* in the step's arguments */
    bool (*draw_link)(const struct pf_recipe_step *step, pf_random *random, struct pf_draw *draw,
                      pinfeed_error *err);
    uint64_t key;
} pf_chains;

typedef struct pf_stage {
    const struct pf_operation *operation;
    const struct pf_recipe_step *step; /* that added it */
    bool floats;                       /* it comes after ToTensor, or its draw is all floats */
    uint8_t in_channels, channels;
    int in_width, in_height; /* of its whole input, */
    pf_rect in;              /* of which it is given only the part that its view depends on */
    pf_view view;            /* of its whole output, of which it makes only this */
    union {
        pf_pad pad;
        pf_resample resample;
        pf_erase erase;
        pf_callout callout;
        pf_colour colour;
        pf_warp warp;
        pf_chains chains;
    };
} pf_stage;
