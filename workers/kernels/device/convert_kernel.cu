/* Normalises, lays out and casts u8 images. The grid's x runs over an image's pixels, so that
 * neighbouring threads touch neighbouring bytes, and its y runs over the images. Any grid gives the
 * same result. */
#include "workers/kernels/device/convert_kernel.h"
#include "workers/kernels/device/kernel.h"

PF_DEVICE void convert(const pf_convert_job *job)
{
    uint64_t first = (uint64_t)blockIdx.x * blockDim.x + threadIdx.x;
    uint64_t threads = (uint64_t)gridDim.x * blockDim.x;
    for (uint64_t image = blockIdx.y; image < job->images; image += gridDim.y) {
        for (uint64_t pixel = first; pixel < job->pixels; pixel += threads)
            pf_convert_pixel(job, image, pixel);
    }
}

PF_KERNEL(PF_CONVERT_THREADS) pinfeed_convert(pf_convert_job job)
{
    PF_PHASE(convert(&job));
}
