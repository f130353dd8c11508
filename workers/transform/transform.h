/* What a transform is made of. To add one, define a pf_transform and list it in catalog.c. If it
 * makes pixels in a new way, it also brings a pf_operation for the stages that it adds. */
#pragma once

#include "workers/base/random.h"
#include "workers/transform/operation.h"
#include "workers/transform/parse/call.h"
#include "workers/transform/recipe.h"

/* No side is ever longer, so a few sides and margins add up without overflow. */
enum { PF_MAX_SIDE = 1 << 28 };

/* Channel c's value v becomes v * scale[c] + bias[c]. */
typedef struct pf_affine {
    double scale[PF_MAX_CHANNELS], bias[PF_MAX_CHANNELS];
} pf_affine;

/* What may be done to a batch. The later in this list, the more it asks of the images' type. */
typedef enum pf_mixing { PF_MIX_NONE, PF_MIX_CUT, PF_MIX_BLEND } pf_mixing;

/* What is true of every image at some point of a recipe. */
typedef struct pf_flow {
    int channels;
    int stages; /* the most that a draw has so far; a step counts as one unless it adds more */
    int width, height;   /* 0 if they depend on the image */
    bool tensor;         /* ToTensor or Normalize has been */
    bool u8_tensor;      /* ToImage or PILToTensor has been, and no ToPILImage since */
    bool floats;         /* a stage may have been added since */
    bool deep;           /* the images may be, so a fill may be any stored value */
    bool narrowed;       /* ToDtype has made them u8, */
    bool unscaled;       /* or floats without scaling */
    pf_affine map;       /* from u8 levels to the values here, once `tensor` is set */
    pinfeed_dtype dtype; /* the one that ToDtype named, if any */
    pf_mixing mixing;
    unsigned traits;              /* the pf_trait bits of the steps so far */
    const pinfeed_bucket *bucket; /* the options' */
} pf_flow;

typedef struct pf_recipe_step {
    const struct pf_transform *transform;
    void *arguments;
    pf_flow before;
    /* Normalize commutes with every stage, so the whole map is applied at once. A step that brings
     * values of its own must give them this part of it, which follows the step. */
    pf_affine later;
    double fill[PF_MAX_CHANNELS]; /* as pf_read_fill found it, for a stage that works on floats */
    bool needs_levels;
} pf_recipe_step;

typedef struct pf_transform {
    const char *name;
    const char *parameters[PF_MAX_PARAMETERS + 1]; /* in torchvision's order */
    size_t arguments_size; /* 0 if reading does it all: then it takes no step */

    /* Fills `arguments`, which starts as zeros, and moves the flow past the transform. The recipe's
     * digest is of those bytes, so they hold no pointer, and nothing of how they were spelled. */
    bool (*read)(const pf_call *call, void *arguments, pf_flow *flow);

    /* Acts on the draw by the functions below, and adds no more stages than the flow counted. The
     * draw's size is the image's at this point. NULL for one that acts on the batch. */
    bool (*draw)(const pf_recipe_step *step, pf_random *random, pf_draw *draw, pinfeed_error *err);

    bool moves_pixels; /* so whatever lies over the image must move too */

    /* Another library's transform of the same name, which then has `is_meant`. That is given the
     * call as matched to its own parameters, and is false for all that torchvision's accepts. */
    const struct pf_transform *namesake;
    bool (*is_meant)(const pf_call *call);
} pf_transform;

extern const pf_transform pf_center_crop, pf_random_crop, pf_padding, pf_resize,
    pf_random_resized_crop, pf_random_horizontal_flip, pf_random_vertical_flip, pf_random_erasing,
    pf_mix_up, pf_cut_mix, pf_timm_resized_crop, pf_timm_resize, pf_timm_center_crop,
    pf_timm_random_crop, pf_timm_mixup, pf_bucket;

/* ToTensor and Normalize; those that act on boxes; those that scale an image, or frame it. Each has
 * its kin, and ends with NULL. */
extern const pf_transform *const pf_tensor_transforms[], *const pf_box_transforms[],
                                                             *const pf_fitting_transforms[];

/* `rect` must be inside the image, unless the last stage pads. */
void pf_draw_crop(pf_draw *draw, pf_rect rect);
void pf_draw_flip(pf_draw *draw, bool flip_x, bool flip_y);

/* Crops, and pads first if `rect` reaches outside the image. */
void pf_draw_take(pf_draw *draw, const pf_recipe_step *step, pf_rect rect, pf_border border,
                  const double fill[3]);
void pf_draw_resize(pf_draw *draw, const pf_recipe_step *step, int width, int height,
                    pf_filter filter);

/* Adds a stage whose output shows the same scene at this size. Its union is not cleared. */
pf_stage *pf_draw_stage(pf_draw *draw, const pf_recipe_step *step, const pf_operation *operation,
                        int width, int height);

/* Says that the last stage gives this many channels. */
void pf_draw_channels(pf_draw *draw, int channels);

/* A draw's first and last act, and how it is carried out, for a stage that has draws of its own. */
void pf_draw_begin(pf_draw *draw, int width, int height, int channels);
void pf_draw_spare_canvas(pf_draw *draw);
void pf_draw_shrink(pf_draw *draw, int max_shrink);
bool pf_draw_narrow(pf_draw *draw, pinfeed_error *err);
size_t pf_stages_scratch(const pf_draw *draw);
bool pf_run_stages(const pf_draw *draw, pf_image region, const pf_writer *out, pf_arena scratch,
                   pinfeed_error *err);

/* Reads those two parameters of a resize; `antialias` may be the end of their list. `by_coin` is
 * NULL unless timm's `random` is allowed. */
bool pf_read_filter(const pf_call *call, int interpolation, int antialias, const pf_flow *flow,
                    pf_filter *filter, bool *by_coin);

/* Reads a colour for what lies outside the image. It stays as it is if absent or None. */
bool pf_read_fill(const pf_call *call, int parameter, const pf_flow *flow, double fill[3]);

/* Fails, for a step that fills and is in v2's printed form, if its fill is missing. */
bool pf_check_printed_fill(const pf_call *call, int parameter);

/* The same as a stage wants it: in levels, or after ToTensor in the output's units. */
void pf_map_fill(const pf_recipe_step *step, const double fill[3], float result[3]);

struct pf_recipe {
    pf_recipe_options options;
    pf_flow flow; /* at the end */
    uint64_t digest;
    bool all_floats;         /* whatever the image's depth */
    const char *levels_step; /* the first that needs 8-bit grey or RGB, or NULL */
    pf_pixel_map map;
    pf_pixel_ops ops;
    struct pf_custom *customs;
    int step_count;
    int image_steps; /* those after them act on the batch */
    pf_recipe_step *steps;
};

/* RandomApply and RandomChoice become branches: steps that guard the steps after them. The branches
 * of one choice roll the same number, and have ranges that do not overlap. */
typedef struct pf_branch {
    int roller;     /* the step whose key gives the number */
    int end;        /* the first step after those that it guards */
    pf_range taken; /* if the number is in this, short of its high end */
} pf_branch;

extern const pf_transform pf_branching;

/* The first step from `step` on that acts for this key, or the count of steps. */
int pf_next_step(const pf_recipe *recipe, uint64_t key, int step);
