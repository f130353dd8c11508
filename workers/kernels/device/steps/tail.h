/* What the device is told of each row: the last stages of its draw, and how it is mixed. None of it
 * holds a pointer. It compiles as C and as CUDA. */
#pragma once

#include "pinfeed.h"
#include "workers/kernels/colour.h"
#include "workers/kernels/pixel_math.h"
#include "workers/kernels/warp.h"

enum { PF_TAIL_ADJUSTMENTS = 7, PF_TAIL_BLUR_RADIUS = 23 };

typedef struct pf_delivered_form {
    pf_pixel_map map;
    int width, height, channels;
    pinfeed_dtype dtype;
    pinfeed_layout layout;
} pf_delivered_form;

typedef enum pf_level_change {
    PF_CHANGE_BRIGHTNESS,
    PF_CHANGE_SATURATION,
    PF_CHANGE_HUE,
    PF_CHANGE_GRAY,
    PF_CHANGE_POSTERIZE,
    PF_CHANGE_SOLARIZE,
    PF_CHANGE_SOLARIZE_ADD,
    /* From here on they measure the image first. */
    PF_CHANGE_CONTRAST,
    PF_CHANGE_AUTOCONTRAST,
    PF_CHANGE_EQUALIZE,
} pf_level_change;

typedef struct pf_tail_adjustment {
    pf_level_change change;
    float amount;
} pf_tail_adjustment;

typedef struct pf_tail_taps {
    int16_t radius, weights[PF_TAIL_BLUR_RADIUS + 1];
} pf_tail_taps;

typedef struct pf_tail_warp {
    pf_point origin, across, down; /* the view's grid, in the image that the stage is given */
    int taps;
    /* These know only whole images. They have the last word on a pixel at the border, and all of it
     * for a perspective, which has no grid. */
    int whole_width, whole_height;
    double matrix[2][3], depth[2];
} pf_tail_warp;

typedef struct pf_tail_erasure {
    pf_rect box;
    float value[3], spread[3];
    uint64_t key;
    bool noisy;
} pf_tail_erasure;

typedef enum pf_tail_kind {
    PF_TAIL_COPY, /* with the fill outside the image and inside the hole */
    PF_TAIL_ADJUST,
    PF_TAIL_SHARPEN,
    PF_TAIL_BLUR,
    PF_TAIL_BOX_BLUR,
    PF_TAIL_WARP,
    PF_TAIL_PERSPECTIVE,
} pf_tail_kind;

/* Turns one packed u8 image into another, of the view's size. */
typedef struct pf_tail_stage {
    pf_tail_kind kind;
    int width, height; /* of the image that it is given */
    pf_rect view;      /* from that image's corner; a warp's is in its whole output */
    bool flip_x, flip_y;
    uint8_t fill[3];
    union {
        pf_rect hole;
        struct {
            int count;
            pf_tail_adjustment list[PF_TAIL_ADJUSTMENTS];
        } adjust;
        float sharpness;
        struct {
            pf_tail_taps across, down;
        } blur;
        pf_box_taps box;
        pf_tail_warp warp;
    };
} pf_tail_stage;

/* Its stages follow it in memory, and its erasures follow them. */
typedef struct pf_tail {
    int32_t stage_count, erasure_count;
} pf_tail;

PF_SHARED_INLINE const pf_tail_stage *pf_tail_stages(const pf_tail *tail)
{
    return (const pf_tail_stage *)(const void *)(tail + 1);
}

PF_SHARED_INLINE const pf_tail_erasure *pf_tail_erasures(const pf_tail *tail)
{
    return (const pf_tail_erasure *)(const void *)(pf_tail_stages(tail) + tail->stage_count);
}

/* A row takes the box from its partner, or else blends with it. All zeros leave it alone. */
typedef struct pf_row_mix {
    int32_t partner;
    bool blends;
    float own, other;
    pf_rect box;
} pf_row_mix;

PF_SHARED_INLINE bool pf_rect_holds(pf_rect rect, int x, int y)
{
    return x >= rect.x && x < rect.x + rect.width && y >= rect.y && y < rect.y + rect.height;
}
