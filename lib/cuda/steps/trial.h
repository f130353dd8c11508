#pragma once

#include "lib/cuda/steps.h"

/* Runs a small built-in batch through the loaded kernels, in the plan's type and layout, and fails
 * unless they give the host's bytes. */
bool pf_try_steps(pf_device *device, const pf_tail_plan *plan, pinfeed_error *err);
