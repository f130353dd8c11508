/* The end of every stage: u8 rows go in, and a dense image of any type and layout comes out. */
#pragma once

#include "workers/kernels/convert.h"
#include "workers/kernels/resize.h"

/* A recipe's kernels, and its map as they take it. */
typedef struct pf_pixel_ops {
    pf_simd simd;
    const pf_convert_kernels *convert;
    const pf_resize_kernels *resize;
    pf_run_map plane_maps[3], packed_map;
} pf_pixel_ops;

void pf_pixel_ops_init(pf_pixel_ops *ops, pf_simd simd, const pf_pixel_map *map);

enum { PF_WRITER_PIXELS = 2048 };

/* Where pixels wait between two kernels, small enough to stay in the first-level cache. */
typedef struct pf_writer_scratch {
    uint8_t planes[3 * PF_WRITER_PIXELS], packed[3 * PF_WRITER_PIXELS];
} pf_writer_scratch;

typedef struct pf_writer {
    void *data;
    int width, height;
    pinfeed_dtype dtype;
    pinfeed_layout layout;
    bool stream;
    const pf_pixel_ops *ops;
    pf_writer_scratch *scratch;
} pf_writer;

/* Writes whole rows, with any strides, from row `y` down. */
void pf_write(const pf_writer *writer, int y, const pf_image *rows);

/* Writes the whole image from dense planes of floats, which only need casting. */
void pf_write_floats(const pf_writer *writer, const float *planes, int channels);
