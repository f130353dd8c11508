/* The blocks that batches live in: host slots, and device slots. ring.h tells how they are used. */
#pragma once

#include "lib/cuda/host_memory.h"
#include "lib/plan/pipeline.h"

typedef struct pf_gpus {
    int count;
    int ordinals[PINFEED_MAX_DEVICES];
    pf_device *devices[PINFEED_MAX_DEVICES];
} pf_gpus;

typedef struct pf_slot pf_slot;

typedef struct pf_device_slot {
    uint8_t *memory;
    pf_event *ready;    /* on the copy stream, after the copy and the device steps */
    pf_event *released; /* on the trainer's stream, after its last read */
    bool ever_released; /* written by whoever is `user`; an unrecorded event protects nothing */

    /* Under the ring's lock */
    struct pf_device_slot *next;
    pinfeed_batch *user;
    uint64_t freed_at;
    bool retired;
} pf_device_slot;

typedef enum pf_copy_state {
    PF_COPY_NONE,
    PF_COPY_ENQUEUING, /* the copier has it, until it is known to have no doubted rows */
    PF_COPY_DOUBTED,   /* it keeps its device slot while workers write those again */
    PF_COPY_ENQUEUED,
} pf_copy_state;

/* One device's part of a slot. */
struct pinfeed_batch {
    pf_slot *slot;
    int part;
    uint8_t *host;
    pf_event *copy_started, *copied;

    /* Set when the slot is started */
    int64_t first_row;
    int64_t count;               /* falls if the slot, once filled, has rows to skip */
    pf_column *columns;          /* one for each of the source's fields */
    atomic_size_t payload_bytes; /* only hands out room, so it needs no ordering */

    /* Set when it is delivered */
    pinfeed_batch_info info;
    pinfeed_tensor *fields;

    /* Under the ring's lock */
    bool held; /* by the caller */
    pf_copy_state copy;
    pf_device_slot *device_slot;
    int64_t next_doubt; /* the first doubted row that no task has claimed, or `count` */
    pinfeed_batch *next_in_lane;
};

struct pf_slot {
    pf_host_memory memory;

    /* For each row, if a client needs them; each task writes its own */
    pinfeed_geometry *geometry;
    bool *is_bad;
    pinfeed_error *causes; /* of the bad ones */
    int64_t *origins;      /* where each row was before the gaps of skipped ones were closed */

    /* Set when the slot is started, and constant while anything holds it */
    struct pf_client *client;
    const pf_pipeline *pipeline; /* the client's, for the span's bucket */
    pf_span span;

    /* Written under the ring's lock. Workers read it without, only to save themselves the work. */
    atomic_bool dropped;

    /* Under the ring's lock */
    pf_slot *next;      /* in the queue, or among the free ones */
    pf_slot *next_made; /* among all */
    bool retired;       /* too small for a client that joined since: never used again */
    int holds;
    int64_t next_row; /* the first that no task has claimed, and */
    int next_slice;   /* its first such slice */
    int tasks;        /* claimed and unfinished */
    int64_t bad_rows; /* skipped or replaced */
    bool failed;
    int64_t failed_row;
    int failed_slice;
    pinfeed_error error;

    int part_count;
    pinfeed_batch parts[];
};

/* Where an output's wire form starts in a part. */
static inline uint8_t *pf_part_column(const pinfeed_batch *part, const pf_output *output)
{
    return part->host + output->wire_offset;
}

/* Room for one of an output's payloads, `at` bytes after their start. False if it does not fit. */
bool pf_part_claim_payload(pinfeed_batch *part, const pf_output *output, size_t size, size_t *at);

/* Sets `next_doubt` to the first doubted row from `row` on. False if there is none. */
bool pf_part_find_doubt(pinfeed_batch *part, int64_t row);

pf_slot *pf_slot_create(const pf_ring_size *size, const pf_gpus *gpus, pinfeed_error *err);

/* No copy may still read it. */
void pf_slot_destroy(pf_slot *slot, const pf_gpus *gpus);

pf_device_slot *pf_device_slot_create(pf_device *device, size_t bytes, pinfeed_error *err);

/* Waits for the trainer's last read of it. The copy stream must be done with it. */
void pf_device_slot_destroy(pf_device_slot *slot, pf_device *device);
