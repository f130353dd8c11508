/* A remote file: where it is, which version was opened, and its first bytes. */
#pragma once

#include "workers/store/kind.h"
#include "workers/store/remote/request.h"

typedef struct pf_object {
    atomic_int references; /* its file's, and those of a queue's requests */
    pf_address address;
    pf_version version;
    uint8_t *head;
    size_t head_size;

    bool is_kept;                       /* as by pf_file_keep: many threads read it */
    _Atomic(struct pf_stash *) stashes; /* see reading.c */
    const char *path;                   /* as its location has it */
    char text[];
} pf_object;

/* No request is made. A part of a file needs none, as each reply is checked against that part's
 * edition. A whole one has to be opened by the next two. */
pf_object *pf_object_new(const pf_location *location, pf_file_extent part, pinfeed_error *err);

/* The request that opens it, and what follows its success. */
void pf_object_ask_for_head(pf_object *object, pf_request *request);
void pf_object_take_head(pf_object *object, pf_request *request);

pf_object *pf_object_retain(pf_object *object);
void pf_object_release(pf_object *object); /* accepts NULL */

/* Hands the reference over to a file. */
pf_file pf_object_as_file(pf_object *object);

/* Fills what it can of `piece` from the head and the disk cache, and gives the rest. */
pf_piece pf_object_fill(const pf_object *object, pf_piece piece);

/* A request for pieces that are in rising order. */
pf_request pf_object_request(const pf_object *object, pf_piece *pieces, size_t count);

/* Whether one request for the range from `start` to `end` should take `next` too. */
bool pf_may_join(uint64_t start, uint64_t end, pf_piece next);

/* A new reference to the session of the location's store, or of the thread. */
pf_session *pf_session_at(const pf_location *location, pinfeed_error *err);

static inline pf_stat pf_remote_stat(pf_file_type type, uint64_t inode)
{
    return (pf_stat){type, .edition = 1, .device = UINT64_MAX, .inode = inode};
}

/* ---- The parts of the kind ---- */

bool pf_remote_read(const pf_file *file, uint64_t offset, void *out, size_t size,
                    pinfeed_error *err);
void pf_remote_expect(const pf_file *file, uint64_t offset, size_t size);
void pf_stashes_free(pf_object *object);

extern const pf_queue_ops pf_remote_queue;
