/* The little of io_uring that the reader needs. Without liburing, no ring can be made. */
#pragma once

#include "workers/base/error.h"

typedef struct pf_uring pf_uring;

/* At most `depth` operations may be in flight. */
pf_uring *pf_uring_create(unsigned depth, pinfeed_error *err);
void pf_uring_destroy(pf_uring *uring);

/* False, with nothing queued, once the kernel has been unable to start a thread for this ring. */
bool pf_uring_open(pf_uring *uring, void *tag, int directory, const char *path, int flags);
bool pf_uring_read(pf_uring *uring, void *tag, int fd, void *buffer, unsigned size, size_t offset);

/* Submits what is queued. With `wait`, it sleeps until something has completed. */
void pf_uring_submit(pf_uring *uring, bool wait);

/* The tag of a completed operation, and its result or minus an errno; NULL if there is none. */
void *pf_uring_reap(pf_uring *uring, int *result);
