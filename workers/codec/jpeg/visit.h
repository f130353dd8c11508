/* A job for one of our own JPEG decoders. Their pixels equal libjpeg-turbo's defaults bit for bit,
 * and they hand over whatever they are not sure of. They know nothing of EXIF: regions are as
 * stored. */
#pragma once

#include "workers/codec/codec.h"

typedef struct pf_visit {
    pf_bytes file; /* padded */
    int shrink;
    pf_rect region; /* of the shrunk image; may be empty */
    pf_bytes table;
    bool record;
    pf_arena scratch; /* at least what the decoder asks for */
    bool prefers_planes;

    /* Results, as in pf_decode_job */
    bool used_table;
    pf_image pixels; /* 3 channels, or 1 for a grey file */
    pf_bytes new_table;
} pf_visit;

typedef struct pf_jpeg_decoder {
    /* 0 if the header alone shows that the file is not for this decoder. */
    size_t (*scratch)(const pf_visit *visit);

    /* If true, all of the file is sound, and not just the region's part. If false, there are no
     * results, and libjpeg-turbo must take the file. */
    bool (*decode)(pf_visit *visit, pf_simd simd);
} pf_jpeg_decoder;
