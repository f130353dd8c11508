/* Zips, read in place. A file whose name ends in .zip is a folder, on whatever kind of store. */
#pragma once

#include "workers/store/store.h"
#include "workers/store/zip/format.h"

/* Opening a source looks at its paths many times. Between these two calls, a thread reads each
 * zip's directory only once, and within `memory`. */
typedef struct pf_zip_visit {
    pf_allowance allowance;
    struct pf_archive *archives;
    struct pf_zip_visit *outer;
} pf_zip_visit;

void pf_zip_visit_begin(pf_zip_visit *self, int64_t memory);

/* Gives the memory of the directories that stores go on using. */
size_t pf_zip_visit_end(pf_zip_visit *self);

/* Fails, with the zip's name, if the user's path leads into one that cannot be read. */
bool pf_zip_check_path(const char *path, pinfeed_error *err);

/* If the name leads into a zip, lets the store's locations do so. Not while others use the store.
 */
bool pf_zip_mount(pf_store *store, const char *name, pinfeed_error *err);

/* Whether the first read of this open file would inflate all of it into memory. */
bool pf_zip_is_deflated(const pf_file *file);

/* ---- For store.c and the reader ---- */

extern const pf_store_kind pf_zip_store;

/* The length of the path up to the end of the first name after `from` that ends in .zip, or 0. */
size_t pf_zip_name_end(const char *path, size_t from);

/* Likewise for the first that is a file, in a path as the user gave it. */
size_t pf_zip_file_end(const char *path);

/* Whether pf_zip_store has this location. */
bool pf_zip_has(const pf_location *location);

/* The name of the folder that the store's first zip wraps its contents in, with its slash,
 * and the length of that: 0 if there is none. */
const char *pf_zip_top(const pf_store *store, size_t *length);

/* For the location of a member: the member, its zip's location, and the part of that to read. NULL
 * if it is not one, or its store has not mounted the zip. */
const pf_zip_member *pf_zip_locate(const pf_location *location, const pf_location **zip,
                                   pf_file_extent *extent);

void pf_zip_unmount_all(pf_store *store);
