/* Recipes: parsed once, drawn for each image from its size alone, then applied to its pixels.
 * A recipe never changes once made, so threads share it. */
#pragma once

#include "workers/base/arena.h"
#include "workers/base/error.h"
#include "workers/base/image.h"
#include "workers/base/simd.h"
#include "workers/kernels/convert.h"
#include "workers/transform/depth.h"
#include "workers/transform/moves.h"
#include "workers/transform/stage.h"

enum {
    PF_MAX_RECIPE_BYTES = 1 << 16,
    PF_MAX_STAGES = 64,                   /* for one image; a draw has room for them all */
    PF_MAX_MOVES = 2 * PF_MAX_STAGES + 2, /* a warp takes back those of its parts */
    PF_MAX_MADE_PIXELS = 1 << 28,         /* in any image that a recipe makes */
};

typedef struct pf_recipe pf_recipe;

typedef struct pf_recipe_options {
    int channels;        /* of the input. Grey that should be RGB is converted first, and so is
                            8-bit RGB that should be grey. */
    pinfeed_dtype dtype; /* default: u8, or f32 if the recipe has ToTensor or Normalize */
    pinfeed_layout layout;
    pf_simd simd;
    const pinfeed_custom_transform *customs; /* as the caller gave them, each with its own size */
    int custom_count;
    int max_bytes;                /* of the text; default PF_MAX_RECIPE_BYTES */
    const pinfeed_bucket *bucket; /* for the step Bucket(), or NULL */
    pf_range range;               /* the stored values that become 0 and 1, or zeros */
    bool deep;                    /* the images are known to be */
    pinfeed_dtype usual_dtype;    /* in place of u8 as the default, unless ToDtype names that */
} pf_recipe_options;

/* NULL or blank `text` is the empty recipe. Float output is scaled to 0..1 with or without
 * ToTensor. Errors are PINFEED_ERROR_USAGE, and give the column. */
pf_recipe *pf_recipe_parse(const char *text, const pf_recipe_options *options, pinfeed_error *err);
void pf_recipe_free(pf_recipe *recipe);

/* Whether the text is NULL, or has no step. */
bool pf_recipe_is_blank(const char *text);

/* Of the output. */
pinfeed_dtype pf_recipe_dtype(const pf_recipe *recipe);
int pf_recipe_channels(const pf_recipe *recipe);

/* Of what the recipe does, however it was spelled. The options play no part. */
uint64_t pf_recipe_digest(const pf_recipe *recipe);

/* True, with the size, if every image comes out at that size whatever its own. */
bool pf_recipe_fixed_size(const pf_recipe *recipe, int *width, int *height);

/* Whether any step may crop, flip, pad, resize or warp. */
bool pf_recipe_moves_pixels(const pf_recipe *recipe);

/* What some step of a recipe may do, which matters beyond the image. */
typedef enum pf_trait {
    PF_REPEATS_SCENE = 1,  /* as reflecting and AugMix do, so that an object may show twice */
    PF_IN_PERSPECTIVE = 2, /* so that its geometry has no matrix */
    PF_NEEDS_BOXES = 4,    /* in its pf_subject */
    PF_FILLS_BUCKET = 8
} pf_trait;

bool pf_recipe_has(const pf_recipe *recipe, pf_trait trait);

#define PF_NO_MAP ((pf_pixel_map){.scale = {1, 1, 1}})

/* From u8 levels to the output's values; PF_NO_MAP if those are u8 too. */
pf_pixel_map pf_recipe_map(const pf_recipe *recipe);

/* True if the recipe's last act is to make floats by that map, and no step needs them.
 * pf_recipe_apply can then stop short of it, and leave it to a GPU. */
bool pf_recipe_ends_in_map(const pf_recipe *recipe);

/* All that a draw knows of its image. */
typedef struct pf_subject {
    int width, height;
    int max_shrink; /* it can be decoded at up to 1/max_shrink; 1 for exact pixels */

    pf_depth depth;

    int box_count;
    pf_box (*box_at)(const void *boxes, int number);
    const void *boxes;
} pf_subject;

/* One image's random choices, and what follows from them. Plain data. */
typedef struct pf_draw {
    int width, height, channels; /* of the output */
    int shrink;                  /* decode the image at 1/shrink of its size, */
    pf_rect region; /* and only this part of that; empty if the output is all padding */
    pinfeed_geometry geometry;

    pf_depth depth;
    bool all_floats;

    /* The work: flip the region as `source` says, then run the stages. */
    pf_view source;
    int stage_count;
    pf_stage stages[PF_MAX_STAGES];

    const pf_subject *subject; /* only while the steps draw */
    int move_count;
    pf_move moves[PF_MAX_MOVES];
} pf_draw;

/* Fails with PINFEED_ERROR_DATA where torchvision would, as for a RandomCrop larger than the image.
 */
bool pf_recipe_draw_for(const pf_recipe *recipe, uint64_t key, const pf_subject *subject,
                        pf_draw *draw, pinfeed_error *err);

/* The same for an image of which no more is known. */
bool pf_recipe_draw(const pf_recipe *recipe, uint64_t key, int width, int height, int max_shrink,
                    pf_draw *draw, pinfeed_error *err);

/* Whether pf_recipe_apply is faster on planes than on packed pixels. */
bool pf_draw_prefers_planes(const pf_draw *draw);

/* The scratch that pf_recipe_apply needs for this draw, whatever the pixels' strides. */
size_t pf_recipe_scratch(const pf_recipe *recipe, const pf_draw *draw);

typedef struct pf_destination {
    void *data;      /* one dense sample, aligned to its element; nothing outside it is written */
    bool before_map; /* write u8 in NHWC, and leave the final map and the layout undone */
    bool cold;       /* too large for the caches to keep: stores may bypass them, and are fenced */
    bool unfenced;   /* the caller will call pf_store_fence, once for a run of samples */
} pf_destination;

/* `pixels` is the draw's region; it needs no padding. Only a caller's own transform can make this
 * fail, with PINFEED_ERROR_CALLBACK. */
bool pf_recipe_apply(const pf_recipe *recipe, const pf_draw *draw, const pf_image *pixels,
                     pf_arena scratch, const pf_destination *out, pinfeed_error *err);
