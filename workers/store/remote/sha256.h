/* SHA-256 and its HMAC, for S3's signatures and the disk cache's names. libcurl exports neither,
 * and its own signing gets keys with a plus or an accent wrong in one release or another. */
#pragma once

#include <stddef.h>
#include <stdint.h>

typedef struct pf_sha256 {
    uint8_t bytes[32];
} pf_sha256;

typedef struct pf_sha256_text {
    char text[2 * sizeof(pf_sha256) + 1];
} pf_sha256_text;

pf_sha256 pf_sha256_of(const void *data, size_t size);
pf_sha256 pf_hmac_sha256(const void *key, size_t key_size, const char *text);
pf_sha256_text pf_sha256_in_hex(pf_sha256 digest);
