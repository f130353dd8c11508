/* What a file format implements. Each has a line in the table in codec.c.
 *
 * A format sees the image as it is stored: sizes and regions are not turned upright, and its pixels
 * have the header's channels, whatever the job asks for. */
#pragma once

#include <string.h>

#include "workers/codec/codec.h"

typedef struct pf_codec {
    bool (*recognises)(pf_bytes file);
    /* Fills all of the header but its format. No limit in `options` is 0. */
    bool (*probe)(pf_bytes file, const pf_probe_options *options, pf_header *header,
                  pinfeed_error *err);
    size_t (*scratch)(const pf_decode_job *job);
    /* The job's results are zero to begin with. */
    void (*decode)(pf_decode_job *job, pf_simd simd);
} pf_codec;

extern const pf_codec pf_jpeg_codec, pf_png_codec;

static inline bool pf_bytes_match(pf_bytes bytes, size_t at, const char *text, size_t length)
{
    return at + length <= bytes.size && memcmp(bytes.data + at, text, length) == 0;
}

static inline pf_bytes pf_bytes_from(pf_bytes bytes, size_t at)
{
    return (pf_bytes){bytes.data + at, bytes.size - at};
}

static inline unsigned pf_big_endian16(const uint8_t *bytes)
{
    return (unsigned)bytes[0] << 8 | bytes[1];
}

static inline uint32_t pf_big_endian32(const uint8_t *bytes)
{
    return (uint32_t)pf_big_endian16(bytes) << 16 | pf_big_endian16(bytes + 2);
}

static inline bool pf_rect_is_empty(pf_rect rect)
{
    return rect.width == 0 || rect.height == 0;
}

/* The size of a padded buffer of `rows` rows. */
static inline size_t pf_padded_rows(size_t row_bytes, size_t rows)
{
    return pf_add(pf_mul(row_bytes, rows), PF_PADDING);
}
