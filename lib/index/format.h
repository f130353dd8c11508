/* The layout of an index file, which docs/index-file.md describes: a header, the listing of a
 * folder or of tars, a record for each file, and the seek tables, with no gaps. */
#pragma once

#include <endian.h>
#include <stddef.h>
#include <stdint.h>

#define PF_INDEX_MAGIC "\x89PFINDEX"

enum { PF_INDEX_VERSION = 2 };

/* These are stored as they are here, with every number little-endian. */

typedef struct pf_index_header {
    char magic[8];
    uint32_t version;
    uint32_t checksum; /* of all that follows it, up to the tables */
    uint64_t folder_count, file_count, name_bytes, shard_bytes;
    uint64_t identity; /* the source's */
} pf_index_header;

typedef struct pf_index_folder {
    uint64_t stamp, file_count;
} pf_index_folder;

/* It is followed by its members, and then by its own name, theirs and its folders'. */
typedef struct pf_index_shard {
    uint64_t stamp, flags, image_count, name_bytes;
} pf_index_shard;

enum {
    PF_INDEX_SHARD_HAS_LINKS = 1,
    PF_INDEX_SHARD_IS_KEYED = 2,
    PF_INDEX_SHARD_HAS_OTHER_LABELS = 4,
};

typedef struct pf_index_member {
    uint64_t offset;
    uint32_t size, label;
} pf_index_member;

typedef struct pf_index_file {
    uint64_t key; /* see pf_index_key */
    uint8_t bytes[7];
    uint8_t orientation; /* EXIF's; 0 if its header was refused, and always in version 1 */
    uint32_t width, height;
    uint32_t table_bytes, table_checksum;
} pf_index_file;

_Static_assert(sizeof(pf_index_header) == 56 && sizeof(pf_index_folder) == 16 &&
                   sizeof(pf_index_shard) == 32 && sizeof(pf_index_member) == 16 &&
                   sizeof(pf_index_file) == 32,
               "the records have no padding");

enum { PF_INDEX_CHECKED_FROM = offsetof(pf_index_header, folder_count) };
