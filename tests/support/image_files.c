#include "tests/support/image_files.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <jpeglib.h>
#include <png.h>

#include "tests/support/photos.h"
#include "workers/base/size.h"

typedef struct exif {
    uint8_t bytes[44];
} exif;

enum { EXIF_NAME_SIZE = 6 };

static int below(pf_random *random, int bound)
{
    return (int)pf_random_below(random, bound);
}

static int draw_orientation(pf_random *random)
{
    return below(random, 2) ? 0 : 1 + below(random, 8);
}

/* A directory of two tags, with the orientation second. */
static exif make_exif(int orientation, bool little_endian)
{
    exif little = {"Exif\0\0II*\0\10\0\0\0\2\0"
                   "\0\1\3\0\1\0\0\0\7\0\0\0"
                   "\22\1\3\0\1\0\0\0"};
    exif big = {"Exif\0\0MM\0*\0\0\0\10\0\2"
                "\1\0\0\3\0\0\0\1\0\7\0\0"
                "\1\22\0\3\0\0\0\1"};
    little.bytes[36] = big.bytes[37] = (uint8_t)orientation;
    return little_endian ? little : big;
}

/* ---- JPEG ---- */

test_jpeg_kind test_draw_jpeg_kind(pf_random *random, int most_side)
{
    static const int samplings[][2] = {{1, 1}, {1, 1}, {2, 2}, {2, 2}, {2, 2}, {2, 1}, {2, 1},
                                       {1, 2}, {4, 1}, {1, 4}, {4, 2}, {2, 4}, {3, 1}, {3, 2}};
    test_jpeg_kind kind = {0};
    kind.width = 1 + below(random, most_side);
    kind.height = 1 + below(random, most_side);
    kind.colours = below(random, 2) ? TEST_YCBCR : below(random, TEST_YCCK + 1);
    kind.scans = below(random, 2) ? TEST_ONE_SCAN : below(random, TEST_DC_SCAN_ONLY + 1);
    /* An MCU holds ten blocks at most, so four components leave room for the first eight only. */
    const int *sampling =
        samplings[below(random, kind.colours >= TEST_CMYK ? 8 : (int)PF_COUNT(samplings))];
    kind.sampling_x = sampling[0];
    kind.sampling_y = sampling[1];
    kind.quality = 5 + below(random, 96);
    kind.restart_interval = below(random, 4) ? 0 : 1 + below(random, 9);
    kind.optimised = below(random, 2);
    kind.arithmetic = below(random, 8) == 0;
    kind.orientation = draw_orientation(random);
    return kind;
}

static void set_scans(j_compress_ptr jpeg, test_scans scans, jpeg_scan_info script[4])
{
    if (scans == TEST_PROGRESSIVE) {
        jpeg_simple_progression(jpeg);
    } else if (scans != TEST_ONE_SCAN) {
        for (int i = 0; i < jpeg->num_components; i++)
            script[i] = (jpeg_scan_info){1, {i}, .Se = scans == TEST_DC_SCAN_ONLY ? 0 : 63};
        jpeg->scan_info = script;
        jpeg->num_scans = jpeg->num_components;
    }
}

static void set_kind(j_compress_ptr jpeg, test_jpeg_kind kind)
{
    static const J_COLOR_SPACE spaces[] = {JCS_YCbCr, JCS_GRAYSCALE, JCS_RGB, JCS_CMYK, JCS_YCCK};
    jpeg->image_width = kind.width;
    jpeg->image_height = kind.height;
    jpeg->input_components = kind.colours >= TEST_CMYK ? 4 : 3;
    jpeg->in_color_space = kind.colours >= TEST_CMYK ? JCS_CMYK : JCS_RGB;
    jpeg_set_defaults(jpeg);
    jpeg_set_colorspace(jpeg, spaces[kind.colours]);
    jpeg_set_quality(jpeg, kind.quality ? kind.quality : 90, TRUE);
    for (int i = 0; i < jpeg->num_components; i++) {
        bool full = i == 0 || i == 3;
        jpeg->comp_info[i].h_samp_factor = full ? PF_MAX(kind.sampling_x, 1) : 1;
        jpeg->comp_info[i].v_samp_factor = full ? PF_MAX(kind.sampling_y, 1) : 1;
    }
    jpeg->restart_interval = kind.restart_interval;
    jpeg->arith_code = kind.arithmetic;
    jpeg->optimize_coding = kind.optimised && !kind.arithmetic;
}

test_blob test_make_jpeg(test_jpeg_kind kind, uint64_t seed)
{
    struct jpeg_error_mgr errors;
    struct jpeg_compress_struct jpeg = {.err = jpeg_std_error(&errors)};
    jpeg_scan_info script[4];
    unsigned char *data = NULL;
    unsigned long size = 0;
    jpeg_create_compress(&jpeg);
    jpeg_mem_dest(&jpeg, &data, &size);
    set_kind(&jpeg, kind);
    set_scans(&jpeg, kind.scans, script);
    jpeg_start_compress(&jpeg, TRUE);
    if (kind.orientation)
        jpeg_write_marker(&jpeg, JPEG_APP0 + 1, make_exif(kind.orientation, seed & 1).bytes,
                          sizeof(exif));

    /* Rows twice as wide have enough bytes for four components. */
    test_blob pixels = test_pixels(2 * kind.width, kind.height, seed);
    for (int y = 0; y < kind.height; y++)
        jpeg_write_scanlines(&jpeg, &(JSAMPROW){pixels.data + (size_t)y * kind.width * 6}, 1);
    jpeg_finish_compress(&jpeg);
    jpeg_destroy_compress(&jpeg);

    test_blob file = test_blob_copy(data, size);
    free(data);
    free(pixels.data);
    return file;
}

/* ---- PNG ---- */

test_png_kind test_draw_png_kind(pf_random *random, int most_side)
{
    static const int types[][2] = {{0, 8}, {2, 8},  {3, 8},  {4, 8},  {6, 8},
                                   {0, 1}, {0, 2},  {0, 4},  {3, 1},  {3, 2},
                                   {3, 4}, {0, 16}, {2, 16}, {4, 16}, {6, 16}};
    const int *type = types[below(random, below(random, 2) ? 5 : (int)PF_COUNT(types))];
    test_png_kind kind = {.colour_type = type[0], .depth = type[1]};
    kind.width = 1 + below(random, most_side);
    kind.height = 1 + below(random, most_side);
    kind.interlaced = below(random, 4) == 0;
    kind.transparent = !(kind.colour_type & PNG_COLOR_MASK_ALPHA) && below(random, 4) == 0;
    kind.chunk_size = below(random, 2) ? 0 : 16 + below(random, 500);
    kind.orientation = draw_orientation(random);
    return kind;
}

static void start_png(png_structp png, png_infop info, test_png_kind kind, const png_color *palette,
                      uint64_t seed)
{
    png_set_IHDR(png, info, kind.width, kind.height, kind.depth, kind.colour_type, kind.interlaced,
                 PNG_COMPRESSION_TYPE_DEFAULT, PNG_FILTER_TYPE_DEFAULT);
    if (kind.colour_type == PNG_COLOR_TYPE_PALETTE)
        png_set_PLTE(png, info, palette, 1 << kind.depth);
    if (kind.transparent)
        png_set_tRNS(png, info, (png_byte[]){0, 99}, 2, &(png_color_16){0});
    if (kind.chunk_size)
        png_set_compression_buffer_size(png, kind.chunk_size);
    png_set_gAMA(png, info, 1.0);
    png_set_filter(png, PNG_FILTER_TYPE_DEFAULT, PNG_ALL_FILTERS);
    png_write_info(png, info);
    if (kind.orientation)
        png_write_chunk(png, (png_const_bytep) "eXIf",
                        make_exif(kind.orientation, seed & 1).bytes + EXIF_NAME_SIZE,
                        sizeof(exif) - EXIF_NAME_SIZE);
}

/* Sample number `at` of a row: all of it up to 8 bits, else its high byte. */
static int sample_at(const uint8_t *row, int at, int depth)
{
    int bits = PF_MIN(depth, 8);
    return row[at * depth / 8] >> (8 - bits - at * depth % 8) & ((1 << bits) - 1);
}

static void row_to_rgb(const uint8_t *row, test_png_kind kind, int samples, const uint8_t *palette,
                       uint8_t *out)
{
    int brightest = (1 << PF_MIN(kind.depth, 8)) - 1;
    for (int x = 0; x < kind.width; x++) {
        for (int channel = 0; channel < 3; channel++) {
            int value = sample_at(row, x * samples + (samples >= 3 ? channel : 0), kind.depth);
            *out++ = kind.colour_type == PNG_COLOR_TYPE_PALETTE ? palette[3 * value + channel]
                                                                : value * 255 / brightest;
        }
    }
}

test_blob test_make_png(test_png_kind kind, uint64_t seed, test_blob *rgb)
{
    char *data = NULL;
    size_t size = 0;
    FILE *stream = open_memstream(&data, &size);
    png_structp png = png_create_write_struct(PNG_LIBPNG_VER_STRING, NULL, NULL, NULL);
    png_infop info = png_create_info_struct(png);
    test_blob palette = test_pixels(256, 1, seed + 1);
    png_init_io(png, stream);
    start_png(png, info, kind, (const png_color *)palette.data, seed);

    /* Rows three times as wide have enough bytes for any pixel. */
    test_blob pixels = test_pixels(3 * kind.width, kind.height, seed);
    size_t stride = 9 * (size_t)kind.width;
    pf_random random = {seed};
    for (int pass = png_set_interlace_handling(png); pass > 0; pass--) {
        for (int y = 0; y < kind.height; y++) {
            png_write_row(png, pixels.data + y * stride);
            if (kind.width > 1 && kind.height > 1)
                png_set_filter(png, PNG_FILTER_TYPE_DEFAULT, PNG_FILTER_NONE << below(&random, 5));
        }
    }
    png_write_end(png, NULL);
    fclose(stream);

    if (rgb) {
        *rgb = test_blob_copy(pixels.data, 3 * (size_t)kind.width * kind.height);
        for (int y = 0; y < kind.height; y++)
            row_to_rgb(pixels.data + y * stride, kind, png_get_channels(png, info), palette.data,
                       rgb->data + 3 * (size_t)y * kind.width);
    }
    test_blob file = test_blob_copy(data, size);
    png_destroy_write_struct(&png, &info);
    free(data);
    free(pixels.data);
    free(palette.data);
    return file;
}
