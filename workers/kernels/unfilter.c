#include "workers/kernels/unfilter.h"

#include <stdlib.h>

/* Bytes do not mix, so it does not matter what the unused ones hold. */
pf_unfilter_shuffles pf_unfilter_shuffles_for(pf_pixel_bytes pixel)
{
    pf_unfilter_shuffles shuffles = {{0}, {0}};
    for (int lane = 0; lane < 4; lane++) {
        for (int byte = 0; byte < pixel.kept; byte++) {
            shuffles.spread[4 * lane + byte] =
                (uint8_t)(lane * pixel.stored + (byte ^ pixel.swapped));
            shuffles.pack[lane * pixel.kept + byte] = (uint8_t)(4 * lane + byte);
        }
    }
    return shuffles;
}

static int paeth(int left, int above, int corner)
{
    int from_left = abs(above - corner);
    int from_above = abs(left - corner);
    int from_corner = abs(left + above - 2 * corner);
    int nearer = from_above < from_left ? above : left;
    int distance = from_above < from_left ? from_above : from_left;
    return from_corner < distance ? corner : nearer;
}

static int predict(int filter, int left, int above, int corner)
{
    switch (filter) {
    case PF_FILTER_SUB:
        return left;
    case PF_FILTER_UP:
        return above;
    case PF_FILTER_AVERAGE:
        return (left + above) / 2;
    case PF_FILTER_PAETH:
        return paeth(left, above, corner);
    default:
        return 0;
    }
}

static void unfilter_row(const pf_scanlines *rows, int y)
{
    const uint8_t *in = rows->in + y * rows->in_stride;
    uint8_t *out = rows->out + y * rows->out_stride;
    const uint8_t *above = out - rows->out_stride;
    int filter = *in++;
    int width = rows->width;
    pf_pixel_bytes pixel = rows->pixel;
    for (int byte = 0; byte < pixel.kept; byte++) {
        uint8_t left = 0;
        uint8_t corner = 0;
        for (int x = 0; x < width; x++) {
            int at = x * pixel.kept + byte;
            left = (uint8_t)(in[x * pixel.stored + (byte ^ pixel.swapped)] +
                             predict(filter, left, above[at], corner));
            corner = above[at];
            out[at] = left;
        }
    }
}

static const pf_unfilter_kernel scalar = {1, unfilter_row};

static const pf_unfilter_kernel *kernel_for(pf_simd simd)
{
#if defined(__x86_64__)
    if (simd == PF_SIMD_AVX2 || simd == PF_SIMD_AVX512)
        return &pf_unfilter_avx2;
#elif defined(__aarch64__)
    if (simd == PF_SIMD_NEON)
        return &pf_unfilter_neon;
#endif
    (void)simd;
    return &scalar;
}

void pf_unfilter(const pf_scanlines *rows, pf_simd simd)
{
    const pf_unfilter_kernel *kernel = kernel_for(simd);
    if (rows->height < kernel->band)
        kernel = &scalar;
    /* The last band overlaps the one before, and gives its rows the same bytes again. */
    int last = rows->height - kernel->band;
    for (int top = 0; top < rows->height; top += kernel->band)
        kernel->run(rows, top < last ? top : last);
}
