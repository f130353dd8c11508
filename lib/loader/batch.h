/* What the caller sees of a part. */
#pragma once

#include "lib/ring/slot.h"

/* Fills in the part's tensors and description, and returns it. */
pinfeed_batch *pf_batch_present(pinfeed_batch *part);
