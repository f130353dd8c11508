/* From a TIFF's samples, in the machine's byte order, to Pillow's grey or RGB. */
#pragma once

#include "workers/codec/codec.h"

typedef enum pf_tiff_colours {
    PF_TIFF_GREY,
    PF_TIFF_INVERTED_GREY,
    PF_TIFF_PALETTE,
    PF_TIFF_RGB,
    PF_TIFF_CMYK,
} pf_tiff_colours;

typedef struct pf_tiff_samples {
    pf_tiff_colours colours;
    int count; /* a pixel, extra ones included */
    int bits;  /* 1, 2, 4, 8, 12, 16 or 32 */
    bool is_signed, is_float;
    bool premultiplied; /* by the sample that follows the colours */
    size_t plane_size;  /* from a pixel's sample to its next if they are in planes, else 0 */
    uint8_t palette[256][3];
} pf_tiff_samples;

/* How many of a pixel's samples make its colour, and how many channels they become. */
int pf_tiff_colour_samples(pf_tiff_colours colours);
int pf_tiff_channels(pf_tiff_colours colours);

/* Converts `count` pixels of a row, from `first` on. */
void pf_tiff_convert(const pf_tiff_samples *samples, const uint8_t *row, int first, int count,
                     uint8_t *out);

/* The same for a raw job. Fails if a sample is not a whole number that u16 holds. */
bool pf_tiff_values(const pf_tiff_samples *samples, const uint8_t *row, int first, int count,
                    uint8_t *out, pinfeed_error *err);

/* The same for their alpha, which is written to every `step`th byte. */
void pf_tiff_alpha(const pf_tiff_samples *samples, const uint8_t *row, int first, int count,
                   uint8_t *out, int step);
