/* In a build without liburing no ring is ever made, so nothing else here can be reached. */
#include "workers/store/uring.h"

pf_uring *pf_uring_create(unsigned depth, pinfeed_error *err)
{
    (void)depth;
    pf_error_set(err, PINFEED_ERROR_USAGE, "io: use pread, as pinfeed was built without liburing");
    return NULL;
}

void pf_uring_destroy(pf_uring *uring)
{
    (void)uring;
}

bool pf_uring_open(pf_uring *uring, void *tag, int directory, const char *path, int flags)
{
    (void)uring, (void)tag, (void)directory, (void)path, (void)flags;
    return false;
}

bool pf_uring_read(pf_uring *uring, void *tag, int fd, void *buffer, unsigned size, size_t offset)
{
    (void)uring, (void)tag, (void)fd, (void)buffer, (void)size, (void)offset;
    return false;
}

void pf_uring_submit(pf_uring *uring, bool wait)
{
    (void)uring, (void)wait;
}

void *pf_uring_reap(pf_uring *uring, int *result)
{
    (void)uring, (void)result;
    return NULL;
}
