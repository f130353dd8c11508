/* What a kind of store provides. Each has a row in the table in store.c. */
#pragma once

#include <sys/types.h>

#include "workers/store/reader.h"

struct pf_store {
    const pf_store_kind *kind;
    char *prefix; /* put before every name but an absolute path; NULL for none */

    /* Zips */
    char *inside; /* of a store in a zip: the way there from the kind's folder, after `prefix` */
    struct pf_mount **mounts;
    size_t mount_count, mount_capacity;

    struct pf_session *session; /* if anything in it is remote */
    bool admits_urls;           /* a name may be one, whatever the kind */

    /* The kind's own */
    int fd;
    uint64_t device;
    bool keeps_times;
};

typedef enum pf_step_end {
    PF_STEP_DONE,     /* the read's file is open, or its `filled` raised */
    PF_STEP_GIVEN_UP, /* for any reason: the reader then takes the step with a blocking call */
    PF_STEP_FAILED,   /* as that call would, with the read's `failure` set */
} pf_step_end;

/* Reads in the background, for one thread. */
typedef struct pf_queue_ops {
    /* May leave `queue` NULL, and then every step blocks. */
    bool (*create)(void **queue, pf_io io, pinfeed_error *err);
    void (*destroy)(void *queue);

    /* Queues the opening of `read->location`, or the reading of what is left. False if it won't. */
    bool (*begin)(void *queue, pf_read *read);

    /* Starts what is queued. With `wait`, it may sleep until a step has ended. */
    void (*submit)(void *queue, bool wait);

    /* A read whose step has ended, or NULL. */
    pf_read *(*reap)(void *queue, pf_step_end *end);

    /* Optional: makes a queued step end soon. It is still reaped. */
    void (*cancel)(void *queue, pf_read *read);
} pf_queue_ops;

/* Each does what its namesake in store.h does, and retries what may pass. To say that a failure is
 * the system's, it sets an errno that pf_store_blames_system takes for such. The reader and store.c
 * set a file's `kind`, and close it only if it was opened. */
struct pf_store_kind {
    bool (*attach)(pf_store *store, const char *folder, pinfeed_error *err);

    pf_stat (*stat)(const pf_location *location);
    bool (*open_folder)(pf_file *folder, const pf_location *location, pinfeed_error *err);
    pinfeed_status (*next_entry)(pf_file *folder, pf_entry *entry, pinfeed_error *err);

    bool (*open)(pf_file *file, const pf_location *location, pinfeed_error *err);
    bool (*read)(const pf_file *file, uint64_t offset, void *out, size_t size, pinfeed_error *err);
    bool (*check)(const pf_file *file, pinfeed_error *err);
    void (*close)(pf_file *file_or_folder);

    /* Optional */
    void (*detach)(pf_store *store);
    bool (*keep)(pf_file *file, const char *path, pinfeed_error *err);
    bool (*is_cold)(const pf_file *file, uint64_t offset);
    void (*expect)(const pf_file *file, uint64_t offset, size_t size);
    uint64_t (*stamp)(const pf_store *store, const pf_file *file_or_folder);
    const pf_queue_ops *queue;
};

/* The table's rows, up to a NULL. A reader's queues are in the same order. */
extern const pf_store_kind *const pf_store_kinds[PF_MOST_STORE_KINDS + 1];

/* The kind that has the location, and the one that would if a zip were a file like any other. */
const pf_store_kind *pf_kind_at(const pf_location *location);
const pf_store_kind *pf_kind_under(const pf_location *location);

/* Gives the store the thread's session, unless it has one. */
bool pf_store_join_session(pf_store *store, pinfeed_error *err);

/* For a file that is not as it was. Returns false. */
bool pf_fail_changed(const char *subject, pinfeed_error *err);
