#include "workers/codec/tiff/tags.h"

#include "workers/codec/format.h"

#ifdef HAVE_LIBTIFF
#include "workers/codec/tiff/file.h"

enum { MAX_EXTRA_SAMPLES = 3, MAX_TILE_OVERHANG = 4096 };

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
                   "a TIFF file with %s %d cannot be decoded; convert it to 8-bit grey or RGB",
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
            samples->palette[i][c] = maps[c][i] >> 8;
    return true;
}

static bool read_colours(TIFF *handle, pf_tiff_outline *image, pinfeed_error *err)
{
    pf_tiff_samples *samples = &image->samples;
    int photometric = short_tag(handle, TIFFTAG_PHOTOMETRIC);
    switch (photometric) {
    case PHOTOMETRIC_MINISWHITE:
        samples->colours = PF_TIFF_INVERTED_GREY;
        return true;
    case PHOTOMETRIC_MINISBLACK:
        samples->colours = PF_TIFF_GREY;
        return true;
    case PHOTOMETRIC_PALETTE:
        samples->colours = PF_TIFF_PALETTE;
        return read_palette(handle, samples, err);
    case PHOTOMETRIC_RGB:
        samples->colours = PF_TIFF_RGB;
        return true;
    case PHOTOMETRIC_SEPARATED:
        samples->colours = PF_TIFF_CMYK;
        return true;
    case PHOTOMETRIC_YCBCR:
        image->ycbcr = samples->count > 1;
        samples->colours = image->ycbcr ? PF_TIFF_RGB : PF_TIFF_GREY;
        return true;
    case PHOTOMETRIC_CIELAB:
        return refuse("Lab colours, photometric interpretation", photometric, err);
    default:
        return refuse("photometric interpretation", photometric, err);
    }
}

static bool read_samples(TIFF *handle, pf_tiff_outline *image, pinfeed_error *err)
{
    pf_tiff_samples *samples = &image->samples;
    int bits = samples->bits = short_tag(handle, TIFFTAG_BITSPERSAMPLE);
    int format = short_tag(handle, TIFFTAG_SAMPLEFORMAT);
    samples->count = short_tag(handle, TIFFTAG_SAMPLESPERPIXEL);
    samples->is_signed = format == SAMPLEFORMAT_INT;
    samples->is_float = format == SAMPLEFORMAT_IEEEFP;
    if (bits != 1 && bits != 2 && bits != 4 && bits != 8 && bits != 12 && bits != 16 && bits != 32)
        return refuse("a depth of", bits, err);
    if (!read_colours(handle, image, err))
        return false;

    /* Pillow clamps such samples, and only grey ones. In colour they would come out near black. */
    bool clamped = format != SAMPLEFORMAT_UINT || bits == 32;
    if (format > SAMPLEFORMAT_IEEEFP || (samples->is_float && bits != 32) ||
        (clamped && samples->colours != PF_TIFF_GREY))
        return refuse("signed, floating-point or 32-bit samples at a depth of", bits, err);

    /* More samples than grey and alpha are bands, and the first of those is not the picture. */
    int needed = pf_tiff_colour_samples(samples->colours);
    int extra = samples->count - needed;
    if (extra < 0 || extra > (needed == 1 ? 1 : MAX_EXTRA_SAMPLES))
        return refuse("a band count of", samples->count, err);
    uint16_t named = 0;
    uint16_t *kinds = NULL;
    TIFFGetFieldDefaulted(handle, TIFFTAG_EXTRASAMPLES, &named, &kinds);
    samples->premultiplied = extra > 0 && named > 0 && kinds[0] == EXTRASAMPLE_ASSOCALPHA;
    return true;
}

static bool read_blocks(TIFF *handle, pf_tiff_outline *image, pinfeed_error *err)
{
    bool tiled = TIFFIsTiled(handle);
    int64_t width = tiled ? long_tag(handle, TIFFTAG_TILEWIDTH) : image->width;
    int64_t height = tiled ? long_tag(handle, TIFFTAG_TILELENGTH)
                           : PF_MIN(long_tag(handle, TIFFTAG_ROWSPERSTRIP), image->height);
    if (width < 1 || height < 1 || width > image->width + MAX_TILE_OVERHANG ||
        height > image->height + MAX_TILE_OVERHANG)
        return pf_fail(err, PINFEED_ERROR_DATA,
                       "the TIFF file's tiles of %lld x %lld do not suit its size",
                       (long long)width, (long long)height);

    pf_tiff_samples *samples = &image->samples;
    bool planar = short_tag(handle, TIFFTAG_PLANARCONFIG) == PLANARCONFIG_SEPARATE;
    image->blocks = tiled ? TIFFNumberOfTiles(handle) : TIFFNumberOfStrips(handle);
    image->as_rgba = image->ycbcr && (image->compression != COMPRESSION_JPEG || planar);
    if (image->as_rgba) {
        *samples = (pf_tiff_samples){PF_TIFF_RGB, .count = 4, .bits = 8};
        width = PF_MAX(width, image->width);
    }
    image->planes = planar && !image->as_rgba ? samples->count : 1;
    image->block_width = (int)width;
    image->block_height = (int)height;
    image->row_size = (width * samples->count / image->planes * samples->bits + 7) / 8;
    image->plane_size = image->row_size * height;
    samples->plane_size = image->planes > 1 ? image->plane_size : 0;
    return true;
}

static bool read_tags(TIFF *handle, pf_tiff_outline *image, pinfeed_error *err)
{
    int64_t width = long_tag(handle, TIFFTAG_IMAGEWIDTH);
    int64_t height = long_tag(handle, TIFFTAG_IMAGELENGTH);
    int orientation = short_tag(handle, TIFFTAG_ORIENTATION);
    *image = (pf_tiff_outline){
        .width = (int)width,
        .height = (int)height,
        .orientation = orientation >= 1 && orientation <= 8 ? orientation : 1,
        .compression = short_tag(handle, TIFFTAG_COMPRESSION),
    };
    if (!TIFFIsCODECConfigured((uint16_t)image->compression))
        return pf_fail(
            err, PINFEED_ERROR_DATA,
            "libtiff cannot undo the TIFF file's compression, number %d; convert it to LZW",
            image->compression);
    return pf_check_sides(width, height, err) && read_samples(handle, image, err) &&
           read_blocks(handle, image, err);
}

size_t pf_tiff_tags_bound(pf_bytes file)
{
    return pf_add(file.size, PF_MIB / 2);
}

bool pf_tiff_read_outline(pf_bytes bytes, pf_tiff_outline *image, pinfeed_error *err)
{
    pf_tiff_file file;
    if (!pf_tiff_open(&file, bytes, pf_tiff_tags_bound(bytes), err))
        return false;
    bool ok = read_tags(file.handle, image, err);
    pf_tiff_close(&file);
    return ok;
}
#endif
