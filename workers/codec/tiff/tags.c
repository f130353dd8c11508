#include "workers/codec/format.h"

#ifdef HAVE_LIBTIFF
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "workers/codec/tiff/tags.h"

enum {
    MAX_EXTRA_SAMPLES = 3, /* beside a palette's index or CMYK */
    MAX_TILE_OVERHANG = 4096,
    MAX_OVERHANG_BYTES = 256 << 20,
    MAX_PAGES = 1024, /* overviews included */
    MAX_THUMBNAIL_SIDE = 256,
};

static int short_tag(TIFF *handle, uint32_t tag)
{
    uint16_t value = 0;
    TIFFGetFieldDefaulted(handle, tag, &value);
    return value;
}

static int64_t long_tag(TIFF *handle, uint32_t tag)
{
    uint32_t value = 0;
    TIFFGetFieldDefaulted(handle, tag, &value);
    return value;
}

static bool refuse(const char *what, int number, pinfeed_error *err)
{
    return pf_fail(err, PINFEED_ERROR_DATA,
                   "a TIFF file with %s %d cannot be decoded; convert it to plain grey or RGB",
                   what, number);
}

static bool read_palette(TIFF *handle, pf_tiff_samples *samples, pinfeed_error *err)
{
    uint16_t *maps[3];
    if (samples->bits > 8)
        return refuse("a palette and a depth of", samples->bits, err);
    if (!TIFFGetField(handle, TIFFTAG_COLORMAP, &maps[0], &maps[1], &maps[2]))
        return pf_fail(err, PINFEED_ERROR_DATA, "the TIFF file lacks its palette");
    for (int i = 0; i < 1 << samples->bits; i++)
        for (int c = 0; c < 3; c++)
            samples->palette.colours[i][c] = maps[c][i] >> 8;
    return true;
}

static bool read_dtype(TIFF *handle, pf_tiff_samples *samples, pinfeed_error *err)
{
    /* By sample format, and for 8, 16, 32 and 64 bits. */
    static const pinfeed_dtype dtypes[][4] = {
        [SAMPLEFORMAT_UINT] = {PINFEED_U8, PINFEED_U16, PINFEED_U32, PINFEED_U64},
        [SAMPLEFORMAT_INT] = {PINFEED_I8, PINFEED_I16, PINFEED_I32, PINFEED_I64},
        [SAMPLEFORMAT_IEEEFP] = {0, PINFEED_F16, PINFEED_F32, PINFEED_F64},
    };
    int bits = samples->bits = short_tag(handle, TIFFTAG_BITSPERSAMPLE);
    int format = short_tag(handle, TIFFTAG_SAMPLEFORMAT);
    if (format >= (int)PF_COUNT(dtypes))
        return refuse("complex or untyped samples, sample format", format, err);
    if (format == SAMPLEFORMAT_UINT && bits >= 1 && bits <= 16)
        samples->dtype = bits > 8 ? PINFEED_U16 : PINFEED_U8;
    else if (bits == 8 || bits == 16 || bits == 32 || bits == 64)
        samples->dtype = dtypes[format][__builtin_ctz(bits / 8)];
    return samples->dtype || refuse("a depth of", bits, err);
}

static bool is_small_unsigned(const pf_tiff_samples *samples)
{
    return samples->dtype == PINFEED_U8 || samples->dtype == PINFEED_U16;
}

/* For a palette's index or CMYK, which take `needed` samples. The next one is taken for alpha. */
static bool read_coded_colours(pf_tiff_samples *samples, pf_tiff_colours colours, int needed,
                               pinfeed_error *err)
{
    if (!is_small_unsigned(samples))
        return refuse("a palette or CMYK, and signed or real samples, or a depth of", samples->bits,
                      err);
    if (samples->count < needed || samples->count > needed + MAX_EXTRA_SAMPLES)
        return refuse("a palette or CMYK, and a band count of", samples->count, err);
    samples->colours = colours;
    samples->dtype = PINFEED_U8;
    samples->channels = 3;
    samples->alpha = samples->count > needed ? needed : 0;
    return true;
}

/* For grey or RGB, which take `needed` samples. Any more are bands, but for a last one that is
 * declared to be alpha. */
static bool read_bands(TIFF *handle, pf_tiff_outline *page, int needed, pinfeed_error *err)
{
    pf_tiff_samples *samples = &page->samples;
    if (samples->count < needed)
        return refuse("RGB and a band count of", samples->count, err);
    uint16_t named = 0;
    uint16_t *kinds = NULL;
    TIFFGetFieldDefaulted(handle, TIFFTAG_EXTRASAMPLES, &named, &kinds);
    int last = samples->count > needed && named > 0 ? kinds[named - 1] : EXTRASAMPLE_UNSPECIFIED;
    samples->channels = samples->count - (last != EXTRASAMPLE_UNSPECIFIED);
    samples->alpha = samples->channels < samples->count ? samples->channels : 0;
    page->multiband = samples->channels > needed;
    if (page->multiband || !is_small_unsigned(samples))
        return true;
    if (short_tag(handle, TIFFTAG_PHOTOMETRIC) == PHOTOMETRIC_MINISWHITE)
        samples->colours = PF_TIFF_INVERTED_GREY;
    else if (last == EXTRASAMPLE_ASSOCALPHA)
        samples->colours = PF_TIFF_PREMULTIPLIED;
    return true;
}

static bool read_colours(TIFF *handle, pf_tiff_outline *page, pinfeed_error *err)
{
    pf_tiff_samples *samples = &page->samples;
    samples->count = short_tag(handle, TIFFTAG_SAMPLESPERPIXEL);
    int photometric = short_tag(handle, TIFFTAG_PHOTOMETRIC);
    switch (photometric) {
    case PHOTOMETRIC_MINISWHITE:
    case PHOTOMETRIC_MINISBLACK:
        return read_bands(handle, page, 1, err);
    case PHOTOMETRIC_RGB:
        return read_bands(handle, page, 3, err);
    case PHOTOMETRIC_YCBCR:
        page->ycbcr = samples->count > 1;
        return read_bands(handle, page, page->ycbcr ? 3 : 1, err);
    case PHOTOMETRIC_PALETTE:
        return read_coded_colours(samples, PF_TIFF_PALETTE, 1, err) &&
               read_palette(handle, samples, err);
    case PHOTOMETRIC_SEPARATED:
        return read_coded_colours(samples, PF_TIFF_CMYK, 4, err);
    case PHOTOMETRIC_CIELAB:
        return refuse("Lab colours, photometric interpretation", photometric, err);
    default:
        return refuse("photometric interpretation", photometric, err);
    }
}

static bool tiles_suit(const pf_tiff_outline *page, int64_t width, int64_t height)
{
    if (width < 1 || height < 1 || width > page->width + MAX_TILE_OVERHANG ||
        height > page->height + MAX_TILE_OVERHANG)
        return false;
    int64_t overhang = width * height - PF_MIN(width, page->width) * PF_MIN(height, page->height);
    return overhang * page->samples.count * page->samples.bits / 8 <= MAX_OVERHANG_BYTES;
}

/* It copies a block whose bits it has to reverse. */
static size_t count_bytes_in_place(TIFF *handle, size_t blocks)
{
    size_t bytes = 0;
    if (short_tag(handle, TIFFTAG_FILLORDER) == FILLORDER_MSB2LSB)
        for (size_t block = 0; block < blocks; block++)
            bytes = pf_add(bytes, TIFFGetStrileByteCount(handle, (uint32_t)block));
    return bytes;
}

static bool read_blocks(TIFF *handle, pf_tiff_outline *page, pinfeed_error *err)
{
    bool tiled = TIFFIsTiled(handle);
    int64_t width = tiled ? long_tag(handle, TIFFTAG_TILEWIDTH) : page->width;
    int64_t height = tiled ? long_tag(handle, TIFFTAG_TILELENGTH)
                           : PF_MIN(long_tag(handle, TIFFTAG_ROWSPERSTRIP), page->height);
    if (!tiles_suit(page, width, height))
        return pf_fail(err, PINFEED_ERROR_DATA,
                       "the TIFF file's tiles of %lld x %lld do not suit its size",
                       (long long)width, (long long)height);

    pf_tiff_samples *samples = &page->samples;
    bool planar = short_tag(handle, TIFFTAG_PLANARCONFIG) == PLANARCONFIG_SEPARATE;
    page->blocks = tiled ? TIFFNumberOfTiles(handle) : TIFFNumberOfStrips(handle);
    page->bytes_in_place = count_bytes_in_place(handle, page->blocks);
    page->as_rgba = page->ycbcr && (page->compression != COMPRESSION_JPEG || planar);
    if (page->as_rgba) {
        *samples = (pf_tiff_samples){.count = 4, .channels = 3, .bits = 8, .dtype = PINFEED_U8};
        page->multiband = false;
        width = PF_MAX(width, page->width);
    }
    page->planes = planar && !page->as_rgba ? samples->count : 1;
    page->block_width = (int)width;
    page->block_height = (int)height;
    page->row_size = (width * samples->count / page->planes * samples->bits + 7) / 8;
    page->plane_size = page->row_size * height;
    samples->planar = page->planes > 1;
    return true;
}

/* To save room, ImageJ and tifffile may write the tags of only the first page of a stack. Tools
 * that cut out a page copy that description, so the other pages must be there too. */
static bool has_untagged_pages(const pf_tiff_file *file, const pf_tiff_outline *page)
{
    TIFF *handle = file->handle;
    const char *text;
    if (page->compression != COMPRESSION_NONE || TIFFCurrentDirectory(handle) > 0 ||
        !TIFFLastDirectory(handle) || !TIFFGetField(handle, TIFFTAG_IMAGEDESCRIPTION, &text))
        return false;
    const char *count = strstr(text, "\nimages=");
    size_t pages = count                                 ? strtoul(strchr(count, '=') + 1, NULL, 10)
                   : strstr(text, "\"truncated\": true") ? 2
                                                         : 1;
    size_t size = pf_mul(page->row_size * page->planes, page->height);
    return pages > 1 &&
           pf_add(TIFFGetStrileOffset(handle, 0), pf_mul(size, pages)) <= file->bytes.size;
}

/* libtiff reads these without complaint, but gives only a part of the image, or wrong values. */
static bool check_layout(const pf_tiff_file *file, const pf_tiff_outline *page, pinfeed_error *err)
{
    TIFF *handle = file->handle;
    uint16_t children;
    uint64_t *offsets;
    if (long_tag(handle, TIFFTAG_IMAGEDEPTH) > 1 || has_untagged_pages(file, page))
        return pf_fail(err, PINFEED_ERROR_DATA,
                       "the TIFF file holds a stack whose slices are not pages; save it with a "
                       "page for each (in tifffile, without volumetric or truncate)");
    if (page->is_reduced && TIFFGetField(handle, TIFFTAG_SUBIFD, &children, &offsets))
        return pf_fail(err, PINFEED_ERROR_DATA,
                       "the TIFF file's page is only a preview, as in a camera's raw file; "
                       "convert it to a plain TIFF");
    /* tifffile applies it, and libtiff does not undo it. */
    if ((page->compression == COMPRESSION_PACKBITS || page->compression == COMPRESSION_LERC) &&
        pf_tiff_written_tag(file, TIFFTAG_PREDICTOR) > PREDICTOR_NONE)
        return pf_fail(
            err, PINFEED_ERROR_DATA,
            "readers disagree on the values of a TIFF file with a predictor and PackBits or "
            "LERC; save it without the predictor, or with LZW or Deflate");
    /* libtiff swaps the bytes of what LERC encodes, and tifffile does not. */
    if (page->compression == COMPRESSION_LERC && page->samples.bits > 8 &&
        TIFFIsByteSwapped(handle))
        return pf_fail(err, PINFEED_ERROR_DATA,
                       "writers disagree on the values of a big-endian TIFF file with LERC "
                       "compression; save it as little-endian");
    return true;
}

bool pf_tiff_read_outline(pf_tiff_file *file, pf_tiff_outline *page, pinfeed_error *err)
{
    TIFF *handle = file->handle;
    int64_t width = long_tag(handle, TIFFTAG_IMAGEWIDTH);
    int64_t height = long_tag(handle, TIFFTAG_IMAGELENGTH);
    int orientation = short_tag(handle, TIFFTAG_ORIENTATION);
    *page = (pf_tiff_outline){
        .width = (int)width,
        .height = (int)height,
        .orientation = orientation >= 1 && orientation <= 8 ? orientation : 1,
        .compression = short_tag(handle, TIFFTAG_COMPRESSION),
        .is_reduced = long_tag(handle, TIFFTAG_SUBFILETYPE) & FILETYPE_REDUCEDIMAGE,
    };
    if (!TIFFIsCODECConfigured((uint16_t)page->compression))
        return pf_fail(
            err, PINFEED_ERROR_DATA,
            "libtiff cannot undo the TIFF file's compression, number %d; convert it to LZW",
            page->compression);
    return pf_check_sides(width, height, err) && read_dtype(handle, &page->samples, err) &&
           read_colours(handle, page, err) && read_blocks(handle, page, err) &&
           check_layout(file, page, err);
}

/* ---- Pages ---- */

/* Not every writer marks its overviews and thumbnails, but those are smaller, and of the same shape
 * or tiny. A mark that the main page has too tells nothing. */
static bool is_side_page(TIFF *handle, const pf_tiff_outline *main_page)
{
    int64_t width = long_tag(handle, TIFFTAG_IMAGEWIDTH);
    int64_t height = long_tag(handle, TIFFTAG_IMAGELENGTH);
    int marks = FILETYPE_MASK | (main_page->is_reduced ? 0 : FILETYPE_REDUCEDIMAGE);
    bool is_smaller = width < main_page->width && height < main_page->height;
    bool is_in_shape = llabs(width * main_page->height - height * main_page->width) <=
                       main_page->width + main_page->height;
    bool is_tiny = PF_MAX(width, height) <= MAX_THUMBNAIL_SIDE && 4 * width <= main_page->width &&
                   4 * height <= main_page->height;
    return (long_tag(handle, TIFFTAG_SUBFILETYPE) & marks) || is_tiny ||
           (is_smaller && is_in_shape);
}

static bool read_directory(pf_tiff_file *file, pinfeed_error *err)
{
    if (TIFFCurrentDirectory(file->handle) + 1 >= MAX_PAGES)
        return pf_fail(err, PINFEED_ERROR_DATA,
                       "the TIFF file has over %d pages; save fewer to a file", MAX_PAGES);
    file->complaint[0] = '\0';
    file->lost_colour_map = false;
    errno = 0;
    return (TIFFReadDirectory(file->handle) && !pf_tiff_lost_palette(file)) ||
           pf_tiff_fail(file, err);
}

static bool are_alike(const pf_tiff_outline *a, const pf_tiff_outline *b)
{
    return a->width == b->width && a->height == b->height && a->samples.dtype == b->samples.dtype &&
           (a->samples.dtype == PINFEED_U8 || a->samples.bits == b->samples.bits);
}

static bool find_page(pf_tiff_file *file, pf_tiff_outline *page, bool *found, pinfeed_error *err)
{
    while (!*found && !TIFFLastDirectory(file->handle)) {
        if (!read_directory(file, err))
            return false;
        *found = !is_side_page(file->handle, page);
    }
    pf_tiff_outline before = *page;
    if (*found && !pf_tiff_read_outline(file, page, err))
        return false;
    return are_alike(&before, page) ||
           pf_fail(err, PINFEED_ERROR_DATA,
                   "the TIFF file has a page of %d x %d %s and one of %d x %d %s, and only pages "
                   "that are alike can be bands (--channels); save each page as a file",
                   before.width, before.height, pinfeed_dtype_name(before.samples.dtype),
                   page->width, page->height, pinfeed_dtype_name(page->samples.dtype));
}

pinfeed_status pf_tiff_next_page(pf_tiff_file *file, pf_tiff_outline *page, pinfeed_error *err)
{
    bool found = false;
    pinfeed_error fault;
    if (find_page(file, page, &found, &fault))
        return found ? PINFEED_OK : PINFEED_END;
    if (err)
        *err = fault;
    return fault.status;
}
#endif
