/* The operations that the policies of torchvision and timm pick among. */
#pragma once

#include "workers/transform/steps/warp_draw.h"

/* Draws depend on this order. The amounts from brightness on are those of pf_colour_kind. */
typedef enum pf_augment {
    PF_AUGMENT_IDENTITY,
    PF_AUGMENT_SHEAR_X, /* by a slope, about the top left corner */
    PF_AUGMENT_SHEAR_Y,
    PF_AUGMENT_TRANSLATE_X, /* by pixels, to the left or up */
    PF_AUGMENT_TRANSLATE_Y,
    PF_AUGMENT_ROTATE, /* by degrees, about the middle */
    PF_AUGMENT_BRIGHTNESS,
    PF_AUGMENT_COLOR,
    PF_AUGMENT_CONTRAST,
    PF_AUGMENT_SHARPNESS,
    PF_AUGMENT_POSTERIZE,
    PF_AUGMENT_SOLARIZE,
    PF_AUGMENT_AUTO_CONTRAST,
    PF_AUGMENT_EQUALIZE,
    PF_AUGMENT_INVERT,
    PF_AUGMENT_SOLARIZE_ADD,
    PF_AUGMENT_DESATURATE, /* as color */
    PF_AUGMENT_BLUR,       /* Pillow's, by its radius */
} pf_augment;

/* For an operation up to rotate. */
pf_matrix pf_augment_matrix(const pf_draw *draw, pf_augment operation, double amount);

/* Adds one stage at most, or two for a shift by nearest that is not of whole pixels. */
bool pf_draw_augment(pf_draw *draw, const pf_recipe_step *step, const pf_sampling *sampling,
                     pf_augment operation, double amount, pinfeed_error *err);

/* AutoAugment does one of a policy's pairs. */
typedef struct pf_learned_step {
    pf_augment operation;
    float chance;
    int level;
} pf_learned_step;

typedef enum pf_learned_name {
    PF_LEARNED_IMAGENET,
    PF_LEARNED_CIFAR10,
    PF_LEARNED_SVHN,
    PF_LEARNED_EFFICIENTNET,
    PF_LEARNED_POLICIES
} pf_learned_name;

enum { PF_LEARNED_PAIRS = 25 };

extern const pf_learned_step pf_learned_policies[PF_LEARNED_POLICIES][PF_LEARNED_PAIRS][2];

extern const pf_transform pf_timm_rand_augment, pf_timm_auto_augment, pf_timm_aug_mix;
