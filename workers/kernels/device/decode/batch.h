/* A batch of rows on a device, and the chunks in which the kernels take it. */
#pragma once

#include "workers/kernels/device/decode/row.h"

/* All of the pointers are the device's. */
typedef struct pf_wire_batch {
    const pf_wire_row *rows;
    int64_t count;
    const uint8_t *payloads; /* aligned to PF_WIRE_ALIGN */
    size_t payloads_size;
    uint8_t *images; /* gets each row's image, dense u8 in HWC, at a multiple of `stride` */
    size_t stride;
    uint8_t *doubts;     /* gets a byte for each row: 1 if the host must make its image, else 0 */
    uint8_t *scratch;    /* aligned to PF_WIRE_ALIGN; it keeps nothing between batches */
    size_t scratch_size; /* at least that of any one row */
} pf_wire_batch;

/* The kernels, in the order of their launches, with the threads in a block of each. The grid's y
 * runs over the rows. */
enum { PF_CODE_THREADS = 512, PF_SAMPLE_THREADS = 256, PF_PIXEL_THREADS = 256 };
#define PF_DECODE_KERNELS(X)                                                                       \
    X(pinfeed_read_codes, PF_CODE_THREADS)                                                         \
    X(pinfeed_make_samples, PF_SAMPLE_THREADS)                                                     \
    X(pinfeed_make_pixels, PF_PIXEL_THREADS)                                                       \
    X(pinfeed_resize_once, PF_PIXEL_THREADS)                                                       \
    X(pinfeed_make_image, PF_PIXEL_THREADS)

enum { PF_DECODE_KERNEL_COUNT = 5, PF_MOST_CHUNK_ROWS = 512 };

/* What each kernel is given: rows that fit the scratch together. */
typedef struct pf_chunk {
    pf_wire_batch batch;
    uint32_t scratch_at[PF_MOST_CHUNK_ROWS]; /* in PF_WIRE_SCRATCH_UNITs */
} pf_chunk;

/* Fills in the chunk that starts at row `first`, and each kernel's blocks along x, which are 0 if
 * it has nothing to do. `rows` is the host's copy. False if that row alone is too large. */
bool pf_chunk_at(const pf_wire_batch *batch, const pf_wire_row *rows, int64_t first,
                 pf_chunk *chunk, unsigned blocks[PF_DECODE_KERNEL_COUNT]);
