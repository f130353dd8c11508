/* The TIFF format: a file's first image. libtiff decompresses it a block at a time, which is a
 * strip or a tile, and those outside the region too, as any of them may be damaged. */
#include "workers/codec/format.h"

#ifdef HAVE_LIBTIFF
#include <errno.h>

#include "workers/codec/tiff/file.h"
#include "workers/codec/tiff/tags.h"

static size_t block_size(const pf_tiff_outline *image)
{
    return pf_mul(image->plane_size, image->planes);
}

/* TIFF's own compressions keep a few rows or a small table. The others may hold a block as
 * coefficients, as a window or as 32-bit pixels. */
static size_t library_bound(pf_bytes file, const pf_tiff_outline *image)
{
    int compression = image->compression;
    bool streams = compression <= COMPRESSION_LZW || compression == COMPRESSION_PACKBITS ||
                   compression == COMPRESSION_ADOBE_DEFLATE || compression == COMPRESSION_DEFLATE;
    size_t held = streams && !image->as_rgba ? 0 : pf_mul(block_size(image), 3);
    /* The window of their default levels. Of a larger one, no more than a block is touched. */
    if (compression == COMPRESSION_LZMA || compression == COMPRESSION_ZSTD)
        held = pf_add(held, 8 * PF_MIB);
    return pf_add(pf_add(pf_tiff_tags_bound(file), held),
                  16 * image->blocks + 128 * (size_t)image->block_width);
}

static bool read_rgba(pf_tiff_file *file, pf_rect place, uint8_t *block)
{
    TIFFRGBAImage reader;
    char refusal[1024];
    if (!TIFFRGBAImageBegin(&reader, file->handle, true, refusal)) {
        snprintf(file->complaint, sizeof file->complaint, "%.150s", refusal);
        return false;
    }
    reader.req_orientation = reader.orientation;
    reader.row_offset = place.y;
    bool ok = TIFFRGBAImageGet(&reader, (uint32_t *)block, place.width, place.height);
    TIFFRGBAImageEnd(&reader);
    return ok;
}

static bool read_block(pf_tiff_file *file, const pf_tiff_outline *image, pf_rect place,
                       uint8_t *block)
{
    /* A decoder that only warns of damage may leave part of the block unwritten. */
    memset(block, 0, block_size(image));
    if (image->as_rgba)
        return read_rgba(file, place, block);
    TIFF *handle = file->handle;
    tmsize_t size = (tmsize_t)image->plane_size;
    for (int plane = 0; plane < image->planes; plane++, block += size) {
        tmsize_t read =
            TIFFIsTiled(handle)
                ? TIFFReadEncodedTile(handle, TIFFComputeTile(handle, place.x, place.y, 0, plane),
                                      block, size)
                : TIFFReadEncodedStrip(handle, TIFFComputeStrip(handle, place.y, plane), block,
                                       size);
        if (read < 0)
            return false;
    }
    return true;
}

/* Converts what the block has of the job's region. */
static bool place_block(const pf_tiff_outline *image, const uint8_t *block, pf_rect place,
                        const pf_decode_job *job, uint8_t *out)
{
    pf_rect region = job->region;
    int left = PF_MAX(place.x, region.x);
    int right = PF_MIN(place.x + place.width, region.x + region.width);
    int bottom = PF_MIN(place.y + place.height, region.y + region.height);
    for (int y = PF_MAX(place.y, region.y); y < bottom && left < right; y++) {
        const uint8_t *row = block + (y - place.y) * image->row_size;
        uint8_t *to =
            out + (y - region.y) * job->pixels.row_stride + (left - region.x) * job->channels;
        if (job->alpha)
            pf_tiff_alpha(&image->samples, row, left - place.x, right - left, to, job->channels);
        else if (!job->raw)
            pf_tiff_convert(&image->samples, row, left - place.x, right - left, to);
        else if (!pf_tiff_values(&image->samples, row, left - place.x, right - left, to, job->err))
            return false;
    }
    return true;
}

static bool decode_blocks(pf_tiff_file *file, const pf_tiff_outline *image, uint8_t *block,
                          pf_decode_job *job, uint8_t *out)
{
    if (image->ycbcr && !image->as_rgba)
        TIFFSetField(file->handle, TIFFTAG_JPEGCOLORMODE, JPEGCOLORMODE_RGB);
    for (int y = 0; y < image->height; y += image->block_height) {
        for (int x = 0; x < image->width; x += image->block_width) {
            pf_rect place = {x, y, image->block_width,
                             PF_MIN(image->block_height, image->height - y)};
            file->complaint[0] = '\0';
            errno = 0;
            if (!read_block(file, image, place, block))
                return pf_tiff_fail(file, job->err);
            job->damaged |= file->complaint[0] != '\0';
            if (!place_block(image, block, place, job, out))
                return false;
        }
    }
    return true;
}

/* ---- The format ---- */

static bool recognises(pf_bytes file)
{
    return pf_bytes_match(file, 0, "II*\0", 4) || pf_bytes_match(file, 0, "MM\0*", 4) ||
           pf_bytes_match(file, 0, "II+\0", 4) || pf_bytes_match(file, 0, "MM\0+", 4);
}

static const char *colour_name(const pf_tiff_outline *image)
{
    const pf_tiff_samples *samples = &image->samples;
    if (samples->colours == PF_TIFF_PALETTE)
        return "palette";
    if (samples->colours == PF_TIFF_CMYK)
        return "cmyk";
    return pf_colour_name(image->ycbcr ? 3 : PF_MIN(samples->count, 4), samples->bits);
}

static bool probe(pf_bytes file, const pf_probe_options *options, pf_header *header,
                  pinfeed_error *err)
{
    (void)options;
    pf_tiff_outline image;
    if (!pf_tiff_read_outline(file, &image, err))
        return false;
    *header = (pf_header){
        .width = image.width,
        .height = image.height,
        .channels = pf_tiff_channels(image.samples.colours),
        .orientation = image.orientation,
        .max_shrink = 1,
        .indexed = image.samples.colours == PF_TIFF_PALETTE,
        .has_alpha =
            image.samples.count > pf_tiff_colour_samples(image.samples.colours) && !image.ycbcr,
        .colour = colour_name(&image),
        .depth = image.samples.bits,
    };
    return true;
}

static size_t scratch(const pf_decode_job *job)
{
    pf_tiff_outline image;
    if (!pf_tiff_read_outline(job->file, &image, NULL))
        return 0;
    return pf_add(pf_add(pf_region_cost(job), pf_arena_cost(block_size(&image))),
                  pf_arena_cost(library_bound(job->file, &image)));
}

static void decode(pf_decode_job *job, pf_simd simd)
{
    (void)simd;
    pf_tiff_outline image;
    if (!pf_tiff_read_outline(job->file, &image, job->err))
        return;
    size_t bound = library_bound(job->file, &image);
    uint8_t *out = pf_take_region(job);
    uint8_t *block = pf_take_scratch(job, block_size(&image));
    pf_tiff_file file;
    if (!out || !block || !pf_make_room_for_library(job, bound) ||
        !pf_tiff_open(&file, job->file, bound, job->err))
        return;
    job->ok = decode_blocks(&file, &image, block, job, out);
    pf_tiff_close(&file);
}

const pf_codec pf_tiff_codec = {recognises, probe, scratch, decode};
#endif
