#include "tests/support/tiff_files.h"

#ifdef HAVE_LIBTIFF
#include <stdlib.h>
#include <string.h>

#include "workers/base/image.h"
#include "workers/base/random.h"
#include "workers/base/size.h"

enum { WIDTH = 37, HEIGHT = 35, TILE = 16 };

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
