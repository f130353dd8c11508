/* What a file format implements. Each has a line in the table in codec.c.
 *
 * A format sees the image as it is stored: sizes and regions are not turned upright, and its pixels
 * have the header's dtype and channels, and then alpha if `alpha` is set, whatever the caller asked
 * for. */
#pragma once

#include <string.h>

#include "workers/base/bytes.h"
#include "workers/codec/codec.h"

typedef struct pf_codec {
    bool (*recognises)(pf_bytes file);
    /* Fills the header, but for its format and dtype. `stored` is u8 by default, and `white` the
     * most that the depth holds. `options` has a max_pixels. */
    bool (*probe)(pf_bytes file, const pf_probe_options *options, pf_header *header,
                  pinfeed_error *err);
    size_t (*scratch)(const pf_decode_job *job);
    /* The job's results are zero to begin with. */
    void (*decode)(pf_decode_job *job, pf_simd simd);
} pf_codec;

extern const pf_codec pf_jpeg_codec, pf_png_codec, pf_bmp_codec, pf_pnm_codec, pf_webp_codec,
    pf_tiff_codec, pf_gif_codec, pf_avif_codec, pf_npy_codec;

/* NULL if its library was not there at build time. */
const pf_codec *pf_codec_of(pf_format format);

/* The job as its format sees it, with no results yet. */
pf_decode_job pf_stored_job(const pf_decode_job *job);

/* pf_decode without the checks of loss.h, for a job whose channels suit its header. */
size_t pf_unchecked_scratch(const pf_decode_job *job);
void pf_decode_unchecked(pf_decode_job *job, pf_simd simd);

static inline bool pf_job_keeps_alpha(const pf_decode_job *job)
{
    const pf_header *header = &job->header;
    return header->has_alpha &&
           (job->channels == header->channels + 1 || (job->channels == 4 && !header->multiband));
}

/* Of a job as its format sees it. */
static inline size_t pf_pixel_size(const pf_decode_job *job)
{
    return (size_t)job->channels * pf_value_size(job->header.dtype);
}

/* Packed and padded, with no gaps between its rows. */
pf_image pf_dense_image(const uint8_t *data, int width, int height, int channels,
                        pinfeed_dtype dtype);

#define PF_BANDS_NAME "bands"

/* The header's word for grey or RGB pixels of 1 to 4 samples. */
const char *pf_colour_name(int samples, int depth);

/* Refuses sides that are not positive, or too long for pixel arithmetic in int. */
bool pf_check_sides(int64_t width, int64_t height, pinfeed_error *err);

/* Every header gets this check. A probe may make it sooner, so that it comes before its own. */
bool pf_check_pixels(const pf_header *header, const pf_probe_options *options, pinfeed_error *err);

/* Takes from the job's scratch, or sets its error. */
void *pf_take_scratch(pf_decode_job *job, size_t size);

/* Takes the region's pixels from the scratch, and makes them the job's, to be filled in. */
uint8_t *pf_take_region(pf_decode_job *job);
size_t pf_region_cost(const pf_decode_job *job);

/* For a library that has no allocator but malloc: takes as much from the scratch as the library
 * will allocate, and gives those pages back to the system, so that the two do not add up. */
bool pf_make_room_for_library(pf_decode_job *job, size_t size);

static inline bool pf_bytes_match(pf_bytes bytes, size_t at, const char *text, size_t length)
{
    return at + length <= bytes.size && memcmp(bytes.data + at, text, length) == 0;
}

static inline pf_bytes pf_bytes_from(pf_bytes bytes, size_t at)
{
    return (pf_bytes){bytes.data + at, bytes.size - at};
}

/* Of a row of samples of 1, 2, 4 or 8 bits, which fill each byte from its top. */
static inline unsigned pf_packed_sample(const uint8_t *row, size_t index, int bits)
{
    size_t at = index * bits;
    return row[at / 8] >> (8 - bits - at % 8) & ((1U << bits) - 1);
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
