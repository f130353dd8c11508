#include "workers/store/uring.h"

#include <errno.h>
#include <liburing.h>
#include <stdlib.h>
#include <time.h>

struct pf_uring {
    struct io_uring ring;
    unsigned room;      /* for more steps */
    bool lacks_threads; /* each step that needs one would fail again, and only after a delay */
};

static bool can_open_and_read(struct io_uring *ring)
{
    struct io_uring_probe *probe = io_uring_get_probe_ring(ring);
    bool can = probe && io_uring_opcode_supported(probe, IORING_OP_OPENAT) &&
               io_uring_opcode_supported(probe, IORING_OP_READ);
    io_uring_free_probe(probe);
    return can;
}

pf_uring *pf_uring_create(unsigned depth, pinfeed_error *err)
{
    pf_uring *uring = calloc(1, sizeof *uring);
    int result = uring ? io_uring_queue_init(depth, &uring->ring, 0) : -ENOMEM;
    if (result == 0 && !can_open_and_read(&uring->ring)) {
        io_uring_queue_exit(&uring->ring);
        result = -EOPNOTSUPP;
    }
    if (result != 0) {
        free(uring);
        pf_error_set_errno(err, -result, "io: use pread, as this system refuses io_uring");
        return NULL;
    }
    io_uring_ring_dontfork(&uring->ring);
    uring->room = depth;
    return uring;
}

void pf_uring_destroy(pf_uring *uring)
{
    io_uring_queue_exit(&uring->ring);
    free(uring);
}

static struct io_uring_sqe *take_entry(pf_uring *uring)
{
    if (uring->lacks_threads || uring->room == 0)
        return NULL;
    uring->room--;
    return io_uring_get_sqe(&uring->ring);
}

bool pf_uring_open(pf_uring *uring, void *tag, int directory, const char *path, int flags)
{
    struct io_uring_sqe *entry = take_entry(uring);
    if (!entry)
        return false;
    io_uring_prep_openat(entry, directory, path, flags, 0);
    io_uring_sqe_set_data(entry, tag);
    return true;
}

bool pf_uring_read(pf_uring *uring, void *tag, int fd, void *buffer, unsigned size, size_t offset)
{
    struct io_uring_sqe *entry = take_entry(uring);
    if (!entry)
        return false;
    io_uring_prep_read(entry, fd, buffer, size, offset);
    io_uring_sqe_set_data(entry, tag);
    return true;
}

void pf_uring_submit(pf_uring *uring, bool wait)
{
    if (!wait && io_uring_sq_ready(&uring->ring) == 0)
        return;
    int result = io_uring_submit_and_wait(&uring->ring, wait);
    /* The kernel is short of memory. What it did not take stays queued for the next call. */
    if (wait && result < 0 && result != -EINTR)
        nanosleep(&(struct timespec){.tv_nsec = 1000000}, NULL);
}

void *pf_uring_reap(pf_uring *uring, int *result)
{
    struct io_uring_cqe *completion;
    if (io_uring_peek_cqe(&uring->ring, &completion) != 0)
        return NULL;
    void *tag = io_uring_cqe_get_data(completion);
    *result = completion->res;
    uring->lacks_threads |= *result == -ECANCELED;
    uring->room++;
    io_uring_cqe_seen(&uring->ring, completion);
    return tag;
}
