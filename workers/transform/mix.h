/* MixUp and CutMix. Each image of a batch takes in some of the one before it, and the first some
 * of the last. */
#pragma once

#include "workers/transform/transform.h"

/* One batch's random choices. */
typedef struct pf_mix_draw {
    pf_mixing kind;
    double weight; /* of each image itself; the other one has the rest */
    pf_rect box;   /* what CutMix takes from the other */
} pf_mix_draw;

/* Dense images, side by side in one or more places. */
typedef struct pf_mix_batch {
    int width, height, channels;
    pinfeed_dtype dtype;
    pinfeed_layout layout;
    int part_count;
    struct {
        uint8_t *data;
        int64_t count; /* may be 0 */
    } parts[PINFEED_MAX_DEVICES];
} pf_mix_batch;

bool pf_recipe_mixes(const pf_recipe *recipe);

/* The recipe's num_classes, or 0. */
int pf_recipe_mix_classes(const pf_recipe *recipe);

pf_mix_draw pf_recipe_draw_mix(const pf_recipe *recipe, uint64_t key, int width, int height);

/* In place, and in one pass. */
void pf_mix_images(const pf_mix_draw *draw, const pf_mix_batch *batch, pf_simd simd);

/* For the parser: whether the steps of a group that mixes go together. */
bool pf_check_mixes(const pf_call *group, const pf_recipe_step *steps, int count);
