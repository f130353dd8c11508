/* What the kernels of the device's steps are given. It compiles as C and as CUDA. */
#pragma once

#include "workers/kernels/device/steps/tail.h"

enum { PF_LEVELS_THREADS = 512, PF_FINISH_THREADS = 256, PF_NOISE_THREADS = 64 };

typedef struct pf_step_rows {
    uint8_t *images;
    const uint8_t *tails;
    uint64_t image_bytes, tail_bytes; /* of each */
    int64_t count;
} pf_step_rows;

PF_SHARED_INLINE const pf_tail *pf_tail_of(const pf_step_rows *rows, int64_t row)
{
    return (const pf_tail *)(const void *)(rows->tails + row * rows->tail_bytes);
}

typedef struct pf_levels_job {
    pf_step_rows rows;
    int16_t *scratch; /* for each block, as many values as an image has */
    int channels;
    uint8_t hue_shortfall[256];
} pf_levels_job;

typedef struct pf_finish_job {
    pf_step_rows rows;
    const pf_row_mix *mixes; /* NULL if nothing is mixed */
    void *to;
    pf_delivered_form form;
} pf_finish_job;
