/* A zip's members as a tree of folders. It never changes once made, and stores share it. */
#pragma once

#include "workers/store/store.h"
#include "workers/store/zip/format.h"

/* A file or a folder in an archive. */
typedef struct pf_archive_node {
    pf_file_type type;
    const pf_zip_member *member; /* the file, or the first member in the folder */
    size_t length;               /* of a folder's name, with its slash */
} pf_archive_node;

typedef struct pf_archive {
    atomic_int references;
    pf_stat stat; /* of its file */
    pf_zip zip;   /* sorted by name */

    /* Most archives wrap their contents in one folder, which then stands for the archive. */
    pf_archive_node top;

    struct pf_archive *next_in_visit;
} pf_archive;

/* `stat` is the file's. Within a visit, an archive that has been read before is not read again. */
pf_archive *pf_archive_open(const pf_store_kind *kind, const pf_location *file, const pf_stat *stat,
                            pinfeed_error *err);
pf_archive *pf_archive_retain(pf_archive *archive);
void pf_archive_close(pf_archive *archive);

/* The path may have the top folder or leave it out. */
pf_archive_node pf_archive_find(const pf_archive *archive, const char *path);

/* What follows `node` in the `folder`, or comes first if its member is NULL. PF_FILE_MISSING after
 * the last. */
pf_archive_node pf_archive_next(const pf_archive *archive, pf_archive_node folder,
                                pf_archive_node node);

/* The `memory` of this thread's visit; NULL outside of one. */
const pf_allowance *pf_archive_allowance(void);
