/* The PNG format, and the choice of its decoder. */
#include "workers/codec/format.h"
#include "workers/codec/png/fast.h"
#include "workers/codec/png/libpng.h"

static bool recognises(pf_bytes file)
{
    return pf_bytes_match(file, 0, "\x89PNG\r\n\x1a\n", PF_PNG_SIGNATURE_SIZE);
}

static bool probe(pf_bytes file, const pf_probe_options *options, pf_header *header,
                  pinfeed_error *err)
{
    (void)options;
    pf_png_outline outline;
    if (!pf_png_read_outline(file, &outline, err))
        return false;
    *header = (pf_header){
        .width = outline.width,
        .height = outline.height,
        .channels = outline.indexed || outline.samples >= 3 ? 3 : 1,
        .orientation = outline.orientation,
        .max_shrink = 1,
        .indexed = outline.indexed,
        .has_alpha = outline.samples % 2 == 0 || outline.transparency.size > 0,
        .colour = outline.indexed ? "palette" : pf_colour_name(outline.samples, outline.depth),
        .depth = outline.depth,
        .stored = outline.depth == 16 ? PINFEED_U16 : PINFEED_U8,
    };
    return true;
}

static size_t colours_size(const pf_decode_job *job, const pf_png_outline *outline)
{
    return outline->indexed && !job->raw ? pf_region_cost(job) : 0;
}

static size_t scratch(const pf_decode_job *job)
{
    pf_png_outline outline;
    if (!pf_png_read_outline(job->file, &outline, NULL))
        return 0;
    size_t fast = pf_png_fast_scratch(job, &outline);
    size_t libpng = pf_libpng_scratch(job, &outline);
    return pf_arena_cost(colours_size(job, &outline)) + PF_MAX(fast, libpng);
}

static void decode(pf_decode_job *job, pf_simd simd)
{
    pf_png_outline outline;
    if (!pf_png_read_outline(job->file, &outline, job->err))
        return;
    uint8_t *colours = pf_arena_take(&job->scratch, colours_size(job, &outline));
    if (!pf_png_fast_decode(job, &outline, simd))
        pf_libpng_decode(job, &outline);
    if (job->ok && outline.indexed && !job->raw)
        pf_png_apply_palette(&outline, job, colours);
}

const pf_codec pf_png_codec = {recognises, probe, scratch, decode};
