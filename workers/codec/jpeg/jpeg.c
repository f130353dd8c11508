/* The JPEG format, and the choice of its decoder. */
#include "workers/codec/baseline/baseline.h"
#include "workers/codec/format.h"
#include "workers/codec/jpeg/turbo.h"
#include "workers/codec/progressive/progressive.h"

static bool recognises(pf_bytes file)
{
    return pf_bytes_match(file, 0, "\xff\xd8\xff", 3);
}

/* Each scan is a pass over the image, so their product is what bounds the time to decode it. */
static int default_max_scans(const pf_jpeg_outline *outline)
{
    enum { FEWEST = 32 };
    int64_t affordable = ((int64_t)1 << 32) / ((int64_t)outline->width * outline->height);
    return (int)PF_CLAMP(affordable, FEWEST, PF_DEFAULT_MAX_SCANS);
}

static const pf_jpeg_decoder *own_decoder(const pf_jpeg_outline *outline)
{
    return outline->multi_scan ? &pf_progressive_decoder : &pf_baseline_decoder;
}

static bool probe(pf_bytes file, const pf_probe_options *options, pf_header *header,
                  pinfeed_error *err)
{
    pf_jpeg_outline outline;
    if (!pf_jpeg_read_outline(file, &outline, err))
        return false;
    *header = (pf_header){
        .width = outline.width,
        .height = outline.height,
        .channels = outline.components == 1 ? 1 : 3,
        .orientation = outline.orientation,
        .max_shrink = 8,
        .seekable = own_decoder(&outline)->scratch(&(pf_visit){.file = file, .shrink = 1}) > 0,
        .colour = outline.components == 4 ? "cmyk" : pf_colour_name(outline.components, 8),
        .depth = 8,
    };
    int max_scans = options->max_scans ? options->max_scans : default_max_scans(&outline);
    return !outline.multi_scan || pf_jpeg_check_scans(&outline, max_scans, err);
}

static pf_visit as_visit(const pf_decode_job *job)
{
    return (pf_visit){
        .file = job->file,
        .shrink = job->shrink,
        .region = job->region,
        .table = job->table,
        .record = job->record,
        .scratch = job->scratch,
        .prefers_planes = job->prefers_planes,
    };
}

/* libjpeg-turbo may have to take over, in the same memory. */
static size_t scratch(const pf_decode_job *job)
{
    pf_jpeg_outline outline;
    if (!pf_jpeg_read_outline(job->file, &outline, NULL))
        return 0;
    pf_visit visit = as_visit(job);
    size_t ours = job->header.seekable ? own_decoder(&outline)->scratch(&visit) : 0;
    size_t turbo = pf_jpeg_turbo_scratch(job, &outline);
    return PF_MAX(ours, turbo);
}

static void decode(pf_decode_job *job, pf_simd simd)
{
    pf_jpeg_outline outline;
    if (!pf_jpeg_read_outline(job->file, &outline, job->err))
        return;
    pf_visit visit = as_visit(job);
    if (!job->header.seekable || !own_decoder(&outline)->decode(&visit, simd)) {
        pf_jpeg_turbo_decode(job, &outline);
        return;
    }
    job->ok = true;
    job->used_table = visit.used_table;
    job->pixels = visit.pixels;
    job->new_table = visit.new_table;
}

const pf_codec pf_jpeg_codec = {recognises, probe, scratch, decode};
