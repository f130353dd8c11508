/* A running 64-bit digest that tells datasets and settings apart. It is no defence against forgery.
 * Resume states hold its results, so it must never change. Start from any constant. */
#pragma once

#include <endian.h>
#include <string.h>

#include "workers/base/random.h"
#include "workers/base/size.h"

static inline uint64_t pf_digest_number(uint64_t digest, uint64_t number)
{
    return pf_mix((digest + PF_GOLDEN_RATIO) ^ number);
}

static inline uint64_t pf_digest_bytes(uint64_t digest, const void *bytes, size_t size)
{
    for (size_t at = 0; at < size; at += sizeof(uint64_t)) {
        uint64_t word = 0;
        memcpy(&word, (const char *)bytes + at, PF_MIN(size - at, sizeof word));
        digest = pf_digest_number(digest, le64toh(word));
    }
    return pf_digest_number(digest, size);
}

static inline uint64_t pf_digest_text(uint64_t digest, const char *text)
{
    return pf_digest_bytes(digest, text, strlen(text));
}
