/* A lease keeps memory valid for all who share it: a batch in the ring, or a copy. None of this
 * touches Python, so a lease may be dropped on any thread, and after the interpreter ends. */
#pragma once

#include <pinfeed.h>

typedef struct lease lease;

/* Call once, before the rest. It makes the host batches that are leased readable after fork(). */
bool lease_watch_forks(void);

/* Waits for the next batch, as pinfeed_next does. `ring` is any number that the loaders of one pool
 * share. NULL means that `err` has the status. */
lease *lease_next(pinfeed_loader *loader, pinfeed_stream stream, long ring, pinfeed_error *err);

/* NULL if there is no memory. */
lease *lease_copy(const void *data, size_t size);

/* A copy of some of a batch on a GPU, which is complete, and freed only once the GPU has caught up.
 * NULL means that `err` has the status. */
lease *lease_copy_on_gpu(const lease *batch, const void *data, size_t size, pinfeed_error *err);

/* The pinfeed_batch, or the copied bytes. */
void *lease_contents(const lease *held);

/* Makes the batch safe to read on `stream`, and its release wait for that stream: or, if the
 * consumer may have `other_streams`, for the whole GPU. One thread at a time may call it. */
bool lease_use_on(lease *held, pinfeed_stream stream, bool other_streams, pinfeed_error *err);

lease *lease_share(lease *held);
void lease_drop(lease *held);

/* How many of a ring's slots are leased. */
int lease_count(long ring);

/* Releases the batches that were dropped while their stream was being captured into a graph. */
void lease_sweep(void);
