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
    PF_FORMAT_GIF,
    PF_FORMAT_AVIF,
    PF_FORMAT_NPY,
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
    int channels;    /* without alpha: 1 for grey, 3 for colour, or its bands, of all its pages */
    int orientation; /* EXIF's 1 to 8 */
    int max_shrink;  /* it can be decoded at 1/1, 1/2, ... 1/max_shrink of its size */
    bool indexed;    /* it has a palette, if only a grey one */
    bool has_alpha;  /* or a fourth byte that some programs use for it */
    bool seekable;   /* of a kind that a seek table may speed up */
    bool multiband;  /* its channels are neither grey nor RGB, so it is delivered with just those */

    pinfeed_dtype dtype; /* of a deep job's pixels: u8, u16, or f32 for every other stored type */
    double white; /* the value of those that stands for 1; 0 if they are signed or floating-point */
    size_t library_bytes; /* for the format's own use: the scratch that any region takes */

    /* For reports. "bilevel", "grey", "grey+alpha", "palette", "rgb", "rgba", "cmyk", "bands" or
     * "pages"; YCbCr counts as RGB, and YCCK as CMYK. */
    const char *colour;
    int depth;            /* bits a stored sample */
    pinfeed_dtype stored; /* the type that holds one */
    int pages;            /* of a TIFF, without overviews; otherwise 0 */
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
    /* The header's, or one more for its alpha. Grey and colour may also be 1, 3, or 4 for RGBA. The
     * job fails if that would lose bands, or content that is only in the alpha. */
    int channels;
    /* The pixels are to have the header's dtype, and the stored values. Otherwise they are the top
     * 8 bits, and the job fails if that would flatten the image. */
    bool deep;
    bool prefers_planes; /* the pixels need not be packed, and are of more use as planes */

    /* For a mask, whose header has orientation 1 and one channel: a palette gives its indices, and
     * a PGM its samples unscaled. */
    bool raw;
    /* These two are set for a format, and not by the caller. */
    bool alpha;   /* the last of the channels is the file's alpha */
    bool checked; /* the file has been decoded before, so its other parts need not be */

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
