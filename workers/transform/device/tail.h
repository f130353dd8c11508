/* Cuts a draw in two. Its head ends in a u8 image, which the host or the device's decoder makes.
 * Its tail is the rest, which the device does. An operation that the device lacks stays in the
 * head, with all that comes before it. */
#pragma once

#include "workers/kernels/device/steps/tail.h"
#include "workers/transform/mix.h"

/* What holds for every draw of a recipe. */
typedef struct pf_tail_plan {
    pf_delivered_form form;
    int level_stages; /* the most that a tail has on u8; with 0 the device needs no scratch */
    int erasures;     /* the most that it has on floats */
    size_t bytes;     /* of a pf_tail with room for them all: a multiple of 8 */

    /* The name of the first step that is no crop, resize or flip and yet stays in the head, or
     * NULL. A row on which it acts cannot be decoded by the device. */
    const char *host_step;
} pf_tail_plan;

/* For images that all come out at this size. With `levels`, tails take the colour and geometric
 * operations too. Gives NULL, or the name of a step on floats that the device lacks; the host must
 * then do the whole recipe. Names last as long as the recipe. */
const char *pf_plan_tails(const pf_recipe *recipe, int width, int height, bool levels,
                          pf_tail_plan *plan);

/* Moves the draw's last stages to `tail`, which has plan->bytes. What is left of the draw is its
 * head, for pf_recipe_apply with `before_map`. The head's sides may be shorter than the output's.
 * The region and the geometry do not change. A mask needs the whole draw, so make it first. */
void pf_cut_tail(const pf_tail_plan *plan, pf_draw *draw, pf_tail *tail);

/* `partner` is a row on the same device, counted without those that were skipped. */
pf_row_mix pf_row_mix_of(const pf_mix_draw *draw, int64_t partner);
