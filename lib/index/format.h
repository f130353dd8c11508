/* The layout of an index file, which docs/folders.md describes: a header, a record for each folder,
 * the names, a record for each file, and the seek tables, with no gaps. */
#pragma once

#include <endian.h>
#include <stddef.h>
#include <stdint.h>

#define PF_INDEX_MAGIC "\x89PFINDEX"

enum { PF_INDEX_VERSION = 1 };

/* These three are stored as they are here, with every number little-endian. */

typedef struct pf_index_header {
    char magic[8];
    uint32_t version;
    uint32_t checksum; /* of all that follows it, up to the tables */
    uint64_t folder_count, file_count, name_bytes;
} pf_index_header;

typedef struct pf_index_folder {
    uint64_t stamp, file_count;
} pf_index_folder;

typedef struct pf_index_file {
    uint64_t bytes;
    uint32_t width, height;
    uint32_t table_bytes, table_checksum;
} pf_index_file;

_Static_assert(sizeof(pf_index_header) == 40 && sizeof(pf_index_folder) == 16 &&
                   sizeof(pf_index_file) == 24,
               "the records have no padding");

enum { PF_INDEX_CHECKED_FROM = offsetof(pf_index_header, folder_count) };
