/* A PNG file's outline: the few chunks that bear on its pixels. Both decoders work from this. */
#pragma once

#include "workers/codec/codec.h"

enum {
    PF_PNG_SIGNATURE_SIZE = 8,
    PF_PNG_CRC_SIZE = 4,
    PF_PNG_MAX_SIDE = 1000000,
};

/* Those of the file, not of the pixels that we deliver. */
typedef struct pf_png_outline {
    int width, height;
    int depth;   /* bits a sample */
    int samples; /* a pixel, alpha included */
    bool indexed, interlaced;
    int orientation;

    /* Whole chunks, as they stand in the file. The last CRC of `data` may be cut short. */
    pf_bytes head;         /* the signature and IHDR */
    pf_bytes palette;      /* PLTE, if `indexed` */
    pf_bytes transparency; /* tRNS, if there is one that suits the colours */
    pf_bytes data;         /* the run of IDAT chunks */
    size_t deflated_size;
} pf_png_outline;

bool pf_png_read_outline(pf_bytes file, pf_png_outline *outline, pinfeed_error *err);

/* Returns the payload of the first of `chunks`, which an outline gave, and moves past it. */
pf_bytes pf_png_next_payload(pf_bytes *chunks);

/* Fails if a whole chunk of the image data does not match its CRC. */
bool pf_png_check_data(const pf_png_outline *outline, pinfeed_error *err);

/* A stored row, without its filter byte. */
static inline size_t pf_png_row_bytes(const pf_png_outline *outline)
{
    return ((size_t)outline->width * outline->samples * outline->depth + 7) / 8;
}

/* Of a decoded pixel, in which a palette's index stands for its colour and its alpha. */
static inline int pf_png_channels(const pf_png_outline *outline, bool alpha)
{
    return outline->indexed ? 1 : (outline->samples >= 3 ? 3 : 1) + alpha;
}

/* Turns the job's pixels from indices into colours. One past the palette's end gives black. */
void pf_png_apply_palette(const pf_png_outline *outline, pf_decode_job *job, uint8_t *memory);

void pf_png_set_truncated(pinfeed_error *err);
