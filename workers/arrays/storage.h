/* The bytes behind an array: in memory, or a stretch of a file or of several. Files are read, never
 * mapped, so one that shrinks gives an error instead of a signal, and none of it counts as
 * resident. */
#pragma once

#include "workers/base/bytes.h"
#include "workers/base/pages.h"
#include "workers/store/allowance.h"
#include "workers/store/store.h"

/* Zeroed, it is empty and needs no closing. */
typedef struct pf_storage {
    uint64_t size;
    const uint8_t *data; /* in memory */
    uint8_t *owned;      /* `data` again, if it is ours to write and to free */
    pf_pages pages;      /* which hold `owned`, unless malloc gave it */

    bool in_file;
    pf_file file;
    uint64_t start;          /* where the stretch begins in the file */
    struct pf_storage *next; /* the bytes after this file's end, or NULL */

    /* While a source opens: what its memory, and that of all copies, counts against; or NULL. */
    pf_allowance *allowance;
    size_t counted;
} pf_storage;

/* Errors here and in workers/formats/ give the cause, and leave naming the file to the caller. */
bool pf_storage_open(pf_storage *bytes, const char *path, pinfeed_error *err);
bool pf_storage_allocate(pf_storage *bytes, size_t size, pinfeed_error *err);
bool pf_storage_reserve(pf_storage *bytes, size_t size, pf_allowance *allowance,
                        pinfeed_error *err);
void pf_storage_close(pf_storage *bytes);

/* Moves the whole of the open `file`, from `path`, to the end of `bytes`, which is empty or was
 * made by this call. */
bool pf_storage_append(pf_storage *bytes, pf_storage *file, const char *path, pinfeed_error *err);

/* Says that only the first `size` bytes of the memory were ever written. */
void pf_storage_trim(pf_storage *bytes, size_t size);

/* Closes `bytes`, and moves `with` into its place. */
void pf_storage_replace(pf_storage *bytes, pf_storage with);

/* Any thread may read at any time. Reading past the end is PINFEED_ERROR_DATA. */
bool pf_storage_read(const pf_storage *bytes, uint64_t offset, void *out, size_t size,
                     pinfeed_error *err);

/* Fails if the file has changed, and so some read before this call may have been wrong. */
bool pf_storage_check(const pf_storage *bytes, pinfeed_error *err);

/* For a file: whether a read at `offset` would wait for the disk, and a request to fetch a part of
 * it in the background. Both are hints. */
bool pf_storage_is_cold(const pf_storage *bytes, uint64_t offset);
void pf_storage_expect(const pf_storage *bytes, uint64_t offset, size_t size);

/* A part of `bytes` as new memory. */
bool pf_storage_copy(const pf_storage *bytes, uint64_t offset, uint64_t size, pf_storage *copy,
                     pinfeed_error *err);

/* Keeps only that part, which a file leaves where it is. */
bool pf_storage_narrow(pf_storage *bytes, uint64_t offset, uint64_t size, pinfeed_error *err);

/* Brings them into memory, if they are not there yet. */
bool pf_storage_load(pf_storage *bytes, pinfeed_error *err);

enum { PF_CACHE_LINE = 64 };

static inline void pf_prefetch(const uint8_t *data, size_t size)
{
    for (size_t at = 0; at < size; at += PF_CACHE_LINE)
        __builtin_prefetch(data + at, 0, 2);
    __builtin_prefetch(data + size - 1, 0, 2);
}
