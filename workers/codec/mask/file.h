/* Decoding a mask: a file whose pixels are numbers. The whole of it is decoded and checked, so that
 * whether it is bad does not depend on the crop. As in codec.h, messages give only the cause. */
#pragma once

#include "workers/codec/codec.h"
#include "workers/codec/mask/map.h"

/* A decoded mask, as stored. Every value in it has a class, and that class fits the type. */
typedef struct pf_mask_plane {
    pf_image values;        /* one channel: of u8, or of u16 if its pixel_stride is 2 */
    const int32_t *classes; /* of each value, in the map; NULL if they are the values themselves */
    int orientation;        /* the file's own */
    bool damaged;           /* as in pf_decode_job */
} pf_mask_plane;

typedef struct pf_mask_job {
    pf_bytes file;
    const pf_mask_map *map; /* or NULL */
    pinfeed_dtype dtype;    /* that the classes must fit: u8, or one that holds any */

    /* Set by the probe */
    pf_mask_plane plane; /* its size and orientation at first, and the rest once it is decoded */
    pf_decode_job pixels;
} pf_mask_job;

bool pf_mask_probe(pf_mask_job *job, const pf_probe_options *options, pinfeed_error *err);
size_t pf_mask_decode_scratch(const pf_mask_job *job);

/* The plane points into `scratch`. */
bool pf_mask_decode(pf_mask_job *job, pf_arena scratch, pf_simd simd, pinfeed_error *err);
