/* Making and freeing a ring's slots. Called without the ring's lock, by one thread at a time. */
#pragma once

#include "lib/ring/ring.h"

/* Adds slots to a ring that has none but retired ones. On failure it has none again. */
bool pf_blocks_create(pf_ring *ring, const pf_ring_size *size, pinfeed_error *err);

/* Takes every slot out of use. Those that callers hold stay valid until a later sweep. The ring
 * must be paused, with an empty queue. */
void pf_blocks_retire(pf_ring *ring);

/* Frees the retired slots that nothing holds. */
void pf_blocks_sweep(pf_ring *ring);
