/* The device's steps after the resize: from heads and tails to the images that are delivered. */
#pragma once

#include "lib/cuda/device.h"
#include "workers/transform/device/tail.h"

/* All in the device's memory. */
typedef struct pf_device_rows {
    uint8_t *heads; /* each at the start of the room that a u8 image of the output's size takes */
    const void *tails; /* plan->bytes apart, and aligned to 8 */
    int64_t count;
} pf_device_rows;

/* The scratch to give pf_device_change_levels for up to `rows` rows: no more than `most`, unless
 * one row needs more. Less scratch only means fewer rows at a time. It needs no GPU. */
size_t pf_steps_scratch(const pf_tail_plan *plan, int64_t rows, size_t most);

/* Loads the kernels, and checks a small batch in the plan's type and layout against the host's, in
 * memory that it frees again. On failure the device is still good for copies, unless its next call
 * says otherwise. */
bool pf_device_prepare_steps(pf_device *device, const pf_tail_plan *plan, pinfeed_error *err);

/* Enqueues the tails' stages on u8, which turn each head into a whole image in place. So it must
 * run once on each head. The scratch is free again for the next work on the copy stream. */
bool pf_device_change_levels(pf_device *device, const pf_tail_plan *plan,
                             const pf_device_rows *rows, void *scratch, size_t scratch_size,
                             pinfeed_error *err);

/* Enqueues the rest: converting, erasing and mixing. `mixes` has one entry for each row, or is
 * NULL. It only reads `rows`, so it may run again. */
bool pf_device_finish_images(pf_device *device, const pf_tail_plan *plan,
                             const pf_device_rows *rows, const pf_row_mix *mixes, void *to,
                             pinfeed_error *err);
