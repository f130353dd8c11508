/* Where a dataset's bytes are kept. Nothing else opens its files. These calls block, and any thread
 * may make them; reader.h has the reads that run in the background.
 *
 * A name is relative to `store`. If that is NULL, the name is a path as the user gave it. An error
 * gives the cause, with any errno in `system_error`, and leaves naming the file to the caller. */
#pragma once

#include <limits.h>

#include "workers/base/error.h"

typedef struct pf_store pf_store;
typedef struct pf_store_kind pf_store_kind;

/* The files under `folder`; "" is the working directory, which the program is then free to change.
 * Any number of stores may be open. Closing accepts NULL. */
pf_store *pf_store_open(const char *folder, pinfeed_error *err);
void pf_store_close(pf_store *store);

/* For a name that a dataset lists, or for its folder: lets it be a URL, or fails if it would reach
 * further than a list from a server may. Call it while the source opens. */
bool pf_store_admit(pf_store *store, const char *name, pinfeed_error *err);

/* Whether the failure of a read says nothing against the sample: the system is short of something,
 * the store is down, or the dataset changed while it was open. Such a sample is never a bad one. */
bool pf_store_blames_system(const pinfeed_error *err);

/* Whether an open or a listing failed because nothing has that name. */
bool pf_store_lacks(const pinfeed_error *err);

/* ---- What is there ---- */

/* Links are followed. */
typedef enum pf_file_type {
    PF_FILE_MISSING,     /* also a link that leads nowhere, or is a loop */
    PF_FILE_UNREACHABLE, /* there is no telling */
    PF_FILE_REGULAR,
    PF_FILE_FOLDER,
    PF_FILE_FIFO,
    PF_FILE_SPECIAL, /* a socket or a device */
} pf_file_type;

typedef struct pf_stat {
    pf_file_type type;
    int cause; /* the errno, if it is missing or unreachable */
    uint64_t size;
    uint64_t edition; /* never 0; a write changes it, but a new owner, mode or link does not */
    uint64_t device, inode; /* equal for two names of one file */
} pf_stat;

pf_stat pf_store_stat(const pf_store *store, const char *name);

static inline bool pf_same_file(const pf_stat *a, const pf_stat *b)
{
    return !a->cause && !b->cause && a->device == b->device && a->inode == b->inode;
}

/* ---- Files ---- */

/* Zeroed, it is closed. */
typedef struct pf_file {
    const pf_store_kind *kind;
    pf_stat stat; /* as it was when opened */
    int fd;       /* these two are the kind's own */
    void *handle;
} pf_file;

/* Opens a regular file. A FIFO is refused, not waited for. */
bool pf_file_open(pf_file *file, const pf_store *store, const char *name, pinfeed_error *err);

/* For an open file that is to live as long as its source, so that any number may. `path` is the one
 * that it was opened by, with no store. */
bool pf_file_keep(pf_file *file, const char *path, pinfeed_error *err);

void pf_file_close(pf_file *file);

/* Reads exactly these bytes, which must lie within `stat.size`. */
bool pf_file_read(const pf_file *file, uint64_t offset, void *out, size_t size, pinfeed_error *err);

/* Fails if the file has been written to since it was opened. A write changes a file's time before
 * its bytes, so one call vouches for all the reads before it. */
bool pf_file_check(const pf_file *file, pinfeed_error *err);

/* Hints: whether a read at `offset` would have to wait, and that these bytes will be read soon. */
bool pf_file_is_cold(const pf_file *file, uint64_t offset);
void pf_file_expect(const pf_file *file, uint64_t offset, size_t size);

/* A number that stays the same, across runs and mounts, for as long as a file's bytes or a folder's
 * entries do. Take it before reading them. It is 0 where the store cannot promise that. Index files
 * hold it, so it must never be worked out differently. */
uint64_t pf_store_stamp(const pf_store *store, const pf_file *file_or_folder);

/* ---- Folders ---- */

typedef struct pf_entry {
    const char *name; /* good until the next entry is taken */
    pf_file_type type;
    int cause; /* as in pf_stat */
    bool is_link;
} pf_entry;

/* Opens a folder to be listed. It is closed as a file is. */
bool pf_file_open_folder(pf_file *folder, const pf_store *store, const char *name,
                         pinfeed_error *err);

/* PINFEED_OK with the next entry, in no order and without "." and ".."; then PINFEED_END. */
pinfeed_status pf_file_next_entry(pf_file *folder, pf_entry *entry, pinfeed_error *err);

/* ---- Where a sample is ---- */

/* A part of a file. Zeroed, it is the whole file, whatever that holds when it is read. */
typedef struct pf_file_extent {
    uint64_t offset, length;
    uint64_t edition; /* of the file in which the part was found; any other is not read */
} pf_file_extent;

typedef struct pf_location {
    const pf_store *store;
    pf_file_extent extent;
    char path[PATH_MAX]; /* a name in that store */
} pf_location;

/* Sets `location` to the whole of the file at folder/name, or at `name` if `folder` is NULL. False
 * if the path is too long. */
bool pf_store_locate(const pf_store *store, const char *folder, const char *name,
                     pf_location *location);

/* Of the folder that holds the location's file. */
pf_stat pf_store_stat_folder_of(const pf_location *location);
