/* The host's side of decoding on a device: from a file and its draw to a row on the wire, which is
 * a descriptor and a payload. The device makes of it the u8 image that the host would. */
#pragma once

#include "workers/codec/baseline/excerpt.h"
#include "workers/kernels/resize.h"
#include "workers/transform/recipe.h"

/* How many of a draw's stages the device's decoder carries out: the first if it resizes u8. */
int pf_wire_stages(const pf_draw *draw);

/* A row whose size is known, and which waits for its place. It points into the scratch. */
typedef struct pf_wire_image {
    pf_wire_row row;
    bool used_table;

    pf_excerpt excerpt;
    pf_weights weights[2]; /* across, and down */
} pf_wire_image;

/* The worker's scratch that preparing needs; 0 if the header shows that no device takes the file.
 * Here and below, `job` is as for pf_decode, and has the draw's shrink and region. */
size_t pf_wire_scratch(const pf_decode_job *job, const pf_draw *draw);

/* Uses the job's scratch, and its table if that serves, but records none. False if the host must
 * decode the file; if true, the host's decoder would not find it bad. The caller checks that it has
 * room for the row's `payload_size`, `scratch_size` and pf_wire_output_size. */
bool pf_wire_prepare(pf_wire_image *image, const pf_decode_job *job, const pf_draw *draw,
                     pf_simd simd);

/* Writes the payload at `payloads + at`, a multiple of PF_WIRE_ALIGN, and gives its descriptor. */
pf_wire_row pf_wire_write(const pf_wire_image *image, uint8_t *payloads, size_t at);
