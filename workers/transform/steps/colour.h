/* Transforms that change colours and move no pixel. They work on u8 levels, as Pillow does. */
#pragma once

#include "workers/kernels/colour.h"
#include "workers/transform/parse/call.h"

struct pf_draw;
struct pf_flow;
struct pf_recipe_step;

/* Each says what its amount is, if it has one. */
typedef enum pf_colour_kind {
    PF_BRIGHTNESS, /* a factor, 0 or more, that changes nothing at 1 */
    PF_CONTRAST,   /* the same */
    PF_SATURATION, /* the same */
    PF_HUE,        /* a share of the circle, from -0.5 to 0.5 */
    PF_SHARPNESS,  /* a factor */
    PF_POSTERIZE,  /* the bits to keep, from 0 to 8 */
    PF_SOLARIZE,   /* the level from which to invert, from 0 to 256 */
    PF_AUTOCONTRAST,
    PF_EQUALIZE,
    PF_INVERT,
    PF_GRAY,         /* the channels stay, and become equal */
    PF_SOLARIZE_ADD, /* what the levels under 128 gain, from 0 to 128 */
    PF_SWAP,         /* of two channels: the one of the three that stays */
} pf_colour_kind;

/* For a transform's `read`: notes that the step needs 8-bit grey or RGB, and fails, with the
 * remedy, if ToTensor has been. */
bool pf_check_levels(const pf_call *call, const struct pf_flow *flow);

/* Adds at most one stage. So do up to PF_MAX_ADJUSTMENTS calls in a row without PF_SHARPNESS. */
void pf_draw_colour(struct pf_draw *draw, const struct pf_recipe_step *step, pf_colour_kind kind,
                    double amount);

/* Ends with NULL. */
extern const struct pf_transform *const pf_colour_transforms[];

/* ---- What their stages hold ---- */

enum { PF_MAX_ADJUSTMENTS = 7 };

typedef struct pf_adjustment {
    pf_colour_kind kind;
    float amount;
} pf_adjustment;

typedef union pf_colour {
    struct {
        int count;
        pf_adjustment list[PF_MAX_ADJUSTMENTS];
    } adjust;
    struct {
        int radius_x, radius_y;
        double amount; /* a blur's sigma, or the factor of sharpness */
    } filter;
    pf_box_taps box;
} pf_colour;
