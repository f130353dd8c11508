#include "workers/codec/codec.h"

#include "workers/codec/foreign.h"
#include "workers/codec/format.h"
#include "workers/codec/upright.h"

/* A format whose library was not there at build time is left to foreign.c. */
static const pf_codec *const codecs[PF_FORMAT_COUNT] = {
    [PF_FORMAT_JPEG] = &pf_jpeg_codec, [PF_FORMAT_PNG] = &pf_png_codec,
    [PF_FORMAT_BMP] = &pf_bmp_codec,   [PF_FORMAT_PNM] = &pf_pnm_codec,
#ifdef HAVE_LIBWEBP
    [PF_FORMAT_WEBP] = &pf_webp_codec,
#endif
#ifdef HAVE_LIBTIFF
    [PF_FORMAT_TIFF] = &pf_tiff_codec,
#endif
};

const char *pf_format_name(pf_format format)
{
    static const char *const names[PF_FORMAT_COUNT] = {
        [PF_FORMAT_JPEG] = "JPEG", [PF_FORMAT_PNG] = "PNG",   [PF_FORMAT_BMP] = "BMP",
        [PF_FORMAT_PNM] = "PNM",   [PF_FORMAT_WEBP] = "WebP", [PF_FORMAT_TIFF] = "TIFF",
    };
    return names[format];
}

static bool find_format(pf_bytes file, pf_format *format, pinfeed_error *err)
{
    for (*format = 0; *format < PF_FORMAT_COUNT; ++*format)
        if (codecs[*format] && codecs[*format]->recognises(file))
            return true;
    pf_name_foreign_file(file, err);
    return false;
}

static void swap_sides_if_transposed(pf_header *header)
{
    if (!pf_orientation_transposes(header->orientation))
        return;
    int width = header->width;
    header->width = header->height;
    header->height = width;
}

bool pf_probe(pf_bytes file, const pf_probe_options *options, pf_header *header, pinfeed_error *err)
{
    pf_probe_options limits = {
        .max_pixels = options->max_pixels ? options->max_pixels : PF_DEFAULT_MAX_PIXELS,
        .max_scans = options->max_scans,
    };
    pf_format format;
    if (!find_format(file, &format, err) || !codecs[format]->probe(file, &limits, header, err))
        return false;
    if (!pf_check_pixels(header, &limits, err))
        return false;

    header->format = format;
    if (options->ignore_exif)
        header->orientation = 1;
    header->max_shrink = pf_upright_max_shrink(header);
    swap_sides_if_transposed(header);
    return true;
}

/* The job as its format sees it, with no results yet. */
static pf_decode_job as_stored(const pf_decode_job *job)
{
    pf_decode_job stored = {
        .file = job->file,
        .header = job->header,
        .shrink = job->shrink,
        .channels = job->header.channels,
        .raw = job->raw,
        .alpha = job->alpha,
        .table = job->table,
        .record = job->record,
        .scratch = job->scratch,
        .err = job->err,
    };
    swap_sides_if_transposed(&stored.header);
    if (!pf_rect_is_empty(job->region))
        stored.region = pf_stored_region(job->region, job->header.orientation,
                                         pf_shrunk(stored.header.width, job->shrink),
                                         pf_shrunk(stored.header.height, job->shrink));
    return stored;
}

/* The size of the copy that is upright and has the job's channels; 0 if none is needed. */
static size_t copy_size(const pf_decode_job *job)
{
    if (pf_rect_is_empty(job->region) ||
        (job->header.orientation == 1 && job->header.channels == job->channels))
        return 0;
    return pf_upright_size(job->region.width, job->region.height, job->channels);
}

size_t pf_decode_scratch(const pf_decode_job *job)
{
    pf_decode_job stored = as_stored(job);
    return pf_add(pf_arena_cost(copy_size(job)), codecs[job->header.format]->scratch(&stored));
}

void pf_decode(pf_decode_job *job, pf_simd simd)
{
    pf_decode_job stored = as_stored(job);
    uint8_t *copy = pf_arena_take(&stored.scratch, copy_size(job));
    codecs[job->header.format]->decode(&stored, simd);

    job->ok = stored.ok;
    job->damaged = stored.damaged;
    job->used_table = stored.used_table;
    job->new_table = stored.new_table;
    job->pixels = stored.pixels;
    if (job->ok && copy_size(job) > 0)
        job->pixels = pf_upright_copy(stored.pixels, job->header.orientation, job->channels, copy);
}
