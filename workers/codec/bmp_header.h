/* A BMP file's outline, from its OS/2 or Windows header. */
#pragma once

#include "workers/codec/codec.h"

typedef struct pf_bmp_outline {
    int width, height;
    int bits; /* a pixel: up to 8 for an index, else 16, 24 or 32 */
    bool top_down, run_lengths;
    bool grey;               /* indexed, with no colour in the palette */
    uint32_t masks[3];       /* of red, green and blue; each is one run of bits, or 0 */
    uint8_t palette[256][3]; /* RGB, and black past the end of the file's */
    pf_bytes data;           /* from the pixels to the end of the file */
} pf_bmp_outline;

bool pf_bmp_read_outline(pf_bytes file, pf_bmp_outline *outline, pinfeed_error *err);

/* Sets the error, and returns false. */
bool pf_bmp_fail_truncated(pinfeed_error *err);
