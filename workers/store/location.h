/* Where some bytes are: a whole file, or a part of one. */
#pragma once

#include <limits.h>
#include <sys/stat.h>

#include "workers/base/error.h"

/* A part of a file. Zeroed, it is the whole file, whatever that holds when it is read. */
typedef struct pf_file_extent {
    uint64_t offset, length;
    uint64_t edition; /* of the file in which the part was found; any other is not read */
} pf_file_extent;

/* The path is relative to a directory that is held open, so that the program may change its own. */
typedef struct pf_location {
    int directory;
    pf_file_extent extent;
    char path[PATH_MAX];
} pf_location;

/* Sets `location` to the whole of the file at folder/name, or at `name` if `folder` is NULL. False
 * if the path is too long. */
bool pf_location_set(pf_location *location, int directory, const char *folder, const char *name);

/* Never 0. It changes when the file is written to, but not with its owner, mode or links. */
uint64_t pf_file_edition(const struct stat *status);
