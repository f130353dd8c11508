/* The JPEG format, and the choice of its decoder. */
#include "workers/codec/format.h"
#include "workers/codec/jpeg_turbo.h"

static bool recognises(pf_bytes file)
{
    return pf_bytes_match(file, 0, "\xff\xd8\xff", 3);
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
    };
    return !outline.multi_scan || pf_jpeg_check_scans(&outline, options->max_scans, err);
}

static size_t scratch(const pf_decode_job *job)
{
    pf_jpeg_outline outline;
    if (!pf_jpeg_read_outline(job->file, &outline, NULL))
        return 0;
    return pf_jpeg_turbo_scratch(job, &outline);
}

static void decode(pf_decode_job *const *jobs, int count, pf_simd simd)
{
    (void)simd;
    for (int i = 0; i < count; i++) {
        pf_jpeg_outline outline;
        if (pf_jpeg_read_outline(jobs[i]->file, &outline, jobs[i]->err))
            pf_jpeg_turbo_decode(jobs[i], &outline);
    }
}

const pf_codec pf_jpeg_codec = {recognises, probe, scratch, decode};
