#pragma once

#include "lib/cuda/device.h"

/* Decodes a built-in batch with the loaded kernels, and fails unless it gets the host's bytes. */
bool pf_check_decoder(pf_device *device, pinfeed_error *err);
