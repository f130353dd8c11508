#include "workers/codec/codec.h"

#include <math.h>

#include "workers/codec/foreign.h"
#include "workers/codec/format.h"
#include "workers/codec/loss.h"
#include "workers/codec/upright.h"
#include "workers/codec/values.h"

/* A format whose library was not there at build time is left to foreign.c. */
static const pf_codec *const codecs[PF_FORMAT_COUNT] = {
    [PF_FORMAT_JPEG] = &pf_jpeg_codec, [PF_FORMAT_PNG] = &pf_png_codec,
    [PF_FORMAT_BMP] = &pf_bmp_codec,   [PF_FORMAT_PNM] = &pf_pnm_codec,
    [PF_FORMAT_NPY] = &pf_npy_codec,
#ifdef HAVE_LIBWEBP
    [PF_FORMAT_WEBP] = &pf_webp_codec,
#endif
#ifdef HAVE_LIBTIFF
    [PF_FORMAT_TIFF] = &pf_tiff_codec,
#endif
#ifdef HAVE_GIFLIB
    [PF_FORMAT_GIF] = &pf_gif_codec,
#endif
#ifdef HAVE_LIBAVIF
    [PF_FORMAT_AVIF] = &pf_avif_codec,
#endif
};

const pf_codec *pf_codec_of(pf_format format)
{
    return codecs[format];
}

const char *pf_format_name(pf_format format)
{
    static const char *const names[PF_FORMAT_COUNT] = {
        [PF_FORMAT_JPEG] = "JPEG", [PF_FORMAT_PNG] = "PNG",   [PF_FORMAT_BMP] = "BMP",
        [PF_FORMAT_PNM] = "PNM",   [PF_FORMAT_WEBP] = "WebP", [PF_FORMAT_TIFF] = "TIFF",
        [PF_FORMAT_GIF] = "GIF",   [PF_FORMAT_AVIF] = "AVIF", [PF_FORMAT_NPY] = "NPY",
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

static void settle_type(pf_header *header)
{
    if (!header->stored)
        header->stored = PINFEED_U8;
    pinfeed_dtype stored = header->stored;
    header->dtype = pf_decoded_dtype(stored);
    if (header->dtype == PINFEED_U8)
        header->white = UINT8_MAX;
    else if (!header->white &&
             (stored == PINFEED_U16 || stored == PINFEED_U32 || stored == PINFEED_U64))
        header->white = ldexp(1, header->depth) - 1;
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
    settle_type(header);
    if (options->ignore_exif)
        header->orientation = 1;
    header->max_shrink = pf_upright_max_shrink(header);
    swap_sides_if_transposed(header);
    return true;
}

pf_decode_job pf_stored_job(const pf_decode_job *job)
{
    bool alpha = pf_job_keeps_alpha(job);
    pf_decode_job stored = {
        .file = job->file,
        .header = job->header,
        .shrink = job->shrink,
        .channels = job->header.channels + alpha,
        .raw = job->raw,
        .alpha = alpha,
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

/* The size of the copy that has 8 bits; 0 if none is needed. */
static size_t narrow_size(const pf_decode_job *job, const pf_decode_job *stored)
{
    if (pf_rect_is_empty(job->region) || job->deep || job->header.dtype == PINFEED_U8)
        return 0;
    return pf_narrowed_size(stored->region, stored->channels);
}

/* The size of the copy that is upright and has the job's channels; 0 if none is needed. */
static size_t upright_size(const pf_decode_job *job, const pf_decode_job *stored)
{
    if (pf_rect_is_empty(job->region) ||
        (job->header.orientation == 1 && stored->channels == job->channels))
        return 0;
    return pf_upright_size(job->region, job->channels, job->deep ? job->header.dtype : PINFEED_U8);
}

size_t pf_unchecked_scratch(const pf_decode_job *job)
{
    pf_decode_job stored = pf_stored_job(job);
    size_t copies =
        pf_add(pf_arena_cost(narrow_size(job, &stored)), pf_arena_cost(upright_size(job, &stored)));
    return pf_add(copies, codecs[job->header.format]->scratch(&stored));
}

void pf_decode_unchecked(pf_decode_job *job, pf_simd simd)
{
    const pf_header *header = &job->header;
    pf_decode_job stored = pf_stored_job(job);
    size_t narrow_bytes = narrow_size(job, &stored), upright_bytes = upright_size(job, &stored);
    uint8_t *narrow = pf_arena_take(&stored.scratch, narrow_bytes);
    uint8_t *upright = pf_arena_take(&stored.scratch, upright_bytes);
    stored.prefers_planes = job->prefers_planes && !upright_bytes;
    codecs[header->format]->decode(&stored, simd);

    job->ok = stored.ok;
    job->damaged = stored.damaged;
    job->used_table = stored.used_table;
    job->new_table = stored.new_table;
    job->pixels = stored.pixels;
    if (job->ok && narrow_bytes)
        job->pixels = pf_narrow(job->pixels, header, narrow);
    if (job->ok && upright_bytes)
        job->pixels = pf_upright_copy(job->pixels, header->orientation, job->channels,
                                      job->deep ? header->white : UINT8_MAX, upright);
}

size_t pf_decode_scratch(const pf_decode_job *job)
{
    if (!pf_check_header_loss(job, NULL))
        return PF_ARENA_ALIGN; /* it will fail, and not for want of memory */
    size_t for_region = pf_unchecked_scratch(job), for_check = pf_pixel_loss_scratch(job);
    return PF_MAX(for_region, for_check);
}

void pf_decode(pf_decode_job *job, pf_simd simd)
{
    job->ok = pf_check_header_loss(job, job->err);
    if (job->ok)
        pf_decode_unchecked(job, simd);
    if (job->ok)
        pf_check_pixel_loss(job, simd);
}
