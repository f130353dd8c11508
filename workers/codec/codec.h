/* Decoding images that are in memory. The content picks the decoder. Nothing here keeps state: a
 * job brings its own scratch, whose size also covers what the libraries insist on taking from
 * malloc. Messages give the cause, and the caller adds the name.
 *
 * Sizes and regions are those of the upright image. A region's pixels equal the same pixels of the
 * whole image decoded at that scale, and whether a file fails does not depend on the region. */
#pragma once

#include "workers/base/arena.h"
#include "workers/base/error.h"
#include "workers/base/image.h"
#include "workers/base/simd.h"

enum {
    PF_DEFAULT_MAX_PIXELS = 1 << 28,
    PF_DEFAULT_MAX_SCANS = 500, /* encoders write about ten, and each is a pass over the image */
};

typedef struct pf_bytes {
    const uint8_t *data;
    size_t size;
} pf_bytes;

typedef enum pf_format {
    PF_FORMAT_JPEG,
    PF_FORMAT_PNG,
    PF_FORMAT_BMP,
    PF_FORMAT_PNM, /* PBM, PGM or PPM */
    PF_FORMAT_WEBP,
    PF_FORMAT_TIFF,
    PF_FORMAT_COUNT,
} pf_format;

const char *pf_format_name(pf_format format);

/* A limit of 0 means its default. */
typedef struct pf_probe_options {
    int64_t max_pixels;
    bool ignore_exif;
    int max_scans; /* by default, fewer than PF_DEFAULT_MAX_SCANS for a huge image */
} pf_probe_options;

typedef struct pf_header {
    pf_format format;
    int width, height;
    int channels;    /* 1 for a grey file, else 3 */
    int orientation; /* EXIF's 1 to 8 */
    int max_shrink;  /* it can be decoded at 1/1, 1/2, ... 1/max_shrink of its size */
    bool indexed;    /* it has a palette, if only a grey one */
    bool has_alpha;  /* or a fourth byte that some programs use for it */
    bool seekable;   /* of a kind that a seek table may speed up */

    /* For reports. "bilevel", "grey", "grey+alpha", "palette", "rgb", "rgba" or "cmyk"; YCbCr
     * counts as RGB, and YCCK as CMYK. */
    const char *colour;
    int depth; /* bits a stored sample */
} pf_header;

/* Reads the header of a whole file, which must be followed by PF_PADDING readable bytes. */
bool pf_probe(pf_bytes file, const pf_probe_options *options, pf_header *header,
              pinfeed_error *err);

typedef struct pf_decode_job {
    /* What to decode */
    pf_bytes file;
    pf_header header;
    int shrink;     /* 1, 2, 4 or 8; each side becomes pf_shrunk(side, shrink) */
    pf_rect region; /* of the shrunk image; empty to check the file and record its table only */
    int channels;   /* 1 or 3 */

    /* For a mask, whose header has orientation 1, and whose `channels`, here and in the header, are
     * the bytes of a value. A palette gives its indices, a PGM its samples unscaled, and grey of
     * more than 8 bits gives u16 in the host's order. */
    bool raw;
    /* Instead, for a file that has alpha: the first byte of each pixel is its opacity, and the
     * strides say how far apart those are. A WebP file does not take this. */
    bool alpha;

    /* Seek tables are opaque, the same on every platform, and know which bytes they were made from:
     * one for other bytes, or of another version, is ignored. */
    pf_bytes table; /* from an earlier visit, or empty; 8-byte aligned and padded */
    bool record;    /* make a table, if `table` does not serve */

    pf_arena scratch; /* at least pf_decode_scratch(job) */
    pinfeed_error *err;

    /* Results, which point into the scratch */
    bool ok;
    bool damaged;       /* decoded as Pillow would, but fit for no cache; sure to be noticed only
                           if the region is the whole image, or empty */
    bool used_table;    /* `table` served */
    pf_image pixels;    /* the region, packed and padded; there may be gaps between rows */
    pf_bytes new_table; /* empty unless one was recorded */
} pf_decode_job;

/* The scratch that a job needs, codec libraries included, given all that precedes `scratch`. */
size_t pf_decode_scratch(const pf_decode_job *job);

void pf_decode(pf_decode_job *job, pf_simd simd);
