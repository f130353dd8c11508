#include "workers/codec/tiff/pixels.h"

#include "workers/codec/format.h"

int pf_tiff_colour_samples(pf_tiff_colours colours)
{
    if (colours == PF_TIFF_CMYK)
        return 4;
    return colours == PF_TIFF_RGB ? 3 : 1;
}

int pf_tiff_channels(pf_tiff_colours colours)
{
    return colours == PF_TIFF_GREY || colours == PF_TIFF_INVERTED_GREY ? 1 : 3;
}

/* A sample of more than 8 bits. */
static double deep_sample(const pf_tiff_samples *samples, const uint8_t *row, size_t index)
{
    if (samples->bits == 12)
        return pf_big_endian16(row + index * 3 / 2) >> (index % 2 ? 0 : 4) & 0xfff;
    union {
        int16_t signed16;
        uint16_t unsigned16;
        int32_t signed32;
        float real;
    } value = {.signed32 = 0};
    if (samples->bits == 16) {
        memcpy(&value, row + 2 * index, 2);
        return samples->is_signed ? value.signed16 : value.unsigned16;
    }
    memcpy(&value, row + 4 * index, 4);
    return samples->is_float ? (double)value.real : (double)value.signed32;
}

/* Unsigned samples have a known range, and keep their top bits. The others are clamped. */
static unsigned narrowed(const pf_tiff_samples *samples, const uint8_t *row, size_t index)
{
    double value = deep_sample(samples, row, index);
    if (samples->bits == 12 || (samples->bits == 16 && !samples->is_signed))
        return (unsigned)value >> (samples->bits - 8);
    return value > 0 ? (unsigned)PF_MIN(value, 255) : 0;
}

/* An index, or a level from 0 to 255. */
static unsigned sample_at(const pf_tiff_samples *samples, const uint8_t *row, size_t x, int which)
{
    size_t index = samples->plane_size ? x : x * samples->count + which;
    row += which * samples->plane_size;
    if (samples->bits == 8)
        return row[index];
    if (samples->bits > 8)
        return narrowed(samples, row, index);
    unsigned value = pf_packed_sample(row, index, samples->bits);
    return samples->colours == PF_TIFF_PALETTE ? value : value * 255 / ((1U << samples->bits) - 1);
}

static void convert_pixel(const pf_tiff_samples *samples, const uint8_t *row, size_t x,
                          uint8_t *out)
{
    if (samples->colours == PF_TIFF_PALETTE) {
        memcpy(out, samples->palette[sample_at(samples, row, x, 0)], 3);
        return;
    }
    int channels = pf_tiff_channels(samples->colours);
    for (int c = 0; c < channels; c++) {
        unsigned level = sample_at(samples, row, x, c);
        if (samples->colours == PF_TIFF_INVERTED_GREY) {
            level = 255 - level;
        } else if (samples->colours == PF_TIFF_CMYK) {
            unsigned white = 255 - sample_at(samples, row, x, 3);
            level = white - (level * white + 127) / 255;
        } else if (samples->premultiplied) {
            unsigned alpha = sample_at(samples, row, x, channels);
            level = alpha ? PF_MIN(level * 255 / alpha, 255) : 0;
        }
        out[c] = (uint8_t)level;
    }
}

void pf_tiff_convert(const pf_tiff_samples *samples, const uint8_t *row, int first, int count,
                     uint8_t *out)
{
    size_t channels = pf_tiff_channels(samples->colours);
    bool plain = samples->colours == PF_TIFF_GREY || samples->colours == PF_TIFF_RGB;
    if (plain && samples->bits == 8 && samples->count == (int)channels && !samples->plane_size)
        memcpy(out, row + first * channels, count * channels);
    else
        for (int x = 0; x < count; x++)
            convert_pixel(samples, row, first + x, out + x * channels);
}

bool pf_tiff_values(const pf_tiff_samples *samples, const uint8_t *row, int first, int count,
                    uint8_t *out, pinfeed_error *err)
{
    if (samples->colours == PF_TIFF_PALETTE) {
        for (int x = 0; x < count; x++)
            out[x] = (uint8_t)sample_at(samples, row, first + x, 0);
        return true;
    }
    if (samples->bits <= 8) {
        pf_tiff_convert(samples, row, first, count, out);
        return true;
    }
    size_t step = samples->plane_size ? 1 : samples->count;
    for (size_t x = 0; x < (size_t)count; x++) {
        double sample = deep_sample(samples, row, (first + x) * step);
        uint16_t value = sample >= 0 && sample <= UINT16_MAX ? (uint16_t)sample : 0;
        if (value != sample)
            return pf_fail(err, PINFEED_ERROR_DATA,
                           "has the value %.10g, but values must be whole and from 0 to 65535",
                           sample);
        memcpy(out + x * sizeof value, &value, sizeof value);
    }
    return true;
}

void pf_tiff_alpha(const pf_tiff_samples *samples, const uint8_t *row, int first, int count,
                   uint8_t *out, int step)
{
    int which = pf_tiff_colour_samples(samples->colours);
    for (int x = 0; x < count; x++, out += step)
        *out = (uint8_t)sample_at(samples, row, first + x, which);
}
