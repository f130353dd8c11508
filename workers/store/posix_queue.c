/* A file system's reads in the background, through io_uring. */
#include "workers/base/size.h"
#include "workers/store/posix.h"
#include "workers/store/uring.h"

#define LONGEST_READ PF_GIB

static bool create(void **queue, pf_io io, pinfeed_error *err)
{
    bool required = io == PF_IO_URING;
    *queue = io == PF_IO_PREAD ? NULL : pf_uring_create(PF_MAX_READS, required ? err : NULL);
    return *queue || !required;
}

static void destroy(void *queue)
{
    pf_uring_destroy(queue);
}

static bool begin(void *queue, pf_read *read)
{
    const pf_location *location = read->location;
    if (read->state == PF_READ_OPENING)
        return pf_uring_open(queue, read, pf_posix_base(location), location->path, PF_OPEN_FLAGS);
    return pf_uring_read(queue, read, read->file.fd, read->buffer + read->filled,
                         (unsigned)PF_MIN(read->size - read->filled, LONGEST_READ),
                         read->extent.offset + read->filled);
}

static void submit(void *queue, bool wait)
{
    pf_uring_submit(queue, wait);
}

static pf_read *reap(void *queue, pf_step_end *end)
{
    int result;
    pf_read *read = pf_uring_reap(queue, &result);
    bool succeeded = false;
    if (read && read->state == PF_READ_OPENING) {
        succeeded = result >= 0 && pf_posix_adopt(&read->file, result, NULL);
    } else if (read) {
        succeeded = result > 0;
        read->filled += (size_t)PF_MAX(result, 0);
    }
    *end = succeeded ? PF_STEP_DONE : PF_STEP_GIVEN_UP;
    return read;
}

/* A disk's read cannot be cancelled once it has started. */
const pf_queue_ops pf_posix_queue = {create, destroy, begin, submit, reap};
