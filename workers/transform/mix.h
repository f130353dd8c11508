/* Mixing. Under torchvision's MixUp and CutMix, each image of a batch takes in some of the one
 * before it, and the first some of the last. Under timm's Mixup, the batch is mixed with its mirror
 * image, and each row may have a draw of its own. */
#pragma once

#include "workers/transform/transform.h"

/* The random choices of one batch, or of one row. */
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

/* The share of each soft label that is spread over all classes. */
double pf_recipe_label_smoothing(const pf_recipe *recipe);

/* Whether it mixes as timm does. */
bool pf_recipe_mixes_mirrored(const pf_recipe *recipe);

/* What decides how each row of a batch is mixed. */
typedef struct pf_batch_mix {
    const pf_recipe *recipe;
    uint64_t key;
    int width, height;
    int64_t rows;
} pf_batch_mix;

/* The row that this one takes from, as that was before it was mixed. */
int64_t pf_mix_partner(const pf_batch_mix *mix, int64_t row);
pf_mix_draw pf_mix_of_row(const pf_batch_mix *mix, int64_t row);

/* In place, and in one pass. */
void pf_mix_rows(const pf_batch_mix *mix, const pf_mix_batch *batch, pf_simd simd);

/* The same two where all rows have one draw, and take from the row before. */
pf_mix_draw pf_recipe_draw_mix(const pf_recipe *recipe, uint64_t key, int width, int height);
void pf_mix_images(const pf_mix_draw *draw, const pf_mix_batch *batch, pf_simd simd);

/* For the parser: whether the steps of a group that mixes go together. */
bool pf_check_mixes(const pf_call *group, const pf_recipe_step *steps, int count);
