/* How clients take turns on one ring. Free slots prefetch for the client that asked last. The
 * others keep their next batch, so that clients used in turn or at once all get on, until it is
 * clear that they are not coming back for it or it stands in the way. Called with the ring's lock
 * held. */
#pragma once

#include "lib/ring/ring.h"
#include "workers/base/clock.h"

/* A client that waits with a time-out should look for room again after this long. */
#define PF_TURN_PATIENCE PF_NS_PER_SECOND

/* The client has asked for a batch. */
void pf_turns_ask(pf_ring *ring, pf_client *client);

/* It is about to wait for one, with a time-out if it `polls`. False if the batches that callers
 * hold leave it no room. */
bool pf_turns_make_room(pf_ring *ring, pf_client *client, bool polls, pinfeed_error *err);
