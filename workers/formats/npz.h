/* NumPy's .npz: a zip archive of .npy files, stored or deflated, with or without zip64. */
#pragma once

#include "workers/arrays/storage.h"

#define PF_NPZ_MAGIC "PK\x03\x04"
#define PF_NPZ_EMPTY_MAGIC "PK\x05\x06"

typedef struct pf_npz_member {
    const char *name; /* without ".npy" */
    int method;
    bool encrypted;
    uint32_t checksum;
    uint64_t size, stored_size, header_at;
} pf_npz_member;

typedef struct pf_npz {
    size_t count; /* at least 1 */
    pf_npz_member *members;
    pf_storage directory; /* holds the names */
} pf_npz;

/* Lists the arrays. Free the list whether or not this succeeds. */
bool pf_npz_list(const pf_storage *file, pf_npz *archive, pinfeed_error *err);
void pf_npz_free(pf_npz *archive);

/* Replaces the file by one member's .npy. A stored member larger than `load_limit` stays in the
 * file, and above 256 MiB its checksum then goes unchecked. */
bool pf_npz_extract(pf_storage *file, const pf_npz_member *member, uint64_t load_limit,
                    pinfeed_error *err);
