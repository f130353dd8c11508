/* How loaders take turns on one ring. Free slots prefetch for the loader that asked last. The
 * others keep their next batch, so that loaders used in turn or at once all get on, until it is
 * clear that they are not coming back for it or it stands in the way. Called with the ring's lock
 * held. */
#pragma once

#include "lib/ring/ring.h"
#include "workers/base/clock.h"

/* A loader that waits with a time-out should look for room again after this long. */
#define PF_SHARING_PATIENCE PF_NS_PER_SECOND

/* The loader has asked for a batch. */
void pf_sharing_ask(pf_ring *ring, pinfeed_loader *loader);

/* It is about to wait for one. False if the batches that callers hold leave it no room. */
bool pf_sharing_make_room(pf_ring *ring, pinfeed_loader *loader, pinfeed_error *err);
