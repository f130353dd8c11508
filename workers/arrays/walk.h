/* Visits the elements of a strided box, in memory or in a file, as lines along its last axis.
 *
 * The box is cut into tiles that fit a core's cache. A tile is long in the order of the stored
 * bytes, so that a file is read in few large pieces; if that is not the order of the result, it is
 * also wide enough to fill whole cache lines there. Threads share a box by taking different tiles.
 */
#pragma once

#include "workers/arrays/storage.h"

enum { PF_TILE_BYTES = 256 << 10 };

/* A place in three spaces at once, or a step in them. */
typedef struct pf_spot {
    int64_t from; /* bytes, in the array */
    int64_t to;   /* elements, in the result */
    int64_t cell; /* among the statistics that scale the array */
} pf_spot;

typedef struct pf_box_axis {
    int64_t length;
    pf_spot step;
} pf_box_axis;

/* The last axis is the result's fastest. */
typedef struct pf_box {
    size_t element_size;
    int ndim;
    pf_box_axis axes[PINFEED_MAX_DIMS];
} pf_box;

/* Drops axes of length 1 and joins those that continue one another, but leaves at least one. */
void pf_box_simplify(pf_box *box);

/* Puts the axes in the order of the stored bytes, for a walk whose result has no order. */
void pf_box_sort(pf_box *box);

typedef struct pf_tiling {
    pf_box box;
    int order[PINFEED_MAX_DIMS];       /* the axes, from the shortest stored step to the longest */
    int64_t extent[PINFEED_MAX_DIMS];  /* of a whole tile */
    int64_t in_tile[PINFEED_MAX_DIMS]; /* the steps within a tile that was read from a file */
    int joined;                        /* so many axes of `order` are read in one piece */
    int64_t count;                     /* of tiles */
} pf_tiling;

void pf_tiling_plan(pf_tiling *tiling, pf_box box, bool in_file);

typedef struct pf_line {
    const uint8_t *data;
    int64_t length;
    pf_spot step;
    int64_t to, cell; /* of the first element */
    int64_t onward;   /* a hint: how far `to` moves from one line to the next */
} pf_line;

typedef struct pf_box_walk {
    const pf_tiling *tiling;
    const pf_storage *bytes;
    int64_t origin;    /* of the box in the bytes */
    int slice, slices; /* which share of the tiles to visit */
    uint8_t *tile;     /* PF_TILE_BYTES, for a file */
    void (*visit)(void *context, const pf_line *line);
    void *context;
} pf_box_walk;

bool pf_box_walk_run(const pf_box_walk *walk, pinfeed_error *err);

/* Where share number `slice` of `total` things begins. */
static inline int64_t pf_share(int64_t total, int slice, int slices)
{
    return total / slices * slice + total % slices * slice / slices;
}
