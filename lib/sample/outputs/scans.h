/* Images that cross the bus as JPEG scans, for the device to decode. Each row has a descriptor in a
 * side column. If that is empty the host has put the row's pixels in the wire form's column, which
 * is also where the device puts those that it decodes. */
#pragma once

#include "lib/cuda/decoder.h"
#include "lib/sample/decoding.h"

/* ---- At open ---- */

/* The room to plan for a row's payload, going by the sizes of a few files. */
size_t pf_scans_usual_bytes(const pinfeed_source *source, const pf_output *image);

/* ---- On a worker ---- */

/* Whether the device is to do all that it can for this sample. */
bool pf_scans_wanted(const pf_sample *sample, const pf_output *image);

/* Moves the end of the sample's draw to its row's tail, if the output has tails, and marks the row
 * as the host's. The next pf_sample_draw gives the whole draw again. */
void pf_scans_cut_draw(pf_sample *sample, const pf_output *image);

/* For a planned decoding and the sample's draw. 0 if the host is sure to decode it. */
size_t pf_scans_scratch(const pf_sample *sample, const pf_output *image,
                        const pf_decoding *decoding);

/* Writes the row's payload and descriptor. False if the host must decode the file after all. */
bool pf_scans_write(pf_sample *sample, const pf_output *image, pf_decoding decoding,
                    pf_arena scratch);

/* ---- On a copier ---- */

bool pf_scans_send_pixels(pf_device_part *part, const pf_output *image, pinfeed_error *err);
bool pf_scans_decode(const pf_device_part *part, const pf_output *image, pinfeed_error *err);
