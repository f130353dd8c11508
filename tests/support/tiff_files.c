#include "tests/support/tiff_files.h"

#ifdef HAVE_LIBTIFF
#include <stdlib.h>
#include <string.h>

#include "workers/base/image.h"
#include "workers/base/random.h"
#include "workers/base/size.h"

enum { WIDTH = TEST_TIFF_WIDTH, HEIGHT = TEST_TIFF_HEIGHT, TILE = 16 };

static const test_tiff_kind kinds[] = {
    {PHOTOMETRIC_MINISWHITE, 1, 1},  {PHOTOMETRIC_MINISBLACK, 1, 4},
    {PHOTOMETRIC_MINISBLACK, 1, 8},  {PHOTOMETRIC_MINISBLACK, 1, 12},
    {PHOTOMETRIC_MINISBLACK, 2, 16}, {PHOTOMETRIC_PALETTE, 1, 2},
    {PHOTOMETRIC_PALETTE, 1, 8},     {PHOTOMETRIC_RGB, 3, 8},
    {PHOTOMETRIC_RGB, 4, 8},         {PHOTOMETRIC_RGB, 3, 16},
    {PHOTOMETRIC_SEPARATED, 4, 8},
};

static unsigned sample(const test_tiff_kind *kind, int x, int y, int which)
{
    return (unsigned)pf_mix((y * 64 + x) * 4 + which) & ((1U << kind->bits) - 1);
}

static uint16_t palette_entry(unsigned index, int channel)
{
    return (uint16_t)pf_mix(3 * index + channel);
}

static uint8_t level(const test_tiff_kind *kind, int x, int y, int channel)
{
    unsigned value = sample(kind, x, y, kind->samples >= 3 ? channel : 0);
    if (kind->photometric == PHOTOMETRIC_PALETTE)
        return palette_entry(value, channel) >> 8;
    if (kind->photometric == PHOTOMETRIC_SEPARATED)
        return ((255 - value) * (255 - sample(kind, x, y, 3)) + 127) / 255;
    value = kind->bits > 8 ? value >> (kind->bits - 8) : value * (255 / ((1U << kind->bits) - 1));
    return kind->photometric == PHOTOMETRIC_MINISWHITE ? 255 - value : value;
}

static TIFF *create(const test_tiff_kind *kind, const char *mode, int compression)
{
    TIFF *tiff = TIFFOpen(test_path("made.tif"), mode);
    if (!tiff)
        abort();
    TIFFSetField(tiff, TIFFTAG_IMAGEWIDTH, WIDTH);
    TIFFSetField(tiff, TIFFTAG_IMAGELENGTH, HEIGHT);
    TIFFSetField(tiff, TIFFTAG_PHOTOMETRIC, kind->photometric);
    TIFFSetField(tiff, TIFFTAG_SAMPLESPERPIXEL, kind->samples);
    TIFFSetField(tiff, TIFFTAG_BITSPERSAMPLE, kind->bits);
    TIFFSetField(tiff, TIFFTAG_PLANARCONFIG, PLANARCONFIG_CONTIG);
    TIFFSetField(tiff, TIFFTAG_COMPRESSION, compression);
    if (kind->samples == (kind->photometric == PHOTOMETRIC_RGB ? 4 : 2))
        TIFFSetField(tiff, TIFFTAG_EXTRASAMPLES, 1, &(uint16_t){EXTRASAMPLE_UNASSALPHA});
    if (kind->photometric == PHOTOMETRIC_PALETTE) {
        uint16_t maps[3][256];
        for (int i = 0; i < 3 * 256; i++)
            maps[i % 3][i / 3] = palette_entry(i / 3, i % 3);
        TIFFSetField(tiff, TIFFTAG_COLORMAP, maps[0], maps[1], maps[2]);
    }
    return tiff;
}

static test_blob finish(TIFF *tiff)
{
    TIFFClose(tiff);
    return test_read(test_path("made.tif"));
}

static void put_sample(uint8_t *row, int index, int bits, unsigned value)
{
    if (bits == 16)
        memcpy(row + 2 * index, &(uint16_t){value}, 2);
    else
        for (int at = index * bits, bit = bits - 1; bit >= 0; at++, bit--)
            row[at / 8] |= (value >> bit & 1) << (7 - at % 8);
}

static void write_block(TIFF *tiff, const test_tiff_kind *kind, pf_rect place, int plane,
                        int samples)
{
    uint8_t block[WIDTH * TILE * 8] = {0};
    int row_size = (place.width * samples * kind->bits + 7) / 8;
    for (int y = 0; y < place.height; y++)
        for (int i = 0; i < place.width * samples; i++)
            put_sample(block + y * row_size, i, kind->bits,
                       sample(kind, place.x + i / samples, place.y + y, plane + i % samples));
    if (TIFFIsTiled(tiff))
        TIFFWriteTile(tiff, block, place.x, place.y, 0, plane);
    else
        TIFFWriteEncodedStrip(tiff, TIFFComputeStrip(tiff, place.y, plane), block,
                              row_size * PF_MIN(place.height, HEIGHT - place.y));
}

test_blob test_make_tiff(uint64_t seed, test_blob *rgb)
{
    static const char *const modes[] = {"wl", "wb", "wl8", "wb8"};
    static const int compressions[] = {COMPRESSION_NONE, COMPRESSION_LZW, COMPRESSION_PACKBITS,
                                       COMPRESSION_ADOBE_DEFLATE};
    const test_tiff_kind *kind = &kinds[seed % PF_COUNT(kinds)];
    uint64_t choice = pf_mix(seed + 1);
    TIFF *tiff = create(kind, modes[choice % 4], compressions[choice / 4 % 4]);
    bool tiled = choice & 16;
    int planes = choice & 32 ? kind->samples : 1;
    if (planes > 1)
        TIFFSetField(tiff, TIFFTAG_PLANARCONFIG, PLANARCONFIG_SEPARATE);
    if (tiled)
        TIFFSetField(tiff, TIFFTAG_TILEWIDTH, TILE);
    TIFFSetField(tiff, tiled ? TIFFTAG_TILELENGTH : TIFFTAG_ROWSPERSTRIP, TILE);

    int width = tiled ? TILE : WIDTH;
    for (int plane = 0; plane < planes; plane++)
        for (int y = 0; y < HEIGHT; y += TILE)
            for (int x = 0; x < WIDTH; x += width)
                write_block(tiff, kind, (pf_rect){x, y, width, TILE}, plane,
                            kind->samples / planes);

    uint8_t pixels[3 * WIDTH * HEIGHT];
    for (int i = 0; i < 3 * WIDTH * HEIGHT; i++)
        pixels[i] = level(kind, i / 3 % WIDTH, i / 3 / WIDTH, i % 3);
    if (rgb)
        *rgb = test_blob_copy(pixels, sizeof pixels);
    return finish(tiff);
}

/* ---- Bands of any type ---- */

enum { MOST_SAMPLES = 13 };

test_banded_kind test_draw_banded_kind(uint64_t seed)
{
    static const int types[][2] = {{SAMPLEFORMAT_UINT, 8},   {SAMPLEFORMAT_UINT, 16},
                                   {SAMPLEFORMAT_UINT, 32},  {SAMPLEFORMAT_INT, 8},
                                   {SAMPLEFORMAT_INT, 16},   {SAMPLEFORMAT_INT, 32},
                                   {SAMPLEFORMAT_IEEEFP, 32}};
    static const int samples[] = {1, 2, 3, MOST_SAMPLES};
    uint64_t choice = pf_mix(seed + 1);
    return (test_banded_kind){
        .format = types[seed % PF_COUNT(types)][0],
        .bits = types[seed % PF_COUNT(types)][1],
        .samples = samples[choice % 4],
        .pages = choice & 4 ? 1 : 3,
        .compression = choice & 8 ? COMPRESSION_NONE : COMPRESSION_ADOBE_DEFLATE,
        .big_endian = choice & 16,
        .tiled = choice & 32,
        .planar = choice & 64,
        .has_overviews = choice & 128,
    };
}

static uint32_t banded_bits(test_banded_kind kind, int x, int y, int band)
{
    uint32_t bits = (uint32_t)pf_mix((y * 64 + x) * 64 + band + 1) >> (32 - kind.bits);
    return kind.format == SAMPLEFORMAT_IEEEFP ? bits & ~(1U << 23) : bits; /* finite */
}

double test_banded_value(test_banded_kind kind, int x, int y, int band)
{
    uint32_t bits = banded_bits(kind, x, y, band);
    float real;
    memcpy(&real, &bits, sizeof real);
    if (kind.format == SAMPLEFORMAT_IEEEFP)
        return real;
    bool is_negative = kind.format == SAMPLEFORMAT_INT && bits >> (kind.bits - 1);
    return (double)(bits - ((int64_t)is_negative << kind.bits));
}

static void write_banded_block(TIFF *tiff, test_banded_kind kind, pf_rect place, int plane,
                               int first_band)
{
    uint8_t block[WIDTH * TILE * MOST_SAMPLES * sizeof(uint32_t)];
    uint8_t *end = block;
    int samples = kind.planar ? 1 : kind.samples;
    for (int i = 0; i < place.width * place.height * samples; i++) {
        uint32_t bits =
            banded_bits(kind, place.x + i / samples % place.width,
                        place.y + i / samples / place.width, first_band + plane + i % samples);
        end = mempcpy(end, &bits, kind.bits / 8);
    }
    if (kind.tiled)
        TIFFWriteTile(tiff, block, place.x, place.y, 0, plane);
    else
        TIFFWriteEncodedStrip(tiff, TIFFComputeStrip(tiff, place.y, plane), block, end - block);
}

static void write_banded_page(TIFF *tiff, test_banded_kind kind, int shrink, int first_band)
{
    int width = WIDTH / shrink, height = HEIGHT / shrink;
    TIFFSetField(tiff, TIFFTAG_IMAGEWIDTH, width);
    TIFFSetField(tiff, TIFFTAG_IMAGELENGTH, height);
    TIFFSetField(tiff, TIFFTAG_PHOTOMETRIC, PHOTOMETRIC_MINISBLACK);
    TIFFSetField(tiff, TIFFTAG_SAMPLESPERPIXEL, kind.samples);
    TIFFSetField(tiff, TIFFTAG_EXTRASAMPLES, kind.samples - 1, (uint16_t[MOST_SAMPLES]){0});
    TIFFSetField(tiff, TIFFTAG_BITSPERSAMPLE, kind.bits);
    TIFFSetField(tiff, TIFFTAG_SAMPLEFORMAT, kind.format);
    TIFFSetField(tiff, TIFFTAG_PLANARCONFIG,
                 kind.planar ? PLANARCONFIG_SEPARATE : PLANARCONFIG_CONTIG);
    TIFFSetField(tiff, TIFFTAG_COMPRESSION, kind.compression);
    if (kind.tiled)
        TIFFSetField(tiff, TIFFTAG_TILEWIDTH, TILE);
    TIFFSetField(tiff, kind.tiled ? TIFFTAG_TILELENGTH : TIFFTAG_ROWSPERSTRIP, TILE);
    for (int plane = 0; plane < (kind.planar ? kind.samples : 1); plane++) {
        for (int y = 0; y < height; y += TILE) {
            pf_rect strip = {0, y, width, PF_MIN(TILE, height - y)};
            for (int x = 0; x < width; x += kind.tiled ? TILE : width)
                write_banded_block(tiff, kind, kind.tiled ? (pf_rect){x, y, TILE, TILE} : strip,
                                   plane, first_band);
        }
    }
    TIFFWriteDirectory(tiff);
}

test_blob test_make_banded_tiff(test_banded_kind kind)
{
    TIFF *tiff = TIFFOpen(test_path("made.tif"), kind.big_endian ? "wb" : "wl");
    if (!tiff)
        abort();
    for (int page = 0; page < kind.pages; page++) {
        write_banded_page(tiff, kind, 1, page * kind.samples);
        if (kind.has_overviews)
            write_banded_page(tiff, kind, 4, 0);
    }
    return finish(tiff);
}

test_blob test_make_hollow_tiff(test_tiff_kind kind, int side, uint32_t tag, int value)
{
    TIFF *tiff = create(&kind, "w", COMPRESSION_LZW);
    TIFFSetField(tiff, TIFFTAG_IMAGEWIDTH, side);
    TIFFSetField(tiff, TIFFTAG_IMAGELENGTH, side);
    TIFFSetField(tiff, tag, value);
    TIFFWriteRawStrip(tiff, 0, (uint8_t[4]){0}, 4);
    return finish(tiff);
}
#endif
