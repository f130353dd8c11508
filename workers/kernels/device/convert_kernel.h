/* What the conversion kernel is given, and what it does to one pixel. It compiles as C and as
 * CUDA, so that the host can check the kernel's answers. */
#pragma once

#include "pinfeed.h"
#include "workers/kernels/pixel_math.h"

enum { PF_CONVERT_THREADS = 256 };

typedef struct pf_convert_job {
    const uint8_t *from; /* NHWC */
    void *to;
    uint64_t images, pixels;           /* `pixels` counts those of one image */
    uint64_t pixel_step, channel_step; /* in the output's elements: they make the layout */
    pf_pixel_map map;
    int32_t channels;
    int32_t dtype; /* a pinfeed_dtype */
} pf_convert_job;

PF_SHARED_INLINE void pf_convert_value(const pf_convert_job *job, uint8_t value, int channel,
                                       uint64_t place)
{
    float mapped = pf_map_pixel(value, job->map.scale[channel], job->map.bias[channel]);
    if (job->dtype == PINFEED_F32)
        ((float *)job->to)[place] = mapped;
    else
        ((uint16_t *)job->to)[place] =
            job->dtype == PINFEED_F16 ? pf_to_f16(mapped) : pf_to_bf16(mapped);
}

PF_SHARED_INLINE void pf_convert_pixel(const pf_convert_job *job, uint64_t image, uint64_t pixel)
{
    uint64_t start = image * job->pixels * job->channels;
    const uint8_t *values = job->from + start + pixel * job->channels;
    uint64_t place = start + pixel * job->pixel_step;
    /* A loop here would index the map, and so make a GPU copy the job into local memory. */
    pf_convert_value(job, values[0], 0, place);
    if (job->channels == 3) {
        pf_convert_value(job, values[1], 1, place + job->channel_step);
        pf_convert_value(job, values[2], 2, place + 2 * job->channel_step);
    }
}
