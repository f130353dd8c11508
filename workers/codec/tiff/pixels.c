#include "workers/codec/tiff/pixels.h"

#include "workers/codec/format.h"

/* ---- Samples that are the values ---- */

static void copy_run(const pf_tiff_samples *samples, const pf_tiff_run *run, pf_simd simd)
{
    ptrdiff_t size = samples->bits / 8;
    int channels = samples->channels + run->alpha;
    pf_values in = {.step = samples->planar ? size : samples->count * size, samples->dtype};
    size_t start = run->row_start + run->first * in.step;
    if (!samples->planar) {
        in.data = run->planes[0] + start;
        pf_copy_pixels(in, size, channels, run->count, run->out, run->step, simd);
        return;
    }
    size_t out_size = pinfeed_dtype_size(pf_decoded_dtype(samples->dtype));
    for (int c = 0; c < channels; c++) {
        in.data = run->planes[c] + start;
        pf_copy_values(in, run->count, run->out + c * out_size, run->step, simd);
    }
}

/* ---- Samples of up to 16 bits, which are packed, or make a colour ---- */

static unsigned sample_at(const pf_tiff_samples *samples, const pf_tiff_run *run, size_t x,
                          int which)
{
    size_t index = samples->planar ? x : x * samples->count + which;
    const uint8_t *row = run->planes[samples->planar ? which : 0] + run->row_start;
    int bits = samples->bits;
    if (bits == 8)
        return row[index];
    if (bits == 16) {
        uint16_t value;
        memcpy(&value, row + 2 * index, sizeof value);
        return value;
    }
    size_t at = index * bits;
    return pf_big_endian32(row + at / 8) << at % 8 >> (32 - bits); /* blocks are padded */
}

/* A mask of 1, 2, 4 or 8 bits has Pillow's values. */
static bool is_as_stored(const pf_tiff_samples *samples, const pf_tiff_run *run)
{
    return run->raw && 8 % samples->bits != 0;
}

/* In the range of the decoded type, or of the samples' own bits if that is u16. */
static unsigned level_at(const pf_tiff_samples *samples, const pf_tiff_run *run, size_t x,
                         int which)
{
    unsigned value = sample_at(samples, run, x, which);
    if (is_as_stored(samples, run))
        return value;
    if (samples->bits < 8)
        return value * UINT8_MAX / ((1U << samples->bits) - 1);
    return samples->dtype == PINFEED_U8 ? value >> (samples->bits - 8) : value;
}

static unsigned channel_at(const pf_tiff_samples *samples, const pf_tiff_run *run, size_t x, int c)
{
    if (c == samples->channels)
        return level_at(samples, run, x, samples->alpha);
    if (samples->colours == PF_TIFF_PALETTE) {
        unsigned index = sample_at(samples, run, x, 0);
        return run->raw ? index : samples->palette.colours[index][c];
    }
    unsigned level = level_at(samples, run, x, c);
    bool deep = samples->dtype == PINFEED_U16;
    unsigned white = deep ? (1U << samples->bits) - 1 : UINT8_MAX;
    if (samples->colours == PF_TIFF_INVERTED_GREY && !is_as_stored(samples, run))
        return white - level;
    if (samples->colours == PF_TIFF_CMYK) {
        white -= level_at(samples, run, x, 3);
        return white - (level * white + 127) / 255;
    }
    if (samples->colours == PF_TIFF_PREMULTIPLIED && !run->alpha && !is_as_stored(samples, run)) {
        unsigned alpha = level_at(samples, run, x, samples->alpha);
        return alpha ? PF_MIN(level * white / alpha, white) : 0;
    }
    return level;
}

static void compute_run(const pf_tiff_samples *samples, const pf_tiff_run *run)
{
    int channels = run->raw ? 1 : samples->channels + run->alpha;
    uint8_t *out = run->out;
    for (int x = run->first; x < run->first + run->count; x++, out += run->step) {
        for (int c = 0; c < channels; c++) {
            unsigned value = channel_at(samples, run, x, c);
            if (samples->dtype == PINFEED_U16)
                ((uint16_t *)out)[c] = (uint16_t)value;
            else
                out[c] = (uint8_t)value;
        }
    }
}

void pf_tiff_convert(const pf_tiff_samples *samples, const pf_tiff_run *run, pf_simd simd)
{
    if (samples->colours == PF_TIFF_PLAIN && samples->bits % 8 == 0)
        copy_run(samples, run, simd);
    else
        compute_run(samples, run);
}
