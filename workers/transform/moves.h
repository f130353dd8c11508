/* How boxes and points follow a draw. They go through its moves one by one, as in torchvision v2,
 * so a box that a crop has cut stays cut when the image is padded or turned. */
#pragma once

#include <stdbool.h>

#include "workers/transform/matrix.h"

struct pf_draw;

/* In pixels, from the corner of the first one. */
typedef struct pf_box {
    double x0, y0, x1, y1;
} pf_box;

static inline bool pf_box_has_area(pf_box box)
{
    return box.x0 < box.x1 && box.y0 < box.y1;
}

typedef enum pf_move_kind {
    PF_MOVE_MAP,
    PF_MOVE_FLIP,    /* a map under which points, unlike boxes, are the numbers of pixels */
    PF_MOVE_CENTRES, /* a crop that also zeroes the boxes whose centres it leaves out */
    PF_MOVE_SANITIZE /* removes small boxes */
} pf_move_kind;

typedef struct pf_move {
    pf_move_kind kind;
    int width, height; /* of the image after it */
    union {
        double map[3][3]; /* from the image before it, in homogeneous coordinates */
        struct {
            double size, area;
        } least;
    };
} pf_move;

/* Adds a move, whose size is the draw's now, and brings the draw's geometry up to date. */
void pf_draw_move(struct pf_draw *draw, pf_move move);

/* The same for one that scales and then shifts each axis. It is the quicker, as tiny images show.
 */
void pf_draw_move_axes(struct pf_draw *draw, pf_move_kind kind, pf_vector scale, pf_vector shift);

/* The move of a warp that looks up each output pixel by `matrix` and `depth`, as a pf_warp does. */
pf_move pf_move_of_warp(const pf_matrix *matrix, pf_vector depth);

/* From the source to the draw's image. False if a step has removed the box. */
bool pf_move_box(const struct pf_draw *draw, pf_box *box);

/* The same. False if the point has been off the image, after which it is still moved. */
bool pf_move_point(const struct pf_draw *draw, pf_vector *point);
