/* Walking the headers of a tar: ustar, GNU, PAX, or older.
 *
 * libarchive would be a new dependency, and is made for streaming a member's bytes out. What is
 * needed here is each member's offset, at one small read for a sample, and an error for an archive
 * that ends without its end mark. That takes only the headers, which are simple. */
#pragma once

#include <limits.h>

#include "workers/store/store.h"

enum {
    PF_TAR_BLOCK = 512,
    /* Holds the longest name, or a label with the headers around it. */
    PF_TAR_WINDOW = 2 * PATH_MAX,
};

typedef enum pf_tar_kind {
    PF_TAR_END,
    PF_TAR_FILE,
    PF_TAR_FOLDER,
    PF_TAR_HARD_LINK,
    PF_TAR_SYMBOLIC_LINK,
    PF_TAR_OTHER,
} pf_tar_kind;

/* Paths have no empty or "." part, and no ".." at their start, as if they had been extracted. */
typedef struct pf_tar_member {
    pf_tar_kind kind;
    uint64_t offset, size; /* of its bytes, which all lie within the archive */
    char name[PATH_MAX];
    char target[PATH_MAX]; /* of a link */
} pf_tar_member;

/* Starts zeroed, but for the file. */
typedef struct pf_tar {
    const pf_file *file;
    uint64_t next; /* where the next header is */
    uint64_t window_offset;
    size_t window_size;
    uint8_t window[PF_TAR_WINDOW];
} pf_tar;

/* Whether the block has a header's checksum. */
bool pf_tar_is_header(const uint8_t *block);

/* The next member, through any tars that were joined end to end. Errors do not name the archive. */
bool pf_tar_next(pf_tar *tar, pf_tar_member *member, pinfeed_error *err);

/* At most PF_TAR_WINDOW of the archive's bytes, valid until the next call; or NULL. */
const uint8_t *pf_tar_peek(pf_tar *tar, uint64_t offset, size_t size, pinfeed_error *err);
