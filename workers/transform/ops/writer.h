/* The end of every stage: rows of u8 or of floats go in, and a dense image of any type and layout
 * comes out. */
#pragma once

#include "workers/kernels/convert.h"
#include "workers/kernels/floats/floats.h"

/* A recipe's kernels, and its map as they take it. */
typedef struct pf_pixel_ops {
    pf_simd simd;
    const pf_convert_kernels *convert;
    const pf_resize_kernels *resize;
    const pf_float_kernels *floats;
    pf_run_map plane_maps[3], packed_map;
    pf_band_map band_map, no_map;
} pf_pixel_ops;

void pf_pixel_ops_init(pf_pixel_ops *ops, pf_simd simd, const pf_pixel_map *map);

enum { PF_WRITER_PIXELS = 2048 };

/* Where pixels wait between two kernels, small enough to stay in the first-level cache. */
typedef union pf_writer_scratch {
    struct {
        uint8_t planes[3 * PF_WRITER_PIXELS], packed[3 * PF_WRITER_PIXELS];
    };
    struct {
        float float_planes[PF_WRITER_PIXELS], packed_floats[PF_WRITER_PIXELS];
    };
} pf_writer_scratch;

typedef struct pf_writer {
    void *data;
    int width, height;
    pinfeed_dtype dtype;
    pinfeed_layout layout;
    bool stream;
    const pf_pixel_ops *ops;
    pf_writer_scratch *scratch;
    const pf_band_map *map; /* for stages on floats: from the image's values to the output's */
} pf_writer;

/* Writes whole rows, with any strides, from row `y` down. */
void pf_write(const pf_writer *writer, int y, const pf_image *rows);

/* The input of a stage that works on floats. Only the first such stage's map changes any value. */
typedef struct pf_float_input {
    pf_image image;
    const pf_band_map *map;
    const pf_float_kernels *kernels;
} pf_float_input;

/* Copies out each channel of row `y`. */
static inline void pf_read_floats(const pf_float_input *in, int y, pf_float_rows to)
{
    pf_image row = in->image;
    row.data += y * row.row_stride;
    in->kernels->load(to, &row, in->map);
}

/* Writes row `y` from its channels, which only need casting. */
void pf_write_floats(const pf_writer *writer, int y, pf_float_rows row, int channels);

/* Reads and writes the whole image. */
void pf_copy_floats(const pf_writer *writer, const pf_float_input *in);
