#include "tests/support/raster_files.h"

#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "workers/base/random.h"
#include "workers/base/size.h"

enum { MOST_SIDE = 24 };

/* A file that is being written, and its pixels. */
typedef struct maker {
    pf_random random;
    int width, height;
    size_t size;
    uint8_t bytes[24 * PF_KIB];
    uint8_t rgb[3 * MOST_SIDE * MOST_SIDE];
} maker;

static unsigned below(maker *d, uint64_t limit)
{
    return (unsigned)pf_random_below(&d->random, limit);
}

static void start(maker *d, uint64_t seed)
{
    *d = (maker){.random = {pf_mix(seed)}};
    d->width = 1 + (int)below(d, MOST_SIDE);
    d->height = 1 + (int)below(d, MOST_SIDE);
}

static test_blob finish(const maker *d, test_blob *rgb)
{
    if (rgb)
        *rgb = test_blob_copy(d->rgb, 3 * (size_t)d->width * d->height);
    return test_blob_copy(d->bytes, d->size);
}

/* Little-endian. */
static void set(maker *d, size_t at, uint32_t number, int size)
{
    for (int i = 0; i < size; i++)
        d->bytes[at + i] = (uint8_t)(number >> 8 * i);
}

static void put(maker *d, uint32_t number, int size)
{
    set(d, d->size, number, size);
    d->size += size;
}

static void put_bytes(maker *d, const void *bytes, size_t size)
{
    memcpy(d->bytes + d->size, bytes, size);
    d->size += size;
}

/* Packs them from the top of each byte, and pads them to a multiple of `alignment` bytes. */
static void put_packed(maker *d, const uint8_t *samples, int count, int bits, size_t alignment)
{
    for (int i = 0; i < count; i++)
        d->bytes[d->size + i * bits / 8] |= samples[i] << (8 - bits - i * bits % 8);
    d->size += pf_align((count * bits + 7) / 8, alignment);
}

/* ---- BMP ---- */

static const struct bmp_kind {
    int bits, compression;
    int shifts[3], widths[3];
} bmp_kinds[] = {
    {1},
    {2},
    {4},
    {8},
    {8, 1},
    {4, 2},
    {16, 0, {10, 5, 0}, {5, 5, 5}},
    {16, 3, {11, 5, 0}, {5, 6, 5}},
    {16, 3, {0, 4, 8}, {4, 4, 4}},
    {24, 0, {16, 8, 0}, {8, 8, 8}},
    {32, 0, {16, 8, 0}, {8, 8, 8}},
    {32, 3, {24, 0, 8}, {8, 8, 8}},
    {32, 3, {20, 10, 0}, {10, 10, 10}},
};

static void put_direct_row(maker *d, const struct bmp_kind *kind, uint8_t *rgb)
{
    size_t end = d->size + pf_align(d->width * kind->bits / 8, 4);
    for (int x = 0; x < d->width; x++) {
        uint32_t pixel = below(d, (uint64_t)1 << kind->bits);
        put(d, pixel, kind->bits / 8);
        for (int c = 0; c < 3; c++) {
            int width = kind->widths[c];
            unsigned value = pixel >> kind->shifts[c] & ((1U << width) - 1);
            *rgb++ = width > 8 ? value >> (width - 8) : value * 255 / ((1U << width) - 1);
        }
    }
    d->size = end;
}

/* Changes the indices where it chooses a run or a jump. */
static void put_runs(maker *d, int bits, uint8_t *indices)
{
    for (int x = 0, count; x < d->width; x += count) {
        count = 1 + (int)below(d, d->width - x);
        unsigned choice = below(d, 3);
        if (choice == 0) {
            memset(indices + x, 0, count);
            put(d, 0x200 | count << 16, 4);
        } else if (choice == 1 && count >= 3) {
            put(d, count << 8, 2);
            put_packed(d, indices + x, count, bits, 2);
        } else {
            for (int i = 8 / bits; i < count; i++)
                indices[x + i] = indices[x + i - 8 / bits];
            put(d, count, 1);
            put_packed(d, indices + x, 8 / bits, bits, 1);
        }
    }
    put(d, 0, 2);
}

static void put_indexed_row(maker *d, const struct bmp_kind *kind, const uint32_t *palette,
                            uint8_t *rgb)
{
    uint8_t indices[MOST_SIDE + 1] = {0};
    for (int x = 0; x < d->width; x++)
        indices[x] = below(d, 1U << kind->bits);
    if (kind->compression)
        put_runs(d, kind->bits, indices);
    else
        put_packed(d, indices, d->width, kind->bits, 4);
    for (int i = 0; i < 3 * d->width; i++)
        rgb[i] = (uint8_t)(palette[indices[i / 3]] >> (16 - 8 * (i % 3)));
}

test_blob test_make_bmp(uint64_t seed, test_blob *rgb)
{
    static const int header_sizes[] = {40, 52, 56, 64, 108, 124};
    const struct bmp_kind *kind = &bmp_kinds[seed % PF_COUNT(bmp_kinds)];
    maker d;
    start(&d, seed);
    bool os2 = !kind->compression && below(&d, 4) == 0;
    bool top_down = !os2 && below(&d, 2);
    int header_size = os2 ? 12 : header_sizes[below(&d, PF_COUNT(header_sizes))];
    unsigned colours = kind->bits > 8 ? 0 : 1U << kind->bits;
    if (colours && !os2)
        colours = 1 + below(&d, colours);

    put_bytes(&d, "BM\0\0\0\0\0\0\0\0\0\0\0\0", 14);
    put(&d, header_size, 4);
    put(&d, d.width, os2 ? 2 : 4);
    put(&d, top_down ? -d.height : d.height, os2 ? 2 : 4);
    put(&d, 1 | kind->bits << 16, 4);
    if (!os2) {
        set(&d, 30, kind->compression, 4);
        set(&d, 46, colours, 4);
        d.size = 54;
    }
    for (int c = 0; c < 3 && kind->compression == 3; c++)
        put(&d, ((1U << kind->widths[c]) - 1) << kind->shifts[c], 4);
    d.size = PF_MAX(d.size, 14 + (size_t)header_size);

    uint32_t palette[256] = {0};
    bool grey = below(&d, 3) == 0;
    for (unsigned i = 0; i < colours; i++) {
        palette[i] = grey ? below(&d, 256) * 0x010101 : below(&d, 1 << 24);
        put(&d, palette[i], os2 ? 3 : 4);
    }
    set(&d, 10, below(&d, 4) ? d.size : 0, 4);

    for (int row = 0; row < d.height; row++) {
        uint8_t *out = d.rgb + 3 * d.width * (top_down ? row : d.height - 1 - row);
        if (colours)
            put_indexed_row(&d, kind, palette, out);
        else
            put_direct_row(&d, kind, out);
    }
    return finish(&d, rgb);
}

/* ---- PNM ---- */

static void put_decimal(maker *d, unsigned number, bool last)
{
    static const char *const gaps[] = {" ", " ", "\t", "\r\n", " #1\n", "\n\n"};
    const char *gap = last ? "\n" : gaps[below(d, PF_COUNT(gaps))];
    d->size += snprintf((char *)d->bytes + d->size, 16, "%u%s", number, gap);
}

static void put_bitmap_row(maker *d, bool text, uint8_t *rgb)
{
    uint8_t bits[MOST_SIDE];
    for (int x = 0; x < d->width; x++) {
        bits[x] = below(d, 2);
        memset(rgb + 3 * x, bits[x] ? 0 : 255, 3);
        if (text)
            put(d, '0' + bits[x] + (' ' << 8), 1 + (int)below(d, 2));
    }
    if (!text)
        put_packed(d, bits, d->width, 1, 1);
}

static void put_sample_row(maker *d, bool text, int channels, unsigned maxval, uint8_t *rgb)
{
    for (int i = 0; i < d->width * channels; i++, rgb += 3 / channels) {
        unsigned value = below(d, maxval + 1);
        if (text)
            put_decimal(d, value, false);
        else if (maxval > 255)
            put(d, __builtin_bswap16(value), 2);
        else
            put(d, value, 1);
        unsigned level = channels == 1 && maxval > 255 ? (value * 65535 + maxval / 2) / maxval >> 8
                                                       : (value * 255 + maxval / 2) / maxval;
        memset(rgb, (int)level, 3 / channels);
    }
}

test_blob test_make_pnm(uint64_t seed, test_blob *rgb)
{
    static const unsigned maxvals[] = {1, 15, 99, 255, 255, 257, 1023, 65535}; /* odd: no ties */
    maker d;
    start(&d, seed);
    int kind = (int)(seed % 6);
    unsigned maxval = maxvals[below(&d, PF_COUNT(maxvals))];
    bool bitmap = kind % 3 == 0;
    put_bytes(&d, (char[]){'P', (char)('1' + kind), '\n'}, 3);
    put_decimal(&d, d.width, false);
    put_decimal(&d, d.height, bitmap);
    if (!bitmap)
        put_decimal(&d, maxval, true);
    for (int y = 0; y < d.height; y++) {
        uint8_t *out = d.rgb + 3 * d.width * y;
        if (bitmap)
            put_bitmap_row(&d, kind < 3, out);
        else
            put_sample_row(&d, kind < 3, kind % 3 == 2 ? 3 : 1, maxval, out);
    }
    return finish(&d, rgb);
}

/* ---- WebP ---- */

#ifdef HAVE_LIBWEBP
#include <webp/decode.h>
#include <webp/encode.h>

/* Encodes noise of the frame's size, and decodes it plainly into its place among the pixels. */
static test_blob encode_frame(maker *d, int left, int top, bool lossless, bool alpha)
{
    int width = d->width - left;
    int height = d->height - top;
    uint8_t rgba[4 * MOST_SIDE * MOST_SIDE];
    for (size_t i = 0; i < sizeof rgba; i++)
        rgba[i] = i % 4 == 3 && !alpha ? 255 : below(d, 256);
    test_blob file;
    file.size = lossless ? WebPEncodeLosslessRGBA(rgba, width, height, 4 * width, &file.data)
                         : WebPEncodeRGBA(rgba, width, height, 4 * width, 80, &file.data);
    size_t at = 3 * ((size_t)top * d->width + left);
    if (!WebPDecodeRGBInto(file.data, file.size, d->rgb + at, sizeof d->rgb - at, 3 * d->width))
        abort();
    return file;
}

test_blob test_make_webp(uint64_t seed, test_blob *rgb)
{
    enum { RIFF_HEAD = 12, CANVAS_CHUNK = 18, ANIMATION_FLAG = 2 };
    maker d;
    start(&d, seed);
    bool animated = seed & 4;
    int left = animated ? (int)below(&d, d.width) / 2 : 0;
    int top = animated ? (int)below(&d, d.height) / 2 : 0;
    test_blob frame = encode_frame(&d, 2 * left, 2 * top, seed & 1, seed & 2);

    size_t skipped = 0;
    if (animated) {
        skipped = RIFF_HEAD + (frame.data[RIFF_HEAD + 3] == 'X' ? CANVAS_CHUNK : 0);
        put_bytes(&d, "RIFF\0\0\0\0WEBPVP8X\12\0\0\0", 20);
        put(&d, ANIMATION_FLAG, 4);
        put(&d, d.width - 1, 3);
        put(&d, d.height - 1, 3);
        put_bytes(&d, "ANIM\6\0\0\0\0\0\0\0\0\0ANMF", 18);
        put(&d, 16 + frame.size - skipped, 4);
        int fields[] = {left, top, d.width - 2 * left - 1, d.height - 2 * top - 1, 100};
        for (size_t i = 0; i < PF_COUNT(fields); i++)
            put(&d, fields[i], 3);
        put(&d, 0, 1);
    }
    put_bytes(&d, frame.data + skipped, frame.size - skipped);
    set(&d, 4, d.size - 8, 4);
    WebPFree(frame.data);
    return finish(&d, rgb);
}
#endif

/* ---- GIF ---- */

#ifdef HAVE_GIFLIB
#include <gif_lib.h>

static int put_gif_bytes(GifFileType *gif, const GifByteType *bytes, int size)
{
    put_bytes(gif->UserData, bytes, size);
    return size;
}

test_blob test_make_gif(uint64_t seed, test_blob *rgb)
{
    maker d;
    start(&d, seed);
    ColorMapObject *map = GifMakeMapObject(2 << below(&d, 8), NULL);
    GifFileType *gif = EGifOpen(&d, put_gif_bytes, &(int){0});
    if (!map || !gif)
        abort();
    for (int i = 0; i < map->ColorCount; i++)
        map->Colors[i] = (GifColorType){below(&d, 256), below(&d, 256), below(&d, 256)};
    bool is_local = seed & 1, is_transparent = seed & 2;

    uint8_t indices[MOST_SIDE * MOST_SIDE];
    GifImageDesc *place = &(GifImageDesc){.Interlace = seed & 4};
    place->Left = seed & 8 ? (int)below(&d, d.width) / 2 : 0;
    place->Top = seed & 8 ? (int)below(&d, d.height) / 2 : 0;
    place->Width = d.width - place->Left;
    place->Height = d.height - place->Top;
    for (int y = 0, at = 0; y < d.height; y++) {
        for (int x = 0; x < d.width; x++) {
            int index = is_transparent;
            if (x >= place->Left && y >= place->Top)
                index = indices[at++] = (uint8_t)below(&d, map->ColorCount);
            memcpy(d.rgb + 3 * (y * d.width + x), &map->Colors[index], 3);
        }
    }

    static const int starts[] = {0, 4, 2, 1}, steps[] = {8, 8, 4, 2};
    EGifSetGifVersion(gif, true);
    EGifPutScreenDesc(gif, d.width, d.height, 8, 0, is_local ? NULL : map);
    EGifPutComment(gif, "made for a test");
    EGifPutExtension(gif, GRAPHICS_EXT_FUNC_CODE, 4, (uint8_t[]){is_transparent, 0, 0, 1});
    EGifPutImageDesc(gif, place->Left, place->Top, place->Width, place->Height, place->Interlace,
                     is_local ? map : NULL);
    for (int pass = 0; pass < (place->Interlace ? 4 : 1); pass++)
        for (int y = starts[pass]; y < place->Height; y += place->Interlace ? steps[pass] : 1)
            EGifPutLine(gif, indices + y * place->Width, place->Width);
    EGifCloseFile(gif, NULL);
    GifFreeMapObject(map);
    return finish(&d, rgb);
}
#endif

/* ---- AVIF ---- */

#ifdef HAVE_LIBAVIF
#include <avif/avif.h>

test_blob test_make_avif(uint64_t seed, test_blob *rgb)
{
    maker d;
    start(&d, seed);
    int depth = 8 + 2 * (int)(seed % 3);
    avifImage *image = avifImageCreate(d.width, d.height, depth, AVIF_PIXEL_FORMAT_YUV444);
    avifEncoder *encoder = avifEncoderCreate();
    if (!image || !encoder)
        abort();
    image->matrixCoefficients = AVIF_MATRIX_COEFFICIENTS_IDENTITY;
    encoder->speed = AVIF_SPEED_FASTEST;
#if AVIF_VERSION_MAJOR >= 1
    encoder->quality = encoder->qualityAlpha = AVIF_QUALITY_LOSSLESS;
#endif

    uint16_t words[4 * MOST_SIDE * MOST_SIDE];
    for (int i = 0; i < 4 * d.width * d.height; i++) {
        unsigned value = below(&d, 1 << depth) | (i ? 0 : 1 << (depth - 1));
        if (depth > 8)
            words[i] = (uint16_t)value;
        else
            ((uint8_t *)words)[i] = (uint8_t)value;
        if (i % 4 < 3)
            d.rgb[i / 4 * 3 + i % 4] = (uint8_t)(value >> (depth - 8));
    }
    avifRGBImage pixels;
    avifRGBImageSetDefaults(&pixels, image);
    pixels.ignoreAlpha = seed & 1;
    pixels.pixels = (uint8_t *)words;
    pixels.rowBytes = d.width * avifRGBImagePixelSize(&pixels);
    avifRWData file = {0};
    if (avifImageRGBToYUV(image, &pixels) || avifEncoderWrite(encoder, image, &file))
        abort();
    put_bytes(&d, file.data, file.size);
    avifRWDataFree(&file);
    avifEncoderDestroy(encoder);
    avifImageDestroy(image);
    return finish(&d, rgb);
}
#endif
