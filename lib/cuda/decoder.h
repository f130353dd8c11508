/* Decoding JPEG on a device. workers/transform/wire.h makes the rows that it takes. */
#pragma once

#include "lib/cuda/device.h"
#include "workers/kernels/device/decode/batch.h"

/* Loads the kernels, once for each device, and checks a small built-in batch against the host's
 * decoder, in memory that it frees again. On failure the device is still good for other work,
 * unless its next call says otherwise. */
bool pf_device_prepare_decoder(pf_device *device, pinfeed_error *err);

/* Enqueues the kernels on the copy stream, in as many chunks as the scratch calls for. `rows` is
 * the host's copy of the batch's descriptors, and is read before this returns. */
bool pf_device_decode(pf_device *device, const pf_wire_batch *batch, const pf_wire_row *rows,
                      pinfeed_error *err);
