#include "workers/codec/bmp_header.h"

#include "workers/codec/format.h"

/* Where the fields are in the file. Those from COMPRESSION on are missing from short headers. */
enum { DATA_OFFSET = 10, HEADER = 14, WIDTH = 18, COMPRESSION = 30, COLOURS = 46, MASKS = 54 };
enum { OS2_HEADER_SIZE = 12, LARGEST_HEADER_SIZE = 124, MASKS_SIZE = 12 };
enum { PLAIN, RLE8, RLE4, BIT_FIELDS, INNER_JPEG, INNER_PNG };

bool pf_bmp_fail_truncated(pinfeed_error *err)
{
    return pf_fail(err, PINFEED_ERROR_DATA, "the BMP file is truncated");
}

/* 0 if the header ends before it. */
static uint32_t field(pf_bytes header, size_t at, int size)
{
    return at + size <= header.size ? pf_little_endian(header.data + at, size) : 0;
}

static bool is_os2(pf_bytes header)
{
    return header.size == HEADER + OS2_HEADER_SIZE;
}

static bool read_shape(pf_bytes header, pf_bmp_outline *outline, pinfeed_error *err)
{
    int size = is_os2(header) ? 2 : 4;
    int64_t width = (int32_t)field(header, WIDTH, size);
    int64_t height = (int32_t)field(header, WIDTH + size, size);
    outline->top_down = height < 0;
    height = outline->top_down ? -height : height;
    outline->width = (int)width;
    outline->height = (int)height;
    outline->bits = (int)field(header, WIDTH + 2 * size + 2, 2);
    return pf_check_sides(width, height, err);
}

static bool check_encoding(uint32_t compression, int bits, pinfeed_error *err)
{
    if (compression == INNER_JPEG || compression == INNER_PNG)
        return pf_fail(err, PINFEED_ERROR_DATA,
                       "a BMP file that wraps a JPEG or PNG cannot be decoded; convert it to one");
    bool indexed = bits == 1 || bits == 2 || bits == 4 || bits == 8;
    bool direct = bits == 16 || bits == 24 || bits == 32;
    if ((compression == PLAIN && (indexed || direct)) || (compression == BIT_FIELDS && direct) ||
        (compression == RLE8 && bits == 8) || (compression == RLE4 && bits == 4))
        return true;
    return pf_fail(err, PINFEED_ERROR_DATA,
                   "a BMP file with compression %u and %d bits a pixel cannot be decoded",
                   compression, bits);
}

static void set_default_masks(pf_bmp_outline *outline)
{
    int width = outline->bits == 16 ? 5 : 8;
    for (int c = 0; c < 3; c++)
        outline->masks[c] = ((1U << width) - 1) << (2 - c) * width;
}

/* They are at the same place whether they are part of the header or follow it. */
static bool read_masks(pf_bytes file, pf_bmp_outline *outline, pinfeed_error *err)
{
    if (file.size < MASKS + MASKS_SIZE)
        return pf_bmp_fail_truncated(err);
    uint32_t all = 0;
    for (int c = 0; c < 3; c++) {
        uint32_t mask = outline->masks[c] = field(file, MASKS + 4 * c, 4);
        bool has_gap = (mask + (mask & -mask)) & mask;
        if (has_gap || (uint64_t)mask >> outline->bits)
            return pf_fail(err, PINFEED_ERROR_DATA, "the BMP file has a bad bit field, 0x%x", mask);
        all |= mask;
    }
    if (!all)
        set_default_masks(outline);
    return true;
}

/* Returns the size that the file claims for it. */
static size_t read_palette(pf_bytes file, pf_bytes header, pf_bmp_outline *outline)
{
    size_t entry_size = is_os2(header) ? 3 : 4;
    size_t indices = (size_t)1 << outline->bits;
    size_t colours = field(header, COLOURS, 4) ? field(header, COLOURS, 4) : indices;
    outline->grey = true;
    for (size_t i = 0; i < PF_MIN(colours, indices); i++) {
        uint32_t bgr = field(file, header.size + i * entry_size, 3);
        for (int c = 0; c < 3; c++)
            outline->palette[i][c] = (uint8_t)(bgr >> (16 - 8 * c));
        outline->grey &= bgr == (bgr & 0xff) * 0x010101;
    }
    return pf_mul(colours, entry_size);
}

bool pf_bmp_read_outline(pf_bytes file, pf_bmp_outline *outline, pinfeed_error *err)
{
    *outline = (pf_bmp_outline){0};
    if (file.size < WIDTH)
        return pf_bmp_fail_truncated(err);
    uint32_t size = field(file, HEADER, 4);
    if (size < OS2_HEADER_SIZE || size > LARGEST_HEADER_SIZE || size % 4)
        return pf_fail(err, PINFEED_ERROR_DATA, "the BMP file has an unknown header, of %u bytes",
                       size);
    pf_bytes header = {file.data, HEADER + size};
    if (header.size > file.size)
        return pf_bmp_fail_truncated(err);

    uint32_t compression = field(header, COMPRESSION, 4);
    if (!read_shape(header, outline, err) || !check_encoding(compression, outline->bits, err))
        return false;
    outline->run_lengths = compression == RLE8 || compression == RLE4;

    size_t tables_end = header.size;
    if (outline->bits <= 8)
        tables_end = pf_add(tables_end, read_palette(file, header, outline));
    else if (compression == PLAIN)
        set_default_masks(outline);
    else if (read_masks(file, outline, err))
        tables_end = PF_MAX(tables_end, MASKS + MASKS_SIZE);
    else
        return false;

    /* Some writers give no offset, and some forget the palette in it. */
    size_t offset = field(file, DATA_OFFSET, 4);
    if (offset == 0 || offset == header.size)
        offset = tables_end;
    if (offset > file.size)
        return pf_bmp_fail_truncated(err);
    outline->data = pf_bytes_from(file, offset);
    return true;
}
