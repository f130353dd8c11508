/* The store of a mounted file system, and what its files share. */
#pragma once

#include <fcntl.h>
#include <sys/stat.h>

#include "workers/store/kind.h"

/* Without O_NONBLOCK, a FIFO with an image's name would hang the open. */
#define PF_OPEN_FLAGS (O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY)

extern const pf_store_kind pf_posix_store;
extern const pf_queue_ops pf_posix_queue;

/* The descriptor that the location's path is relative to. */
static inline int pf_posix_base(const pf_location *location)
{
    return location->store ? location->store->fd : AT_FDCWD;
}

/* Makes `file` of a descriptor that was opened with PF_OPEN_FLAGS, or closes that and fails. */
bool pf_posix_adopt(pf_file *file, int fd, pinfeed_error *err);

/* Whether the file system of `fd` is known to record every change to a folder. */
bool pf_posix_keeps_times(int fd);

uint64_t pf_posix_stamp(const pf_store *store, const pf_file *file);

/* The stamp of `which` file, or 0 if at `now` its next change could still get the same time. */
uint64_t pf_posix_stamp_times(uint64_t which, const struct stat *status, struct timespec now);
