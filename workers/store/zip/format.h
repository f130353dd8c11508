/* The zip format: its directory, and members that are stored or deflated, with or without zip64. */
#pragma once

#include "workers/base/names.h"
#include "workers/store/allowance.h"

#define PF_ZIP_MAGIC "PK\x03\x04"
#define PF_ZIP_EMPTY_MAGIC "PK\x05\x06"

enum { PF_ZIP_HEADER_SIZE = 30 }; /* of the one before each member, less its name and extras */
enum { PF_ZIP_STORED = 0, PF_ZIP_DEFLATED = 8 };

/* Deflate cannot shrink anything further, so a larger stated size is a lie. */
enum { PF_DEFLATE_BEST_RATIO = 1032 };

typedef struct pf_zip_member {
    char *name; /* UTF-8, with single slashes and no "." or ".."; a folder's ends in a slash */
    uint64_t size, stored_size;
    uint64_t header_at, span; /* its header and its bytes lie in this part of the file */
    uint32_t checksum;
    uint16_t method;
    bool encrypted;
} pf_zip_member;

typedef struct pf_zip {
    size_t count;
    pf_zip_member *members; /* in the order of the file */
    pf_names names;
    size_t bytes; /* of memory */
} pf_zip;

typedef struct pf_zip_file {
    bool (*read)(const void *user, uint64_t offset, void *out, size_t size, pinfeed_error *err);
    const void *user;
    uint64_t size;
} pf_zip_file;

/* Reads the directory, if that fits the allowance. Free the list whether or not this succeeds. */
bool pf_zip_list(pf_zip_file file, const pf_allowance *allowance, pf_zip *zip, pinfeed_error *err);
void pf_zip_free(pf_zip *zip);

/* Fails for a member that is encrypted or compressed by another method, or whose sizes disagree.
 * The calls below take only members that have passed. */
bool pf_zip_check_member(const pf_zip_member *member, pinfeed_error *err);

/* From a member's header: how far after that header's start its stored bytes begin. */
bool pf_zip_skip_header(const pf_zip_member *member, const uint8_t header[PF_ZIP_HEADER_SIZE],
                        size_t *skip, pinfeed_error *err);

/* Turns the stored bytes into the member's, and checks them. The two may overlap unless it is
 * deflated. */
bool pf_zip_unpack(const pf_zip_member *member, const uint8_t *stored, uint8_t *out,
                   pinfeed_error *err);

bool pf_zip_check_sum(const pf_zip_member *member, uint32_t checksum, pinfeed_error *err);
