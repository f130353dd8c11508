/* Our own decoder for baseline JPEG. Its pixels equal libjpeg-turbo's defaults bit for bit, and it
 * hands over whatever it is not sure of. It knows nothing of EXIF: regions are as stored. */
#pragma once

#include "workers/codec/codec.h"

typedef struct pf_baseline_job {
    pf_bytes file; /* padded */
    int shrink;
    pf_rect region; /* of the shrunk image; may be empty */
    pf_bytes table;
    bool record;
    pf_arena scratch; /* at least pf_baseline_scratch(job) */

    /* Results, as in pf_decode_job. Unless `done`, libjpeg-turbo must take the file. If it is
     * done, all of the scan is sound, and not just the region's part. */
    bool done;
    bool used_table;
    pf_image pixels; /* 3 channels, or 1 for a grey file */
    pf_bytes new_table;
} pf_baseline_job;

/* 0 if the header alone shows that the file is not for this decoder. */
size_t pf_baseline_scratch(const pf_baseline_job *job);

void pf_baseline_decode(pf_baseline_job *job, pf_simd simd);
