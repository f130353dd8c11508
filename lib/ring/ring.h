/* The ring: who has which slot, and who waits for whom. One lock covers it all, and is never held
 * across I/O, a callback or a call to CUDA.
 *
 * A free slot is started for a client's next span and joins the queue. Workers claim its tasks, the
 * copiers enqueue its parts, and the caller takes it off the queue. A slot counts its holds: the
 * queue, each unfinished task, each part that the caller has, and each copy that the host has not
 * yet seen complete. It is free again only when none is left, which is what keeps it from being
 * rewritten under a reader, whatever the order of events.
 *
 * A part with payloads is handed out only after the host has seen its device steps end. The rows
 * that they doubt become tasks again, which come before all others, and the part is then sent anew.
 *
 * ring.c has the slots' bookkeeping; tasks.c is the workers' side, and copier.c the GPUs'. */
#pragma once

#include <pthread.h>

#include "lib/ring/counts.h"
#include "lib/ring/slot.h"

/* Whoever the ring fills slots for. Whatever was prefetched for it can be dropped at any time, and
 * made again. */
typedef struct pf_client {
    /* Constant once it has joined */
    const pf_pipeline *pipeline;
    int number; /* in its ring, from 1 */
    /* Optional. The worker that ends a slot's last task calls it, without the lock. */
    bool (*finish)(pf_slot *slot, pinfeed_error *err);

    /* Under the ring's lock */
    struct pf_client *next;
    pf_epoch_cursor scheduled; /* where its next slot will start */
    int64_t end_epoch;         /* if not 0, no slot is started for this epoch or a later one */
    int queued;                /* its slots in the queue */
    int slots_out;             /* its slots that are not free */
    bool waiting;              /* for its next slot */
    int64_t timed_out_at;      /* if its last wait did, and so it still wants that slot; or 0 */
    pf_counts work;
    int64_t copy_time;
    uint64_t bytes_copied;
} pf_client;

typedef struct pf_part_queue {
    pinfeed_batch *head, *tail;
} pf_part_queue;

static inline void pf_part_queue_push(pf_part_queue *queue, pinfeed_batch *part)
{
    part->next_in_lane = NULL;
    *(queue->head ? &queue->tail->next_in_lane : &queue->head) = part;
    queue->tail = part;
}

/* One GPU's share of the ring. */
typedef struct pf_ring_lane {
    pthread_cond_t work; /* its copier sleeps here */
    pf_device_slot *slots;
    uint8_t *scratch;       /* for device steps, which take turns on the copy stream */
    pf_part_queue to_check; /* parts whose steps have yet to say which rows they doubt */
    pf_part_queue to_drain; /* parts that wait only for their copy to be seen done */
} pf_ring_lane;

typedef struct pf_ring {
    pf_gpus gpus;          /* constant once a client has joined */
    size_t device_scratch; /* the size of each lane's; it changes only while no slot is under way */

    pthread_mutex_t lock;    /* for all that follows */
    pthread_cond_t work;     /* workers sleep here */
    pthread_cond_t progress; /* callers sleep here */
    pf_ring_lane lanes[PINFEED_MAX_DEVICES];

    pf_slot *made, *free;
    pf_slot *head, *tail; /* the queue: undelivered slots, oldest first */
    int slot_count, free_count, device_slot_count;
    int retired_count; /* slots of either kind that await freeing */
    uint64_t device_slots_freed;
    bool has_doubts; /* a slot in the queue may have a doubted row to claim */

    pf_client *clients;
    int joined;            /* clients, ever */
    pf_client *favourite;  /* asked last, so free slots prefetch for it */
    int64_t favourite_run; /* batches that it has had since another one asked */

    int idle_workers;
    int settling; /* threads that wait for slots to come back */
    bool paused;  /* no slot is started */
    bool stop_workers, stop_copiers;
    bool failed; /* for good: CUDA gave an error */
    pinfeed_error failure;
} pf_ring;

void pf_ring_init(pf_ring *ring);
void pf_ring_destroy(pf_ring *ring);

static inline void pf_ring_lock(pf_ring *ring)
{
    pthread_mutex_lock(&ring->lock);
}

static inline void pf_ring_unlock(pf_ring *ring)
{
    pthread_mutex_unlock(&ring->lock);
}

/* All that follow are called with the lock held. */

void pf_ring_join(pf_ring *ring, pf_client *client);

/* Both drop what was prefetched for the client, and wait until no task of its is running. For the
 * first, its epoch must be empty meanwhile. */
void pf_ring_quiesce(pf_ring *ring, pf_client *client);
void pf_ring_leave(pf_ring *ring, pf_client *client);

/* Starts a free slot at the end of the queue, if there is one and a client wants it. */
pf_slot *pf_ring_start_slot(pf_ring *ring);

/* The client's oldest undelivered slot, or NULL. */
pf_slot *pf_ring_first_of(const pf_ring *ring, const pf_client *client);

/* Takes a slot off the queue. The queue's hold becomes the caller's to drop. */
void pf_ring_unqueue(pf_ring *ring, pf_slot *slot);

/* Gives up a slot that was taken off the queue and will not be delivered. */
void pf_ring_discard(pf_ring *ring, pf_slot *slot);

/* Drops all but the first `keep` of a client's undelivered slots, to be made again later. */
void pf_ring_rewind(pf_ring *ring, pf_client *client, int keep);

/* Nobody will read this part any more: frees its device slot, and has its copy awaited. */
void pf_ring_let_go(pf_ring *ring, pinfeed_batch *part);

void pf_ring_drop_hold(pf_ring *ring, pf_slot *slot);

/* Wakes whoever a slot's newly finished step concerns. */
void pf_ring_announce(pf_ring *ring, const pf_slot *slot);
void pf_ring_wake_copiers(pf_ring *ring);

/* Sleeps until some slot loses a hold. */
void pf_ring_await_slots(pf_ring *ring);

/* Keeps the first CUDA error for every later call, and wakes all who wait. */
void pf_ring_fail(pf_ring *ring, const pinfeed_error *err);

static inline bool pf_slot_is_filled(const pf_slot *slot)
{
    return slot->next_row == slot->span.count && slot->tasks == 0;
}

static inline int64_t pf_slot_skipped(const pf_slot *slot)
{
    return slot->pipeline->settings.config.on_error == PINFEED_SKIP ? slot->bad_rows : 0;
}

/* Whether the caller can have it, or its error, now. */
bool pf_slot_is_ready(const pf_slot *slot);
int pf_ring_count_ready(const pf_ring *ring, const pf_client *client);
